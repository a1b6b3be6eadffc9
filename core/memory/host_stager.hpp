#pragma once

#include <algorithm>

#include "memory/spill.hpp"

namespace orrery::core {

/// Gives the operands of ready nodes a place on the host, with their current contents. It never waits. Any
/// thread may call it.
class HostStager {
 public:
  /// `spill` is null unless the host's memory has a limit.
  HostStager(ReplicaDirectory& directory, HostMemory& memory, Spill* spill)
      : directory_{directory}, memory_{memory}, spill_{spill} {}

  /// Returns true if the node can use its operands on the host now. Otherwise the node is parked, and the end
  /// of a download or a disk job gives it back for another try. Throws if the host is out of memory.
  [[nodiscard]] bool stage(Node& node) {
    const auto is_in_place = [](const Operand& operand) {
      return operand.datum->only_on_host.load(std::memory_order_acquire) && !operand.discards();
    };
    return std::ranges::all_of(node.operands, is_in_place) || fetch(node);
  }
  /// Call it without the directory's lock, since pinning a block is slow. Under a limit, a lease does this.
  void provide_block(Datum& datum);
  /// Under the directory's lock: makes a new version on the host, and frees the other replicas.
  void begin_write(Datum& datum, bool discards);

  /// See `Layout::reallocate`.
  std::byte* reallocate(Datum& datum);
  /// The bytes that tasks have lately resized data to, or a guess until there are any.
  std::size_t usual_resize() const { return usual_resize_.load(std::memory_order_relaxed); }

 private:
  bool fetch(Node& node);

  ReplicaDirectory& directory_;
  HostMemory& memory_;
  Spill* spill_;
  std::atomic<std::size_t> usual_resize_{1 << 20};
};

}  // namespace orrery::core
