#pragma once

#include <functional>

#include "memory/host_budget.hpp"
#include "memory/replica_directory.hpp"

namespace orrery::core {

/// Exists under a limit on the host's memory. It queues the nodes that wait for room there, and gives the
/// spiller the disk jobs that `HostBudget` decides on. To the accelerators, the host and its disk are one
/// place.
class Spill : public HostBudget {
 public:
  Spill(ReplicaDirectory& directory, HostMemory& memory, std::size_t limit,
        std::function<void()> wake_spiller)
      : HostBudget{memory, directory.replicas_per_datum() - 1, limit},
        directory_{directory},
        wake_spiller_{std::move(wake_spiller)} {}

  // For the spiller.

  bool has_work() const { return has_work_.load(); }
  bool is_on_disk_job() const { return is_on_disk_job_.load(std::memory_order_relaxed); }
  /// The nodes that were queued for room, and now have it.
  std::vector<Node*> admit();
  std::optional<DiskJob> begin_disk_job();
  /// Returns the nodes that were parked.
  std::vector<Node*> finish_disk_job(const DiskJob& job, const std::exception_ptr& failure);

  // The caller holds the directory's lock for all that follows, and for `HostBudget`'s own calls.

  /// Leases the node's operands, or else queues the node and returns false.
  bool lease_or_queue(Node& node);
  void end_lease(Node& node);
  /// Call it after any change that may have freed room or started a disk job.
  void on_change();

 private:
  static Term term_of(const Node& node) { return node.kernel != nullptr ? Term::brief : Term::lasting; }
  bool lease_operands(Node& node);

  ReplicaDirectory& directory_;
  std::function<void()> wake_spiller_;
  NodeList awaiting_room_;
  std::atomic<bool> has_work_{false};
  std::atomic<bool> is_on_disk_job_{false};
};

}  // namespace orrery::core
