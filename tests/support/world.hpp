#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <orrery/orrery.hpp>

namespace orrery::testing {

/// Ranks in this process, joined by a network that delays and reorders. They see no environment variable.
struct World {
  int ranks = 1;
  int ranks_per_host = 1;
  int cpus = 2;
  /// Simulated accelerators on each rank.
  int devices = 0;
  std::size_t device_memory = 1 << 30;
  /// The first so many of them copy to each other directly.
  int linked_devices = 0;
  /// Each has twice the memory and half the speed of the one before.
  bool mixed_devices = false;
  /// The ranks of a host count as having the same ones.
  bool shares_devices = false;
  /// They run no replay as a graph.
  bool refuses_captures = false;
  /// If not 0, the network reaches their memory, and this is the rate that it reports for that.
  double network_device_rate = 0;
  /// Real threads and real time, instead of one event loop in virtual time.
  bool threads = false;
  /// Fixes every delay, and in virtual time the whole run.
  std::uint64_t seed = 1;
  /// For all but the counts of workers.
  Settings settings;
};

/// Runs the program on every rank, and rethrows the first exception that escapes.
void run_world(const World& world, const std::function<void(Runtime&)>& program);

/// 1, 2, ... TEST_SEEDS sets how many, and TEST_FIRST_SEED the first. TEST_SEED_DIVISOR divides the usual
/// count.
std::vector<std::uint64_t> seeds(int usual_count);
/// Calls `check` with those seeds, and stops at the first that fails a test.
void for_each_seed(int usual_count, const std::function<void(std::uint64_t seed)>& check);

/// Each dozen of seeds from 1 on has every built-in policy, in another order.
std::string policy_for(std::uint64_t seed);

/// The message of the `Exception` that `action` throws, or a note that it threw none.
template <class Exception>
std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace orrery::testing
