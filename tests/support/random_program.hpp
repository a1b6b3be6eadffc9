#pragma once

#include <cstddef>
#include <cstdint>

#include <orrery/orrery.hpp>

namespace orrery::testing {

/// The most device memory that one task of a random program needs.
inline constexpr std::size_t largest_random_task = 3 * 900 * sizeof(std::uint64_t);

/// Collective. Runs a random program, the same on every rank, and expects exactly the values and failures of
/// a sequential run. It has tasks in every mode, with repeated operands, priorities, named ranks and
/// failures, on owned, borrowed and strided data from empty to past the eager limit; and migrations, drops,
/// reads and waits.
void check_random_program(Runtime& runtime, std::uint64_t seed, int steps = 250);

}  // namespace orrery::testing
