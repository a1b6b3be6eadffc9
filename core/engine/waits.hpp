#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "graph/graph.hpp"

namespace orrery::core {

class Engine;

/// Every way in which the user's threads block on the engine. None holds a lock meanwhile, and none stalls
/// in silence.
class Waits {
 public:
  Waits(Engine& engine, const Graph& graph, std::size_t window, int rank)
      : engine_{engine}, graph_{graph}, rank_{rank}, set_window_{window}, window_{window} {}

  /// Call it once before a task and all that is derived from it. Returns at once on a worker.
  void for_room() {
    if (graph_.submitted() >= room_until_.load(std::memory_order_relaxed)) make_room();
  }

  enum class OnStall : std::uint8_t { warn, give_up };
  /// Until every node has finished and data with a host home is there. Returns false if it gave up.
  bool for_all(OnStall on_stall = OnStall::warn);
  /// Whoever makes `done()` true notifies the lobby. `what` is named if nothing happens for `patience`
  /// seconds.
  bool until(const std::function<bool()>& done, std::string_view what, OnStall on_stall = OnStall::warn,
             double patience = 10);

  /// Throws UsageError inside a task.
  void refuse_inside_task(std::string_view call) const;
  /// Throws UsageError if the calling thread holds data, which a wait for all would wait for in turn.
  void refuse_while_holding(std::string_view call) const;
  /// The user holds data on this thread. Tasks may await its release, so the window may have to grow.
  void add_hold(std::thread::id thread);
  void remove_hold(std::thread::id thread);

  void on_recycled(std::uint64_t recycled);

 private:
  void make_room();
  bool has_recycled(std::uint64_t count);
  bool is_active() const;
  bool user_holds_data() const;
  std::string describe_oldest() const;

  static constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

  Engine& engine_;
  const Graph& graph_;
  int rank_;
  std::size_t set_window_;
  std::atomic<std::size_t> window_;
  /// The window is known to have room while fewer nodes than this have been submitted.
  std::atomic<std::uint64_t> room_until_{0};
  mutable std::mutex mutex_;
  std::map<std::thread::id, std::size_t> holds_;
  /// The smallest count of recycled nodes that some waiter needs.
  alignas(cache_line) std::atomic<std::uint64_t> wake_at_{never};
};

}  // namespace orrery::core
