#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <orrery/error.hpp>
#include <orrery/export.hpp>
#include <orrery/machine.hpp>
#include <orrery/settings.hpp>

namespace orrery {

/// A cluster of like nodes, on which a run can be predicted. All figures are in seconds and bytes.
struct MachineDescription {
  struct Processor {
    /// The hardware whose stored models give the tasks' times.
    std::string model;
    /// These are for tasks that have never been measured there. The rate may be left out for a stored model.
    std::optional<double> flops_per_second;
    double memory_bytes_per_second = 1e10;
    double task_latency = 1e-6;
  };
  /// What is left out is as the stored models have it.
  struct Link {
    std::optional<double> latency;
    std::optional<double> bytes_per_second;
  };
  struct Gpu {
    DeviceKind kind = DeviceKind::cuda;
    Processor processor{.memory_bytes_per_second = 1e12, .task_latency = 5e-6};
    std::size_t memory = 0;
    Link link;
  };

  /// If empty, as many as the ranks need.
  std::optional<int> nodes;
  /// More, if the nodes are too few.
  int ranks_per_node = 1;
  // Of one node.
  int cores = 1;
  Processor core;
  std::optional<std::size_t> memory;
  std::vector<Gpu> gpus;
  Link network;
};

/// One node with the cores and devices that these settings let a runtime use here. Throws SettingError.
ORRERY_API MachineDescription describe_this_machine(const Settings& settings = {});

/// Reads a machine file. Its cores are like this machine's unless it says otherwise. Throws SettingError.
ORRERY_API MachineDescription read_machine_file(const std::filesystem::path& file);

/// All of it is simulated.
struct Prediction {
  static constexpr int most_ranks = 4096;

  /// From the runtimes' start until the last task has ended.
  double seconds = 0;
  double flops = 0;
  int nodes = 1;
  std::uint64_t messages = 0;
  /// Between ranks.
  std::uint64_t bytes_sent = 0;
  /// To and from accelerators.
  std::uint64_t bytes_copied = 0;
  /// The most data that the runtime of any one rank has had on the host.
  std::uint64_t peak_host_bytes = 0;
  /// Whether that is within the rank's share of a node.
  bool fits_memory = true;
  /// The part of the tasks' time that rests on no measurement, from 0 to 1.
  double unmeasured = 0;
  /// Sentences on what has never been measured, and on what does not fit the machine.
  std::vector<std::string> caveats;
};

}  // namespace orrery
