#pragma once

#include <starpu.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/base.hpp"
#include "session.hpp"

namespace orrery::starpu {

/// All that lives from `starpu_init` to `starpu_shutdown`.
struct Instance {
  core::Engine& engine() const { return *shared_engine; }

  /// With the `STARPU_*` variables applied.
  starpu_conf conf{};
  /// Workers may still need it while the session is being destroyed.
  std::shared_ptr<core::Engine> shared_engine;
  std::unique_ptr<api::Session> session;

  std::recursive_mutex parts_mutex;
  /// One for each `part`, called last to first.
  std::vector<std::function<void()>> part_destroyers;
};

/// Null unless the API is initialised.
Instance* running();
/// Whether it is initialised but of no use to the calling thread, as in a forked child. The calls that clean
/// up then do nothing, since a handler of `exit` may make them.
bool is_abandoned();
/// Ends the job unless the API is initialised.
Instance& instance();

/// `starpu_init` on a given platform. `conf` may be null.
int start(const starpu_conf* conf, api::Platform platform);

/// Null unless `part<T>` has been called since the start.
template <class T>
std::atomic<T*>& part_if_made() {
  static constinit std::atomic<T*> made{nullptr};
  return made;
}

/// A module's own state: made on first use, and destroyed at shutdown, after all tasks and before the engine.
template <class T>
T& part() {
  std::atomic<T*>& made = part_if_made<T>();
  if (T* state = made.load(std::memory_order_acquire)) return *state;
  Instance& owner = instance();
  const std::scoped_lock lock{owner.parts_mutex};
  if (made == nullptr) {
    made = new T;
    owner.part_destroyers.emplace_back([&made] {
      delete made.load();
      made = nullptr;
    });
  }
  return *made;
}

/// Work of the front end's own that `starpu_task_wait_for_all` waits for, as it does for tasks.
void count_begun();
void count_ended();
std::uint64_t ended_count();

/// Whether the caller is in a kernel or a callback, where a wait could never end.
bool must_not_block();
/// Ends the job if so.
void refuse_if_inside(std::string_view call);
/// Blocks until `done()`, and reports stalls. Whoever makes it true notifies the engine's progress context.
/// With no node `awaited`, it counts as a wait for all tasks.
void wait_until(std::string_view call, const std::function<bool()>& done,
                const core::Node* awaited = nullptr);
void wait_until(std::string_view call, core::CountingEvent& counting_event, std::uint64_t count);

}  // namespace orrery::starpu
