#pragma once

#include <cstdint>

#include <orrery/orrery.hpp>

namespace orrery::testing {

/// Collective. Runs random trees of tasks that submit tasks, and expects the values of a sequential run in
/// which each call is made where it stands. Children read, write, commute on, reduce into, split and discard
/// their parents' operands and data of their own. The roots use distributed data and its parts, on named and
/// open ranks, between calls that rebalance the data. The rank needs a CPU worker, or simulated devices.
void check_random_trees(Runtime& runtime, std::uint64_t seed);

}  // namespace orrery::testing
