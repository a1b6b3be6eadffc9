#pragma once

#include <source_location>
#include <vector>

#include "data/box.hpp"
#include "expand/batch.hpp"
#include "expand/data_factory.hpp"

/// The tasks that put split data together from boxes. None fails for poisoned or unwritten entries: each
/// keeps account of them as `Flaws`.
namespace orrery::api {

using core::Box;

/// The call that tasks are derived for.
struct Cause {
  Batch& batch;
  DataFactory& data;
  std::source_location site;
  int priority = 0;
};

/// Some data, and the box of the whole handle that it shows. All boxes here are in the whole's indexes.
struct Region {
  Datum& datum;
  const Box& box;
};

/// What becomes of a destination's entries outside the boxes that a task writes.
enum class Rest : bool {
  replaced,  ///< Later tasks will write them all, so the old contents are not fetched.
  kept,
};

/// Between ranks, only the box itself travels.
void copy_box(const Cause& cause, Region from, Region to, const Box& box, Rest rest);
void mark_unwritten(const Cause& cause, Region to, std::vector<Box> boxes);
/// Before a reduction is merged into the data: puts the identity where entries are flawed. If there is poison
/// within `own`, it stays, and the merge fails.
void fill_with_identity(const Cause& cause, Region to, const Box& own, const detail::Reducer& reducer);

}  // namespace orrery::api
