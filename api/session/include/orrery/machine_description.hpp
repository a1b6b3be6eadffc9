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

/// A cluster of identical nodes, on which `predict` simulates a run. Times are in seconds, and sizes in
/// bytes.
struct MachineDescription {
  /// One CPU core or one GPU. A task's time comes from the stored performance models where they cover it, and
  /// otherwise from the task's declared cost or from the rates here.
  struct Processor {
    /// The name of the hardware in the model store, as in `Worker::model`.
    std::string model;
    /// The flop rate. It may be left empty if the store has measurements for `model`.
    std::optional<double> flops_per_second;
    /// The bandwidth of the processor's memory.
    double memory_bytes_per_second = 1e10;
    /// The fixed time that each task takes.
    double task_latency = 1e-6;
  };
  /// A link between two memories. An empty field takes the measured value from the model store, or else a
  /// guess.
  struct Link {
    std::optional<double> latency;
    std::optional<double> bytes_per_second;
  };
  /// One accelerator of a node.
  struct Gpu {
    /// Selects which kernel of a codelet the device runs. It must not be `DeviceKind::cpu`.
    DeviceKind kind = DeviceKind::cuda;
    Processor processor{.memory_bytes_per_second = 1e12, .task_latency = 5e-6};
    /// The size of the device's memory, which must not be 0.
    std::size_t memory = 0;
    /// The link between the device and its host.
    Link link;
  };

  /// The number of nodes. If empty, there are as many as the ranks need.
  std::optional<int> nodes;
  /// The number of consecutive ranks that share a node's cores, GPUs and network link. It is raised if the
  /// ranks would not fit on `nodes` nodes.
  int ranks_per_node = 1;
  /// The number of cores of one node.
  int cores = 1;
  /// Describes each of those cores.
  Processor core;
  /// The host memory of one node. If empty, there is no limit.
  std::optional<std::size_t> memory;
  /// The accelerators of one node.
  std::vector<Gpu> gpus;
  /// The link between two nodes.
  Link network;
};

/// Describes this host as a cluster of one node. The node has the cores of this process, and the accelerators
/// that a runtime with these settings would use. The call is not collective.
/// @throws SettingError If a setting is invalid, or this machine cannot honour it.
ORRERY_API MachineDescription describe_this_machine(const Settings& settings = {});

/// Reads a machine file, in the JSON format of `orrery predict --machine`. The number and the kind of the
/// cores default to those of this machine.
/// @throws SettingError If the file cannot be read, or is not a valid machine file.
ORRERY_API MachineDescription read_machine_file(const std::filesystem::path& file);

/// The result of `predict`. All its figures are simulated.
struct Prediction {
  /// The largest number of ranks that can be simulated.
  static constexpr int most_ranks = 4096;

  /// The virtual time from the start of the runtimes until the last task has ended.
  double seconds = 0;
  /// The sum of the declared flops of all tasks that ran.
  double flops = 0;
  /// The number of nodes that the ranks use.
  int nodes = 1;
  /// The number of data messages between ranks, counted as in `Statistics::messages_sent`.
  std::uint64_t messages = 0;
  /// The bytes of data sent between ranks.
  std::uint64_t bytes_sent = 0;
  /// The bytes copied to and from accelerators.
  std::uint64_t bytes_copied = 0;
  /// The most host memory that the runtime of any one rank used for data at one time.
  std::uint64_t peak_host_bytes = 0;
  /// Whether `peak_host_bytes` is within a rank's share of its node's memory.
  bool fits_memory = true;
  /// The fraction of the tasks' time that is not based on any measurement, from 0 to 1.
  double unmeasured = 0;
  /// Sentences for the user that name what has not been measured, and what does not fit the machine.
  std::vector<std::string> caveats;
};

}  // namespace orrery
