#include "runtime/instance.hpp"

#include <fmt/format.h>

#include "engine/counting_event.hpp"
#include "support/messages.hpp"

namespace orrery::starpu {
namespace {

constinit std::atomic<Instance*> current{nullptr};

}  // namespace

Instance* running() { return current.load(std::memory_order_acquire); }

Instance* set_running(Instance* next) { return current.exchange(next); }

Instance& instance() {
  Instance* found = running();
  if (found == nullptr) fail("starpu_init must be called first");
  return *found;
}

bool is_abandoned() { return running() != nullptr && running()->session->progress_context().is_abandoned(); }

void fail(std::string_view reason) {
  if (running() != nullptr && running()->session->progress_context().is_in_child()) {
    core::warn(reason);
    std::_Exit(EXIT_FAILURE);
  }
  // Of several threads that fail together, one speaks.
  static std::recursive_mutex speaking;
  speaking.lock();
  if (const Instance* found = running(); found != nullptr) found->session->waits().end_job(reason);
  core::warn(reason);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

bool must_not_block() { return here().must_not_block || session().waits().must_not_block(); }

void refuse_if_inside(std::string_view call) {
  if (must_not_block()) fail(fmt::format("{} is not allowed inside a task or a callback", call));
}

void wait_until(std::string_view call, const std::function<bool()>& done, api::Ticket awaited) {
  if (done()) return;
  refuse_if_inside(call);
  session().wait_until(call, done, awaited);
}

void wait_until(std::string_view call, core::CountingEvent& counting_event, std::uint64_t count) {
  if (counting_event.count() >= count) return;
  refuse_if_inside(call);
  session().wait_for(counting_event, count, call, core::Waits::OnTrouble::end_job);
}

void wait_for_tasks(std::string_view call, const std::function<bool()>& done) {
  core::TaskCount& tasks = session().task_count();
  std::atomic<int>& watchers = done ? tasks.watchers_of_each : tasks.watchers_of_last;
  ++watchers;
  guarded([&] {
    starpu_do_schedule();
    wait_until(call, done ? done : [&] { return tasks.unfinished() == 0; });
  });
  --watchers;
}

void wait_for_room() {
  if (!here().must_not_block) session().waits().for_room();
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_pause() { session().scheduler().pause(); }

void starpu_resume() {
  guarded([] { session().scheduler().end_pause(); });
}

int starpu_is_paused() { return session().scheduler().is_paused() ? 1 : 0; }
