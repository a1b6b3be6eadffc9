// The links between memory nodes: what they have carried, and what a copy is expected to take.

#include <cmath>
#include <map>
#include <set>

#include "descriptors/bundle.hpp"
#include "models/profiling.hpp"
#include "models/task_model.hpp"
#include "runtime/instance.hpp"
#include "support/clock.hpp"

namespace orrery::starpu {
namespace {

int node_count() { return static_cast<int>(starpu_memory_nodes_get_count()); }
int first_disk() {
  const core::CostModel& cost_model = session().cost_model();
  return 1 + static_cast<int>(cost_model.workers().size() - cost_model.cpus());
}

/// Each node's buses to and from the earlier ones follow theirs, so a new disk changes no bus's number.
std::pair<int, int> ends_of(int bus) {
  if (bus < 0 || bus >= starpu_bus_get_count()) return {-1, -1};
  int later = 1;
  while (bus >= later * (later + 1)) ++later;
  const int earlier = (bus - later * (later - 1)) / 2;
  return bus % 2 == 0 ? std::pair{earlier, later} : std::pair{later, earlier};
}

LinkStatistics carried(int bus) {
  const auto node_of = [](int memory) { return memory == LinkStatistics::disk ? first_disk() : memory; };
  for (const LinkStatistics& link : session().statistics().links) {
    if (std::pair{node_of(link.from), node_of(link.to)} == ends_of(bus)) return link;
  }
  return {};
}

struct BusReadings {
  struct Reading {
    std::chrono::nanoseconds time;
    LinkStatistics carried;
  };

  std::mutex mutex;
  std::chrono::nanoseconds start = now();
  std::map<int, Reading> latest;
};

starpu_profiling_bus_info read_bus(int bus, bool resets) {
  auto& readings = part<BusReadings>();
  const std::scoped_lock lock{readings.mutex};
  auto& since = readings.latest.try_emplace(bus, BusReadings::Reading{readings.start}).first->second;
  const BusReadings::Reading present{now(), carried(bus)};
  const starpu_profiling_bus_info info{as_timespec(since.time), as_timespec(present.time - since.time),
                                       static_cast<long long>(present.carried.bytes - since.carried.bytes),
                                       static_cast<int>(present.carried.copies - since.carried.copies)};
  if (resets) since = present;
  return info;
}

/// By way of the host. Disks have no model.
core::Link route(unsigned from, unsigned to) {
  if (std::cmp_greater_equal(std::max(from, to), node_count()))
    fail("a transfer names a memory node that does not exist");
  if (from == to) return {.bytes_per_second = HUGE_VAL};
  if (std::cmp_greater_equal(std::max(from, to), first_disk())) return {{}, NAN, NAN};

  const core::CostModel& cost_model = session().cost_model();
  double latency = 0;
  double seconds_per_byte = 0;
  const auto cross = [&](const core::Link& prior) {
    const core::Link link = cost_model.estimator().predict(prior);
    latency += link.latency;
    seconds_per_byte += 1 / link.bytes_per_second;
  };
  guarded([&] {
    if (from != STARPU_MAIN_RAM) cross(cost_model.download(orrery::core::DeviceId{from - 1}));
    if (to != STARPU_MAIN_RAM) cross(cost_model.upload(orrery::core::DeviceId{to - 1}));
  });
  return {{}, latency, 1 / seconds_per_byte};
}

/// Data that several of the tasks read moves once.
double time_to_bring(std::span<starpu_task* const> tasks, unsigned node) {
  return guarded([&] {
    std::set<starpu_data_handle_t> seen;
    double sum = 0;
    for (const starpu_task* task : tasks) {
      for (auto [index, handle, mode] : buffers_of(*task)) {
        if (seen.insert(handle).second) sum += starpu_data_expected_transfer_time(handle, node, mode);
      }
    }
    return sum;
  });
}

}  // namespace

starpu_profiling_bus_info bus_profile(int bus) { return read_bus(bus, false); }

void reset_bus_profiles() {
  for (int bus = 0; bus < starpu_bus_get_count(); ++bus) read_bus(bus, true);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_bus_get_count() { return node_count() * (node_count() - 1); }
int starpu_bus_get_src(int bus) { return ends_of(bus).first; }
int starpu_bus_get_dst(int bus) { return ends_of(bus).second; }

int starpu_bus_get_id(int from_node, int to_node) {
  const auto [earlier, later] = std::minmax(from_node, to_node);
  if (earlier < 0 || earlier == later || later >= node_count()) return -1;
  return later * (later - 1) + 2 * earlier + (from_node == later ? 1 : 0);
}

int starpu_bus_get_profiling_info(int bus, starpu_profiling_bus_info* info) {
  if (starpu_bus_get_src(bus) < 0) return -EINVAL;
  const starpu_profiling_bus_info reading = guarded([&] { return read_bus(bus, true); });
  if (info != nullptr) *info = reading;
  return 0;
}

double starpu_transfer_bandwidth(unsigned from_node, unsigned to_node) {
  return route(from_node, to_node).bytes_per_second / microseconds_per_second;
}

double starpu_transfer_latency(unsigned from_node, unsigned to_node) {
  return route(from_node, to_node).latency * microseconds_per_second;
}

double starpu_transfer_predict(unsigned from_node, unsigned to_node, size_t bytes) {
  return route(from_node, to_node).seconds(bytes) * microseconds_per_second;
}

double starpu_data_expected_transfer_time(starpu_data_handle_t handle, unsigned node,
                                          starpu_data_access_mode mode) {
  if ((mode & STARPU_R) == 0) return 0;
  double least = HUGE_VAL;
  for (int source = 0; source < first_disk(); ++source) {
    if (starpu_data_is_on_node(handle, source) != 0)
      least = std::min(least, starpu_transfer_predict(source, node, starpu_data_get_size(handle)));
  }
  return std::isfinite(least) ? least : 0;
}

double starpu_task_expected_data_transfer_time(unsigned node, starpu_task* task) {
  return time_to_bring({&task, 1}, node);
}

double starpu_task_bundle_expected_data_transfer_time(starpu_task_bundle_t bundle, unsigned node) {
  return guarded([&] { return time_to_bring(tasks_of(bundle), node); });
}

double starpu_task_expected_data_transfer_time_for(starpu_task* task, unsigned worker) {
  return starpu_task_expected_data_transfer_time(starpu_worker_get_memory_node(worker), task);
}
