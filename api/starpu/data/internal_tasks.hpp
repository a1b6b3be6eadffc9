// The nodes that the data calls submit themselves.

#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "data/state.hpp"
#include "derived/housekeeping.hpp"
#include "engine/submission.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {

using core::Access;
using core::Mode;
using core::NodeRef;

inline core::Engine& engine_of(const Handle& handle) { return *handle.datum()->engine; }

/// An access that follows all earlier ones, whether or not they keep the implicit order.
inline Access strictly(const Handle& handle, Mode mode) {
  return {.datum = handle.datum(), .mode = mode, .order = detail::Ordering::after_all};
}

/// Ends the reductions into these data. Call it before any node but a task.
void end_reductions(std::span<const Access> accesses, Site site);

struct InternalWork {
  const char* name;
  std::span<const Access> accesses;
  Site site;
  std::span<const NodeRef> after;
};
/// Brief work, on whichever thread finds the operands on the host.
NodeRef submit_internal_task(core::Engine& engine, const InternalWork& outline,
                             std::function<void(core::Node&)> work = nullptr);

/// Longer work on one handle, for a CPU worker if there is one.
template <class Work>
NodeRef submit_on_host(const char* name, const Access& access, Site site, Work work) {
  end_reductions({&access, 1}, site);
  const detail::Task task = core::housekeeping(name, work, {&access, 1}, site);
  core::Engine& engine = *access.datum->engine;
  const core::Places places = engine.check(task);
  return core::Submission{engine}.add(task, places);
}

/// A task that only brings its operand to an accelerator. If it `pins`, the replica stays until `take_back`.
NodeRef add_visit(core::Submission& submission, const Access& access, unsigned node, detail::Role role,
                  bool pins = false);

/// Calls a function of the program's, which must not block, and ends the count that `count_begun` began for
/// it.
void call_back(void (*callback)(void*), void* argument);

/// Waits for room in the window, unless the caller must not block.
void wait_for_room(core::Engine& engine);
/// Blocks until the node has finished. Throws UsageError in a kernel or a callback.
void wait_after(core::Engine& engine, NodeRef node, std::string_view call);
/// Likewise, for all that has been submitted on the handle.
void wait_for_users(Handle& handle, std::string_view call);
/// Whether an access would be granted at once.
bool is_free(Handle& handle, bool for_writing);

}  // namespace orrery::starpu
