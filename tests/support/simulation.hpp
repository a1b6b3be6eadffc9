#pragma once

#include <functional>
#include <vector>

#include <orrery/orrery.hpp>

#include "node/node.hpp"
#include "progress/driver.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::mpi {
class Transport;
}

namespace orrery::testing {

/// A rank whose every task takes a stated time.
struct SimulatedRank {
  Settings settings;
  double core_flops_per_second = 50e9;
  /// If empty, a task takes its flops over the rate.
  std::function<double(const core::Node&)> cpu_pace;
  std::vector<devices::SimulatedSpec> devices;
  std::size_t memory = std::size_t{1} << 40;
};

/// One rank's view of virtual time.
class Timer {
 public:
  Timer(Runtime& runtime, core::Driver& driver, const mpi::Transport& transport)
      : runtime_{runtime}, driver_{driver}, transport_{transport} {}

  /// Submits tasks, waits for them, and returns the seconds that this took on the slowest rank.
  double operator()(const std::function<void()>& submit) const;
  double now() const { return driver_.now(); }
  /// The program stays outside Orrery meanwhile.
  void sleep(double seconds) const;
  /// Those that this rank has sent as a victim or a thief.
  std::uint64_t stealing_messages() const;

 private:
  Runtime& runtime_;
  core::Driver& driver_;
  const mpi::Transport& transport_;
};

/// Runs the program on every rank in virtual time, with no jitter.
void simulate(const std::vector<SimulatedRank>& ranks,
              const std::function<void(Runtime&, const Timer&)>& program);

}  // namespace orrery::testing
