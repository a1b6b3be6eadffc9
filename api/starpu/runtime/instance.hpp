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
  /// With the `STARPU_*` variables applied.
  starpu_conf conf{};
  /// It stays set while the session is being destroyed, since workers may still need it.
  api::Session* session = nullptr;
  std::shared_ptr<api::TaskFlow> flow;
  /// The program has asked for its `orrery::Runtime`.
  std::atomic<bool> has_cxx_runtime{false};
  /// The load balancer is on, and needs the time of each task.
  std::atomic<bool> weighs_tasks{false};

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

inline api::Session& session() { return *instance().session; }
inline api::TaskFlow& flow() { return *instance().flow; }
/// For `starpu_init` and `starpu_shutdown`. Returns the one before.
Instance* set_running(Instance* next);

/// Null unless `part<T>` has been called since the start.
template <class T>
std::atomic<T*>& part_if_made() {
  static constinit std::atomic<T*> made{nullptr};
  return made;
}

/// A module's own state: made on first use, and destroyed at shutdown, after all tasks and before the
/// session.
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

/// Whether the caller is in a kernel or a callback, where a wait could never end.
bool must_not_block();
/// Ends the job if so.
void refuse_if_inside(std::string_view call);
/// As `Session::wait_until`, but it ends the job if it would have to wait inside a kernel or a callback.
void wait_until(std::string_view call, const std::function<bool()>& done, api::Ticket awaited = {});
void wait_until(std::string_view call, core::CountingEvent& counting_event, std::uint64_t count);
/// Blocks until `done()`, which may come to hold at the end of any task; or else until all tasks have ended.
void wait_for_tasks(std::string_view call, const std::function<bool()>& done = nullptr);
/// Waits for room in the window, unless the caller must not block.
void wait_for_room();

}  // namespace orrery::starpu
