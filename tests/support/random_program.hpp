#pragma once

#include <cstddef>
#include <cstdint>

#include "support/random_codelets.hpp"

namespace orrery::testing {

/// The most memory that one task of a random program needs.
inline constexpr std::size_t largest_random_task = 3 * 900 * sizeof(std::uint64_t);

/// Collective. Runs a random program, the same on every rank, and expects exactly the values and failures of
/// a sequential run. It has tasks in every mode, with repeated operands, priorities, and named and open
/// ranks, on owned, borrowed and strided data from empty to past the eager limit; migrations, drops, hints,
/// reads and waits; and, by the seed, either failures or nested and overlapping splits with halos.
void check_random_program(Runtime& runtime, std::uint64_t seed, const random::Codelets& codelets = {});

}  // namespace orrery::testing
