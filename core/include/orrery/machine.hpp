#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <orrery/export.hpp>

namespace orrery {

/// The kind of hardware behind a worker. A `simulated` device imitates an accelerator, and runs CPU kernels.
enum class DeviceKind : std::uint8_t { cpu, cuda, opencl, simulated };

/// Returns "cpu", "cuda", "opencl" or "simulated".
ORRERY_API std::string_view to_string(DeviceKind kind);

/// Describes one worker of a rank, which is a CPU core or an accelerator.
struct Worker {
  DeviceKind kind = DeviceKind::cpu;
  /// The name of the hardware, under which the performance models keep its measurements.
  std::string model;
  /// For display: the CPUs that the worker may run on, or a device's address, usually on the PCI bus.
  std::string location;
  /// The limit in bytes for data in the worker's memory. It is 0 for a CPU worker if the host has no limit.
  std::size_t memory = 0;
  /// The largest size of one operand in bytes, if the device limits it to less than `memory`; otherwise 0.
  std::size_t largest_operand = 0;
  /// Whether the worker supports `double`. Some OpenCL devices do not.
  bool double_precision = true;
  /// The worker's number among the rank's workers of the same kind, counted from 0.
  int ordinal = 0;
};

/// Describes the resources of one rank, as `Runtime::machine` returns them.
struct Machine {
  /// The name of the host.
  std::string host;
  /// The number of cores in this rank's share of the host. It may differ from the number of CPU workers.
  int cores = 0;
  /// This rank's share of the host's memory, in bytes.
  std::size_t memory = 0;
  /// The limit in bytes beyond which data that the runtime has allocated is spilled to disk, or 0 for none.
  std::size_t memory_limit = 0;
  /// The name of the scheduling policy.
  std::string policy;
  /// The workers, with the CPU workers first. The API identifies a worker by its index in this list.
  std::vector<Worker> workers;
  /// Whether the run is a prediction, in which time is virtual, no kernel runs, and data is meaningless.
  bool is_predicted = false;
  /// Processes take turns on a GPU, so work that could go to any of the ranks that share one is best given to
  /// one of them. For each rank, this has the lowest rank with the same GPUs. It is the same on all ranks. It
  /// is empty if no ranks share their GPUs, or if any rank has a memory limit.
  std::vector<int> gpu_drivers;
  /// Whether the ranks of each host read each other's data in place. It is the same on all ranks.
  bool shares_memory = false;
};

/// Counts the work of one worker.
struct WorkerStatistics {
  /// The number of the program's tasks that ran on the worker.
  std::uint64_t tasks = 0;
  /// The sum of the flops that those tasks declared.
  double flops = 0;
};

/// Counts the copies in one direction between two of a rank's memories. A memory is `host`, `disk`, or
/// `1 + d` for accelerator `d`, where the accelerators count from 0 in the order of `Machine::workers`.
struct LinkStatistics {
  static constexpr int host = 0;
  static constexpr int disk = -1;

  int from = host;
  int to = host;
  std::uint64_t copies = 0;
  std::uint64_t bytes = 0;
};

/// One rank's counters since its runtime started, as `Runtime::statistics` returns them.
struct Statistics {
  /// One entry for each worker, in the order of `Machine::workers`.
  std::vector<WorkerStatistics> workers;
  /// Messages of data to other ranks. Sending one version of a handle to one rank counts as one message.
  std::uint64_t messages_sent = 0;
  /// Bytes of data sent to other ranks.
  std::uint64_t bytes_sent = 0;
  /// Bytes copied from the host to accelerators.
  std::uint64_t bytes_to_devices = 0;
  /// Bytes copied from accelerators to the host.
  std::uint64_t bytes_from_devices = 0;
  /// Bytes copied directly from one accelerator to another, without passing through the host.
  std::uint64_t bytes_between_devices = 0;
  /// Bytes spilled to disk.
  std::uint64_t bytes_to_disk = 0;
  /// Bytes read back from disk.
  std::uint64_t bytes_from_disk = 0;
  /// The number of allocations on accelerators.
  std::uint64_t device_allocations = 0;
  /// The number of copies evicted from accelerators.
  std::uint64_t evictions = 0;
  /// The most host memory that the runtime has used for data at one time.
  std::uint64_t peak_host_bytes = 0;
  /// Bytes of other ranks' data that this rank forwarded in broadcast trees, counted once for each rank
  /// served.
  std::uint64_t bytes_relayed = 0;
  /// Bytes that MPI sent straight from an accelerator's memory, with no copy on the host.
  std::uint64_t bytes_sent_from_devices = 0;
  /// Bytes that MPI received straight into an accelerator's memory.
  std::uint64_t bytes_received_on_devices = 0;
  /// One entry for each direction between two memories that has been used.
  std::vector<LinkStatistics> links;
  /// The replays that have each run as one graph on an accelerator.
  std::uint64_t graph_launches = 0;
  /// The replays that have repeated a kept plan, with no expansion or distribution of their calls.
  std::uint64_t planned_replays = 0;
  /// Bytes of data that this rank has received through the memory that it shares with others of its host.
  std::uint64_t bytes_shared = 0;
  /// The launches on accelerators that have each run several tasks.
  std::uint64_t batch_launches = 0;
  /// The tasks of other ranks that this rank has stolen. They also count among its workers' tasks.
  std::uint64_t tasks_stolen = 0;
};

}  // namespace orrery
