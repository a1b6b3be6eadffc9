#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/memory_space.hpp"
#include "memory/residents.hpp"

namespace orrery::core {

/// The directory's entries for one accelerator.
class DeviceReplicas : public Residents {
 public:
  DeviceReplicas(MemorySpace& memory, DeviceId device)
      : Residents{device, memory.device().hardware().worker.memory}, space{memory} {}

  using Residents::add;
  using Residents::set_budget;
  /// Gives the block back to the pool, which does not call the device. Does nothing if there is no replica.
  void free(Datum& datum);

  /// Whether this memory has a version that the host lacks.
  bool is_dirty(Datum& datum) const {
    return datum.copies.is_current(replica(datum)) && !datum.copies.host_is_current();
  }
  /// Whether another memory may copy the current version from this one now.
  bool is_source(Datum& datum) const {
    return datum.copies.is_current(replica(datum)) && replica(datum).complete;
  }
  std::vector<Datum*> choose_victims(std::size_t bytes) const {
    return rank_victims(bytes, [this](Datum& datum) { return is_dirty(datum); });
  }

  MemorySpace& space;
  /// The accelerators that this one can copy from directly, the nearest first.
  std::vector<DeviceId> peers;
};

/// Knows which version of each datum lies in which memory, and when each is used next. Its lock guards
/// `Datum::copies`, and is never held while a device allocates or frees memory.
///
/// It is asked only about nodes that are ready, so the graph keeps writers apart, and only readers race here.
/// It starts no copy: it asks the accelerators' pipelines to. Any thread may call it.
class ReplicaDirectory {
 public:
  using Lock = std::unique_lock<AdaptiveMutex>;

  ReplicaDirectory(std::deque<MemorySpace>& spaces, bool host_has_limit);

  Lock lock() const { return Lock{mutex_}; }
  /// One for each accelerator, and one for a host with a limit.
  std::size_t replicas_per_datum() const { return devices_.size() + (host_has_limit_ ? 1 : 0); }

  /// Publishes the node as a coming use of its data. Call it before the node is linked.
  void announce(Node& node) {
    if (is_bounded_) add_coming_uses(node);
  }
  /// Call it when an `announced` node finishes.
  void withdraw(const Node& node);

  /// Starts to bring data that a ready node reads back from an accelerator.
  void prefetch_to_host(Datum& datum);
  /// Writes the data back, and makes it the first to be evicted.
  void set_aside(Datum& datum);
  /// Between these two, data with a host home is written back as soon as it has no later writer.
  void begin_write_back();
  void end_write_back();
  bool downloads_pending() const { return downloads_.load() != 0; }

  struct Missing {
    std::size_t to_download = 0;
    std::size_t to_upload = 0;
    /// The part of `to_upload` that the task writes, and that only other accelerators hold.
    std::size_t displaced = 0;
    DeviceId source{};  ///< An accelerator to download from.
  };
  /// The bytes that must move for the task to run on an accelerator, or else on the host.
  Missing missing(const Node& task, std::optional<DeviceId> device) const;

  /// Changes whenever a step that was refused may now succeed.
  std::uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  void advance_epoch() { ++epoch_; }

  // The caller holds the lock for all that follows.

  std::deque<DeviceReplicas>& devices() { return devices_; }
  /// Does nothing if the host has the current version, or is about to.
  void request_download(Datum& datum);
  /// Returns the nodes that were parked. The datum may be deleted as soon as they run.
  std::vector<Node*> finish_download(Datum& datum);
  /// An accelerator from which `device` can copy the current version without the host.
  std::optional<DeviceId> direct_source(Datum& datum, DeviceId device) const;
  /// Memories are numbered as in `LinkStatistics`.
  void count_copy(int from, int to, std::size_t bytes);
  Statistics& traffic() { return traffic_; }

 private:
  void add_coming_uses(Node& node);
  bool counts_as_coming_use(const Node& node) const { return host_has_limit_ || node.runs_on(~on_cpus); }
  void write_back_if_final(Datum& datum);

  bool host_has_limit_;
  bool is_bounded_;
  mutable AdaptiveMutex mutex_;
  std::deque<DeviceReplicas> devices_;
  int writing_back_ = 0;
  std::atomic<int> downloads_{0};
  std::atomic<std::uint64_t> epoch_{0};
  Statistics traffic_;
};

}  // namespace orrery::core
