#pragma once

#include <vector>

#include "data/box.hpp"
#include "node/action.hpp"

namespace orrery::core {

/// A box of entries that cannot be read.
///
/// A task leaves its whole output good or poisoned, but copies between parts put data together from several
/// writers. They record which boxes came from a failed task or were never written, so that a task that reads
/// the data fails, and yet the good entries stay good for later copies and reductions.
struct Flaw {
  Box box;
  FailurePtr poison;  ///< Null if the entries were never written.
};
/// No two of them meet.
using Flaws = std::vector<Flaw>;

/// What is left of the flaws outside the box.
Flaws outside(const Flaws& flaws, const Box& box);

// The caller runs a node that reads the datum, or for `set_flaws` one in the role of a copy that writes it.

bool is_flawless(const Datum& datum);
Flaws flaws_of(const Datum& datum);
/// Also sets what a reader of the whole datum finds: poison if any box has some, or else that it is
/// unwritten.
void set_flaws(Datum& datum, Flaws flaws);

}  // namespace orrery::core
