#pragma once

#include <functional>
#include <vector>

#include <orrery/orrery.hpp>

#include "graph/node.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::testing {

/// A rank whose every task takes a stated time.
struct SimulatedRank {
  Settings settings;
  double core_flops_per_second = 50e9;
  /// If empty, a task takes its flops over the rate.
  std::function<double(const core::Node&)> cpu_pace;
  std::vector<devices::SimulatedSpec> devices;
};

/// Submits tasks, waits for them, and returns the virtual seconds that this took on the slowest rank.
using Timer = std::function<double(const std::function<void()>& submit)>;

/// Runs the program on every rank in virtual time, with no jitter.
void simulate(const std::vector<SimulatedRank>& ranks,
              const std::function<void(Runtime&, const Timer&)>& program);

}  // namespace orrery::testing
