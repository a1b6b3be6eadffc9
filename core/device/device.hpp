#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>

#include <orrery/task.hpp>

#include "device/strided_copy.hpp"
#include "support/id.hpp"

namespace orrery::core {

struct Node;

/// A position among the rank's accelerators.
using DeviceId = Id<struct DeviceTag, std::size_t>;

/// Its bit in a set of `Places`.
constexpr std::uint32_t place_of(DeviceId device) { return std::uint32_t{2} << device; }

/// A worker's hardware, with the rates that predict a task never seen before.
struct Hardware {
  Worker worker;
  double flops_per_second = 1;
  double memory_bytes_per_second = 1;
  double task_latency = 0;
  /// The link between an accelerator and the host, each way.
  double link_bytes_per_second = 1;
  double link_latency = 0;
  /// The rate of the CPU core for which a codelet's common cost holds.
  double reference_flops_per_second = 1;
  int sharing_ranks = 1;
  /// Among the NUMA domains of the rank's workers.
  std::size_t domain = 0;
  /// Of an accelerator on the PCI bus, as "0000:3b:00.0".
  std::string bus_address;
};

/// The `ticket`-th operation (from 1) on one of a device's streams, each of which works in order.
/// The default event has always happened.
struct Event {
  int stream = 0;
  std::uint64_t ticket = 0;
};

/// Streams 0 and 1 carry the copies, and the rest run kernels.
inline constexpr int upload_stream = 0;
inline constexpr int download_stream = 1;
inline constexpr int first_compute_stream = 2;

struct Launch {
  Event event;
  /// The kernel reports its outcome only when it ends, so nothing may be issued behind it.
  bool has_status = false;
  /// The kernel held the launching thread until its work had ended, so the task is to be retired at once.
  bool was_synchronous = false;
};

using Tasks = std::span<const Node* const>;

/// Operations that a device has captured, and can enqueue again with one call.
class DeviceGraph {
 public:
  virtual ~DeviceGraph() = default;
};

/// An accelerator with its own memory. Operations only enqueue, and report failure through `fault`.
/// One thread at a time calls it, except for `pin`, `unpin` and `reaches`; `allocate` and `free` may run
/// beside the rest. No block or copy is empty.
class Device {
 public:
  virtual ~Device() = default;

  virtual const Hardware& hardware() const = 0;
  virtual int compute_streams() const = 0;

  /// Makes it the calling thread's device, for a library that is given its memory. Any thread may call it.
  virtual void enter() {}

  /// Whether the program's own block at this address is in the device's memory. If so, it first waits for all
  /// that the program has enqueued on the device. Any thread may call it.
  virtual bool takes_over(const std::byte* /*block*/) { return false; }

  /// Null when the device is full.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void free(std::byte* block) = 0;
  /// Prepares host memory for copies that overlap with other work. Returns false if it cannot.
  virtual bool pin(std::byte* block, std::size_t bytes) = 0;
  virtual void unpin(std::byte* block) = 0;

  virtual Event upload(std::byte* device, const std::byte* host, std::size_t bytes) = 0;
  virtual Event download(std::byte* host, const std::byte* device, std::size_t bytes) = 0;
  /// Whether `copy_from` works with that source. Any thread may ask.
  virtual bool reaches(const Device& source) const = 0;
  /// Among the sources that it reaches, a smaller number stands for a faster link.
  virtual int distance_to(const Device& /*source*/) const { return 0; }
  /// Copies from another device, on the upload stream. The source's contents are complete, and stay in place.
  virtual Event copy_from(std::byte* device, const Device& source, const std::byte* from,
                          std::size_t bytes) = 0;
  /// Runs the kernel of one task, or of a batch, after the given events. `operands` has those of each task in
  /// turn. The tasks stay alive until the launch's event.
  virtual Launch launch(int stream, std::span<const Event> after, Tasks tasks, const Worker& worker,
                        std::span<const detail::Binding> operands) = 0;
  /// Whether `copy_strided` does more than store zeros. Any thread may ask.
  virtual bool copies_strided() const { return true; }
  /// Makes one operation of the copies, after the given events. They run in any order, or all at once.
  virtual Event copy_strided(int stream, std::span<const Event> after,
                             std::span<const StridedCopy> copies) = 0;

  /// Whether the next two work. Any thread may ask.
  virtual bool has_graphs() const { return false; }
  /// Keeps the launches and the strided copies that `enqueue_all` makes on the stream, in place of running
  /// them. Their events mean nothing. Returns null if repeating them might not do what enqueuing them again
  /// would.
  virtual std::shared_ptr<DeviceGraph> capture(int /*stream*/, const std::function<void()>& /*enqueue_all*/) {
    return nullptr;
  }
  virtual Event launch_graph(int /*stream*/, std::span<const Event> /*after*/,
                             const std::shared_ptr<DeviceGraph>& /*graph*/) {
    return {};
  }

  /// Lets the end of the stream's work so far be seen as soon as it happens. That has a price, so otherwise
  /// the event of a launch may happen only together with that of some later operation.
  virtual void mark(int /*stream*/) {}
  virtual bool happened(Event event) = 0;
  /// Why the operation failed, or null. Call it once, after `happened`.
  virtual std::exception_ptr fault(Event event) = 0;
};

}  // namespace orrery::core
