#pragma once

// Counted references to data, which is what a handle of the C++ API holds.

#include <memory>
#include <utility>
#include <vector>

#include "flow/task_flow.hpp"

namespace orrery::api {

using Reference = std::shared_ptr<Datum>;

/// The first reference to a new datum. Dropping the last one deletes the datum after its tasks. For borrowed
/// memory, that drop waits until the data is back there, unless it happens inside a task.
Reference count_references(const std::shared_ptr<TaskFlow>& flow, Datum& datum);
/// A reference to foreign data, whose own front end decides when it is deleted. Calls on the reference are
/// refused from then on. One thread at a time may call it for a datum.
Reference refer_to_foreign(Datum& datum);
/// Gives the data the layout of a second front end. One thread at a time may call it for a datum.
void add_guest_layout(TaskFlow& flow, Datum& datum, std::unique_ptr<detail::Layout> layout);

/// Throws UsageError if the reference is empty, or its data is gone.
Datum& referent(const Reference& reference);
using Parts = std::vector<std::pair<Reference, std::vector<Cut>>>;
/// The split lives while one of its parts does, and keeps the parent. Throws UsageError.
Parts split(const Reference& parent, const Split& how);
/// Likewise, but also inside a task it splits the data itself, at the end of the order.
Parts split_in_order(const Reference& parent, const Split& how);
/// The parts of the split that was last asked for or written, if there is one.
Parts split_as_lately(const Reference& parent);
/// How many parts `split` would give. Throws UsageError.
std::int64_t count_parts(const Reference& parent, const Split& how);
bool is_split_across_ranks(const Reference& reference);
/// As `AnyHandle::owner`.
std::optional<int> owner_of(const Reference& reference);

}  // namespace orrery::api
