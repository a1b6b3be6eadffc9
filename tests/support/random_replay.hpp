#pragma once

#include "support/random_codelets.hpp"

namespace orrery::testing {

/// Collective. Records a random loop body over parts with halos, reductions, scratch data and discards. It
/// then replays the body between random other calls, and expects the values and the failures that submitting
/// the body again gives on a twin of the data.
void check_random_replay(Runtime& runtime, std::uint64_t seed, const random::Codelets& codelets = {});

}  // namespace orrery::testing
