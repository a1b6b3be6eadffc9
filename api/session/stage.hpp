#pragma once

#include <memory>
#include <string>
#include <vector>

#include <orrery/machine_description.hpp>

#include "assembly.hpp"
#include "paces.hpp"
#include "transport/simulated_network.hpp"

namespace orrery::api {

/// A described machine, shared out among ranks as a real one would be, with the models that pace it. It must
/// outlive those ranks.
class Stage {
 public:
  /// Throws SettingError.
  Stage(MachineDescription machine, int ranks, const Settings& settings,
        const core::Environment& environment);

  const mpi::NetworkSpec& network() const { return network_; }

  /// Gives the platform that rank's part of the machine.
  void seat(int rank, Platform& platform);

  /// With the counters of all the ranks that have ended.
  Prediction prediction(double seconds) const;

 private:
  /// By the description, else by the models, else by `prior`. `is_guess` is set in that last case.
  core::Link resolve(const MachineDescription::Link& described, const core::Link& prior, bool& is_guess);
  std::optional<int> wanted_of(DeviceKind kind) const;
  /// The CPU workers that so many ranks have even if the cores are fewer.
  int fewest_workers(int ranks) const;
  void add_counters(const Statistics& statistics);

  MachineDescription machine_;
  int ranks_;
  Settings chosen_;
  /// The core, and then the GPUs.
  std::vector<core::Hardware> hardware_;
  std::optional<Paces> paces_;
  /// The ranks learn as they would in a real run, but nothing is stored.
  std::shared_ptr<models::Learner> learner_;
  mpi::NetworkSpec network_;

  bool is_network_guessed_ = false;
  bool is_host_link_guessed_ = false;
  bool is_gpu_link_guessed_ = false;
  std::string store_trouble_;
  Prediction counted_;
};

}  // namespace orrery::api
