#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <orrery/settings.hpp>

#include "engine/engine.hpp"
#include "progress/progress_engine.hpp"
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
  /// For virtual time: how long a CPU task takes. With it, the real host is not looked at.
  std::function<double(const core::Node&)> cpu_pace;
  double virtual_flops_per_second = 50e9;
  std::size_t virtual_memory = std::size_t{1} << 40;
  core::Environment environment = core::process_environment();
  /// For a front end that asks the distributor for a task's transfers itself.
  bool keeps_tasks_local = false;
  /// Asking for more accelerators than there are gives all of them, and no error.
  bool counts_are_limits = false;
  /// For a front end whose programs index arrays by a device's number. Later devices are not used.
  std::size_t most_devices_of_a_kind = SIZE_MAX;
  /// The program's own choice of hardware, by position among what the process can see. An empty list leaves
  /// the choice to Orrery.
  struct Choice {
    /// See `seat_as_listed`.
    std::vector<unsigned> cores;
    bool counts_hardware_threads = false;
    std::vector<unsigned> cuda;
    std::vector<unsigned> opencl;
  } choice;
  /// It needs a `cpu_pace`.
  std::optional<PredictedRank> predicted;
};

/// The start-up's view of the other ranks, of which there may be none.
class Peers {
 public:
  Peers(mpi::ProgressEngine* progress_engine, mpi::Transport::Position where)
      : position{where}, progress_engine_{progress_engine} {}

  std::vector<mpi::Bytes> all_gather(const mpi::Bytes& mine) const;
  /// The text of the lowest rank that has one.
  std::string first_of(const std::string& mine) const;
  /// Runs a step on every rank. If it throws on any, all throw the same SettingError.
  void together(const std::function<void()>& step) const;
  /// Prints the first of the ranks' messages, once.
  void warn_once(const std::string& message) const;

  mpi::Transport::Position position;

 private:
  mpi::ProgressEngine* progress_engine_;
};

struct Assembly {
  /// All but the progress context and the estimator.
  core::EngineParts parts;
  /// With Orrery's choice in every field that was left open.
  Settings chosen;
  Machine machine;
};

/// Collective, for ranks that have started apart: warns if they outnumber their cores, or leave some idle.
void advise_on_cores(const Peers& peers, bool is_quiet);

/// Collective: reads the settings, shares out each host, and opens this rank's devices.
Assembly assemble(const Platform& platform, const Settings& program, const Peers& peers);

}  // namespace orrery::api
