#include "data/internal_tasks.hpp"

namespace orrery::starpu {

void call_back(void (*callback)(void*), void* argument) {
  if (const MustNotBlock scope; callback != nullptr) callback(argument);
  session().task_count().end();
}

void wait_after(Ticket ticket, std::string_view call) {
  if (api::has_finished(flow(), ticket)) return;
  refuse_if_inside(call);
  std::atomic<bool> done = false;
  const Ticket last =
      api::run_on_host(flow(), {.name = "wait", .after = {&ticket, 1}}, [&](auto /*operands*/) {
        core::ProgressContext& progress_context =
            session().progress_context();  // Once done, the session may end.
        done = true;
        progress_context.notify();
      });
  session().wait_until(call, [&] { return done.load(); }, last);
}

void wait_for_users(Handle& handle, std::string_view call) {
  wait_after(run_on_host("wait", strictly(handle, Mode::fence)), call);
}

}  // namespace orrery::starpu
