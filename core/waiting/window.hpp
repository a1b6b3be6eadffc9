#pragma once

#include <atomic>
#include <cstddef>

namespace orrery::core {

/// How far submission may run ahead of execution: in nodes, and in *garbage*, which is data that the program
/// has dropped or discarded and that unfinished tasks still need. A sequential run would have freed the
/// garbage already, so it is the memory that running ahead costs. Any thread may call it.
class Window {
 public:
  /// Smaller data is bounded well enough by the number of nodes.
  static constexpr std::size_t bytes_for_a_node = 4 << 10;

  struct Limits {
    std::size_t nodes;
    std::size_t workers;
    std::size_t host_memory;
  };
  explicit Window(const Limits& limits)
      : nodes_{limits.nodes}, fewest_handles_{2 * limits.workers + 4}, most_bytes_{limits.host_memory / 4} {}

  std::size_t nodes() const { return nodes_ * growth_.load(); }
  std::size_t growth() const { return growth_; }
  void grow() { growth_ = 2 * growth_; }
  void shrink_back() { growth_ = 1; }

  void add_garbage(std::size_t bytes) {
    garbage_bytes_ += bytes;
    ++garbage_handles_;
  }
  void remove_garbage(std::size_t bytes) {
    garbage_bytes_ -= bytes;
    --garbage_handles_;
  }
  bool has_too_much_garbage() const { return garbage_exceeds(4); }
  /// A submitter that has had to wait goes on only then, so that it does not wake for every handle.
  bool has_room_for_garbage() const { return !garbage_exceeds(3); }

 private:
  /// Large temporaries may pass the limit until each worker has two, as long as the host has room for them.
  bool garbage_exceeds(std::size_t quarters) const {
    const std::size_t growth = growth_;
    const std::size_t bytes = garbage_bytes_ / growth;
    const std::size_t handles = garbage_handles_ / growth;
    return (bytes > nodes_ * bytes_for_a_node / 4 * quarters && handles > fewest_handles_) ||
           (bytes > most_bytes_ && handles > 1);
  }

  std::size_t nodes_;
  std::size_t fewest_handles_;
  std::size_t most_bytes_;
  std::atomic<std::size_t> growth_{1};
  std::atomic<std::size_t> garbage_bytes_{0};
  std::atomic<std::size_t> garbage_handles_{0};
};

}  // namespace orrery::core
