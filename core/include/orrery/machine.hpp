#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <orrery/export.hpp>

namespace orrery {

enum class DeviceKind : std::uint8_t { cpu, cuda, opencl, simulated };

/// "cpu", "cuda", "opencl" or "simulated".
ORRERY_API std::string_view to_string(DeviceKind kind);

/// One CPU core or one accelerator of a rank.
struct Worker {
  DeviceKind kind = DeviceKind::cpu;
  std::string model;
  std::string location;    ///< The CPUs that it may run on, or a bus address.
  std::size_t memory = 0;  ///< The budget of its memory, in bytes; 0 for a host with no limit.
  /// The most bytes that one operand may have, where that is less than the budget; otherwise 0.
  std::size_t largest_operand = 0;
  bool double_precision = true;
  int ordinal = 0;  ///< Among the rank's workers of this kind.
};

/// What one rank was given.
struct Machine {
  std::string host;
  int cores = 0;           ///< This rank's share of the host.
  std::size_t memory = 0;  ///< Likewise, in bytes.
  /// Past this, data that the runtime owns goes to disk; 0 if it never does.
  std::size_t memory_limit = 0;
  std::string policy;
  std::vector<Worker> workers;  ///< CPU workers first.
  /// The run is a prediction: time is virtual, no kernel runs, and the contents of data mean nothing.
  bool is_predicted = false;
};

struct WorkerStatistics {
  std::uint64_t tasks = 0;
  double flops = 0;
};

/// The copies in one direction between two of a rank's memories. Accelerator `d` has memory `1 + d`.
struct LinkStatistics {
  static constexpr int host = 0;
  static constexpr int disk = -1;

  int from = host;
  int to = host;
  std::uint64_t copies = 0;
  std::uint64_t bytes = 0;
};

/// One rank's counters, since the runtime started.
struct Statistics {
  std::vector<WorkerStatistics> workers;  ///< In the order of `Machine::workers`.
  std::uint64_t messages_sent = 0;        ///< One for each version of a handle sent to one rank.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_to_devices = 0;
  std::uint64_t bytes_from_devices = 0;
  std::uint64_t bytes_between_devices = 0;  ///< Directly, not through the host.
  std::uint64_t bytes_to_disk = 0;
  std::uint64_t bytes_from_disk = 0;
  std::uint64_t device_allocations = 0;
  std::uint64_t evictions = 0;
  std::uint64_t peak_host_bytes = 0;  ///< The most host memory that the runtime has had in use for data.
  std::uint64_t bytes_relayed = 0;  ///< Other ranks' data passed on in broadcast trees, for each rank served.
  /// Given to MPI in an accelerator's memory, with no copy on the host.
  std::uint64_t bytes_sent_from_devices = 0;
  std::uint64_t bytes_received_on_devices = 0;
  std::vector<LinkStatistics> links;  ///< Those that have been used.
};

}  // namespace orrery
