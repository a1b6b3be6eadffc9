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
  /// Where the call wants its data.
  core::Places users = core::on_cpus;
  bool is_for_every_rank = false;
};

/// A box of some data. All boxes here are in the indexes of their own data.
struct Region {
  Datum& datum;
  const Box& box;
  detail::Ordering order = detail::Ordering::implicit;
};

/// What becomes of a destination's entries outside the boxes that a task writes.
enum class Rest : bool {
  replaced,  ///< Later tasks will write them all, so the old contents are not fetched.
  kept,
};

/// It runs on the owner of `to`, which receives all of `from`.
void copy_box(const Cause& cause, Region from, Region to, Rest rest);
void mark_unwritten(const Cause& cause, Datum& to, std::vector<Box> boxes);
/// Before a reduction is merged into the data: puts the identity where entries are flawed. If there is poison
/// within `own`, it stays, and the merge fails.
void fill_with_identity(const Cause& cause, Datum& to, const Box& own, const detail::Reducer& reducer);
/// Data that was never written counts as the identity.
void merge(const Cause& cause, Datum& from, Datum& into, const detail::Reducer& reducer,
           detail::Ordering order_of_into = detail::Ordering::implicit);
/// On this rank alone, whoever owns the two. One of them is the runtime's own.
void copy_whole_here(const Cause& cause, Datum& from, Datum& to);

}  // namespace orrery::api
