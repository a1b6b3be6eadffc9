#pragma once

#include <cstdint>

#include <orrery/orrery.hpp>

namespace orrery::testing {

/// Collective. Cuts a three-dimensional field in random ways (along several axes, periodic or not, with
/// corners or without, and nested), writes and reads its parts on every kind of worker, and expects the
/// entries of a sequential run in each part and its halos. Accelerators need no kernels of their own for it.
void check_random_field(Runtime& runtime, std::uint64_t seed);

}  // namespace orrery::testing
