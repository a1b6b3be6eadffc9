#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <orrery/settings.hpp>

#include "accelerators.hpp"
#include "peers.hpp"
#include "settings/table.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::models {
class Learner;
}

namespace orrery::api {

/// The SettingError of a rank that would have none.
inline constexpr std::string_view no_workers = "ORRERY_CPUS=0 is not allowed without a GPU: use 1 or more";

/// That of a predicted run with other ranks.
inline constexpr std::string_view no_predicted_ranks =
    "ORRERY_PREDICT is for a program of one process, without StarPU-MPI: for several ranks, use "
    "orrery::predict";

/// What stands in for the host and the model store in a prediction.
struct PredictedRank {
  core::Hardware core;
  /// With no workers yet.
  Machine machine;
  std::shared_ptr<models::Learner> learner;
  /// Given the rank's counters when its work has ended; may be empty.
  std::function<void(const Statistics&)> on_end;
};

/// What a runtime runs on. The defaults are this process, its threads and its real devices.
struct Platform {
  std::unique_ptr<mpi::Transport> transport;
  std::shared_ptr<core::Driver> driver;
  std::vector<devices::SimulatedSpec> simulated_devices;
  /// Of those: see `ResourceSet::gpu_identity`.
  std::uint64_t gpu_identity = 0;
  /// For virtual time: how long a CPU task takes. With it, the real host is not looked at.
  std::function<double(const core::Node&)> cpu_pace;
  double virtual_flops_per_second = 50e9;
  std::size_t virtual_memory = std::size_t{1} << 40;
  core::Environment environment = core::process_environment();
  /// The program may send messages of its own, also to itself, so even a single rank gets a progress engine.
  bool sends_messages = false;
  /// See `core::TaskCount`.
  bool counts_tasks = false;
  /// For a front end that has no way to report a failure: see `Failures::on_each`. With one, a deadlock
  /// between ranks ends the job.
  core::Failures::Observer on_failure;
  /// The program's own choice of cores: see `seat_as_listed`. An empty list leaves the choice to Orrery.
  std::vector<unsigned> listed_cores;
  bool counts_hardware_threads = false;
  DeviceChoice devices;
  /// It needs a `cpu_pace`.
  std::optional<PredictedRank> predicted;
};

struct Assembly {
  /// All but the progress context and the estimator.
  core::EngineParts parts;
  /// With Orrery's choice in every field that was left open.
  Settings chosen;
  Machine machine;
  std::uint64_t gpu_identity = 0;
};

/// Collective, for ranks that have started apart: warns if they outnumber their cores, or leave some idle.
void advise_on_cores(const Peers& peers, bool is_quiet);

/// Collective: reads the settings, shares out each host, and opens this rank's devices.
Assembly assemble(const Platform& platform, const Settings& program, const Peers& peers);

}  // namespace orrery::api
