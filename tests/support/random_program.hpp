#pragma once

#include <cstddef>
#include <cstdint>

#include "support/random_codelets.hpp"

namespace orrery::testing {

/// The most memory that one task of a random program needs.
inline constexpr std::size_t largest_random_task = 3 * 900 * sizeof(std::uint64_t);

/// Whether some tasks of that seed's program throw.
inline bool plans_failures(std::uint64_t seed) { return seed % 3 == 0; }

/// Collective. Runs a random program, the same on every rank, and expects exactly the values and failures of
/// a sequential run, entry by entry. It has:
/// - tasks in every mode, with two reduction operators, repeated operands, priorities, events, and named and
///   open ranks, some in scopes where ranks skip them;
/// - rank-local and distributed data, from empty to past the eager limit: created, lent by every rank or only
///   by its owner, strided, and lent from a simulated device;
/// - migrations, discards, hints, reads, writes and waits;
/// - drops of handles and of splits, which some ranks make later than others;
/// - by the seed and in any combination: failures; nested and overlapping splits with halos; and programs of
///   the same kind that tasks and callbacks submit.
void check_random_program(Runtime& runtime, std::uint64_t seed, const random::Codelets& codelets = {});

}  // namespace orrery::testing
