#pragma once

#include <algorithm>

#include "memory/spill.hpp"

namespace orrery::core {

/// Gives the operands of ready nodes a place on the host, with their current contents. It never waits. Any
/// thread may call it.
class HostStager {
 public:
  /// `spill` is null unless the host's memory has a limit.
  HostStager(ReplicaDirectory& directory, HostMemory& memory, Spill* spill, Domains domains = {})
      : directory_{directory},
        memory_{memory},
        spill_{spill},
        domains_{spill == nullptr ? std::move(domains) : Domains{}} {}

  /// Returns true if the node can use its operands on the host now. Otherwise the node is parked, and the end
  /// of a download or a disk job gives it back for another try. Throws if the host is out of memory.
  [[nodiscard]] bool stage(Node& node, WorkerId worker = WorkerId::none) {
    return is_in_place(node) || fetch(node, worker);
  }
  /// Whether `stage` would have nothing to do.
  static bool is_in_place(const Node& node) {
    return std::ranges::all_of(node.operands, [](const Operand& operand) {
      const Datum& datum = *operand.datum;
      return datum.only_on_host.load(std::memory_order_acquire) && !operand.discards() &&
             !(operand.writes() && datum.is_lent.load(std::memory_order_relaxed));
    });
  }
  /// Gives the datum a block on the host, and for a write, one that no other rank holds. Call it without the
  /// directory's lock, since pinning a block is slow. Under a limit, a lease does this.
  void provide_block(Datum& datum, Mode mode, WorkerId worker = WorkerId::none);
  /// For a node that has been staged to discard the datum: makes this shared block the contents. Returns
  /// false if the data has to keep its place.
  bool adopt(Datum& datum, std::byte* block);
  /// Under the directory's lock: makes a new version on the host, and frees the other replicas.
  void begin_write(Datum& datum, bool discards);

  /// See `Layout::reallocate`.
  std::byte* reallocate(Datum& datum);
  /// The bytes that tasks have lately resized data to, or a guess until there are any.
  std::size_t usual_resize() const { return usual_resize_.load(std::memory_order_relaxed); }

 private:
  bool fetch(Node& node, WorkerId worker);
  std::size_t choose_domain(Datum& datum, WorkerId worker);
  void copy_on_write(Datum& datum, bool keeps_contents);

  ReplicaDirectory& directory_;
  HostMemory& memory_;
  Spill* spill_;
  Domains domains_;
  std::atomic<std::size_t> blocks_dealt_{0};
  std::atomic<std::size_t> usual_resize_{1 << 20};
};

}  // namespace orrery::core
