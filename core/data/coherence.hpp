#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "data/datum.hpp"
#include "memory/device_memory.hpp"
#include "memory/host_memory.hpp"

namespace orrery::core {

/// Knows where each version of each handle lies, and decides which copies to make and which to evict.
///
/// It is asked only about nodes that are ready, so the graph keeps writers apart and only readers race here.
/// It never waits, and never starts a copy: each accelerator's pipeline does that. Data goes from one
/// accelerator to another through the host. Any thread may call it.
class Coherence {
 public:
  /// `on_request` wakes an accelerator that has downloads to start.
  Coherence(const std::vector<Device*>& devices, std::function<void(std::size_t device)> on_request);

  void enrol(Datum& datum);
  /// Publishes the node as a coming use of its data. Call it before the node is linked.
  void announce(Node& node);
  /// Call it when a `hinted` node finishes.
  void withdraw(const Node& node);

  // The host.

  /// Returns true if the node can use its operands on the host now. Otherwise the node is parked, and comes
  /// back from `finish_download` for another try. Throws if the host is out of memory.
  bool stage_on_host(Node& node);
  /// Allocates the packed form on the host, if the datum needs one and has none.
  void provide_host_block(Datum& datum);
  HostMemory& host_memory() { return host_; }

  /// Between these two, data with a host home is written back as soon as it has no later writer.
  void begin_write_back();
  void end_write_back();
  bool downloads_pending() const { return downloads_.load() != 0; }

  // An accelerator, from its pipeline, in this order for each task.

  enum class Room : std::uint8_t { reserved, later, never };
  /// Allocates and pins all the operands or none, evicting as needed.
  Room reserve(const Node& task, std::size_t device);
  /// Appends the operands to upload now. Returns false while some must first reach the host.
  bool gather(const Node& task, std::size_t device, std::vector<Datum*>& uploads);
  /// Gives the written operands their new versions. Returns false while a download still reads one.
  bool begin(const Node& task, std::size_t device);
  void finish(const Node& task, std::size_t device);

  bool has_requests(std::size_t device) const { return memories_[device].has_requests.load(); }
  std::vector<Datum*> take_requests(std::size_t device);
  /// Returns the nodes that were parked. The datum may be deleted as soon as they run.
  std::vector<Node*> finish_download(Datum& datum);
  /// Changes whenever a step that was refused may now succeed.
  std::uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }

  // Questions.

  struct Missing {
    std::size_t to_download = 0;
    std::size_t to_upload = 0;
  };
  /// The bytes that must move for the task to run on an accelerator, or on the host.
  Missing missing(const Node& task, std::optional<std::size_t> device) const;
  /// Whether the operands are all in place, so that `reserve` and `begin` would succeed with no `gather`.
  bool could_begin(const Node& task, std::size_t device) const;
  void count(Statistics& statistics) const;

 private:
  struct Memory : DeviceMemory {
    using DeviceMemory::DeviceMemory;
    std::vector<Datum*> requests;
    std::atomic<bool> has_requests{false};
  };

  void request_download(Datum& datum);
  void write_back_if_final(Datum& datum, Memory& memory);
  void evict(Memory& memory, std::size_t bytes);
  void take_over_on_host(Datum& datum, bool discard);

  HostMemory host_;
  std::function<void(std::size_t)> on_request_;
  mutable std::mutex mutex_;
  std::deque<Memory> memories_;
  int writing_back_ = 0;
  std::atomic<int> downloads_{0};
  std::atomic<std::uint64_t> epoch_{0};
  Statistics traffic_;
};

/// The bytes of all the node's operands.
std::size_t footprint(const Node& node);

}  // namespace orrery::core
