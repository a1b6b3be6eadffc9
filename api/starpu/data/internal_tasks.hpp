// What the data calls submit themselves.

#pragma once

#include <string_view>

#include "data/state.hpp"
#include "flow/local_calls.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {

using api::Ticket;
using core::Access;
using core::Mode;

/// An access that follows all earlier ones, whether or not they keep the implicit order.
inline Access strictly(const Handle& handle, Mode mode) {
  return {.datum = handle.datum(), .mode = mode, .order = detail::Ordering::after_all};
}

/// As `api::run_on_host`, on one handle.
inline Ticket run_on_host(const char* name, const Access& access, Site site = {}, api::Work work = nullptr) {
  return api::run_on_host(flow(), {name, {&access, 1}, site}, std::move(work));
}

/// Longer work than `api::run_on_host` is for, on one handle, for a CPU worker if there is one.
template <class Work>
void submit_on_host(const char* name, const Access& access, Site site, Work work) {
  detail::Task task = api::housekeeping(name, work, {&access, 1}, site);
  task.is_local = true;
  flow().submit(task, false);
}

/// Points the interface of an accelerator's memory node at an operand that has arrived there.
inline auto binder(unsigned node) {
  return [node](detail::Binding operand) { interface_for(operand, node); };
}

/// Calls a function of the program's, which must not block, and ends the count that `TaskCount::begin` began
/// for it.
void call_back(void (*callback)(void*), void* argument);

/// Blocks until what the ticket names has finished. Ends the job in a kernel or a callback.
void wait_after(Ticket ticket, std::string_view call);
/// Likewise, for all that has been submitted on the handle.
void wait_for_users(Handle& handle, std::string_view call);
/// Whether an access would be granted at once.
inline bool is_free(Handle& handle, bool for_writing) {
  return api::is_free(flow(), *handle.datum(), for_writing);
}

}  // namespace orrery::starpu
