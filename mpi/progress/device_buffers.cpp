#include "progress/device_buffers.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::mpi {
namespace {

constexpr std::size_t probe_bytes = 4 << 20;

std::vector<core::DeviceId> reachable_devices(const core::Engine& engine, const Transport& transport) {
  const auto devices = engine.workers().subspan(engine.cost_model().cpus());
  std::vector<core::DeviceId> reachable;
  for (std::size_t number = 0; number < devices.size(); ++number) {
    if (transport.reaches(devices[number].worker.kind)) reachable.emplace_back(number);
  }
  return reachable;
}

/// The first try also connects the ranks, and registers the memory.
double best_seconds(Transport& transport, std::byte* block, bool on_device) {
  double best = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt)
    best = std::min(
        best, transport.time_exchange({block, probe_bytes}, {block + probe_bytes, probe_bytes}, on_device));
  return best;
}

/// Collective, also for ranks with no device to try.
bool is_direct_faster(core::Engine& engine, Transport& transport, std::optional<core::DeviceId> number) {
  core::HostMemory& host = engine.memories().host_memory;
  core::Device* device = number ? &engine.memories().spaces[*number].device() : nullptr;
  std::byte* on_host = host.allocate(2 * probe_bytes);
  std::byte* on_device = device != nullptr ? device->allocate(2 * probe_bytes) : nullptr;
  if (on_device != nullptr) device->enter();
  const double staged = best_seconds(transport, on_host, false);
  const double direct =
      best_seconds(transport, on_device != nullptr ? on_device : on_host, on_device != nullptr);
  host.free(on_host, 2 * probe_bytes);
  if (!number || on_device == nullptr) return false;
  device->free(on_device);
  const core::CostModel& cost_model = engine.cost_model();
  return direct < cost_model.download(*number).seconds(probe_bytes) + staged +
                      cost_model.upload(*number).seconds(probe_bytes);
}

}  // namespace

std::vector<core::DeviceId> choose_direct_devices(core::Engine& engine, Transport& transport,
                                                  ProgressEngine& progress_engine, std::string_view wish) {
  std::vector<core::DeviceId> devices;
  if (wish != "staged") devices = reachable_devices(engine, transport);
  const auto on_trial = wish == "auto" && !devices.empty() ? std::optional{devices.front()} : std::nullopt;
  if (progress_engine.sum(Purpose::start, on_trial ? 1 : 0) == 0) return devices;
  bool is_faster = false;
  progress_engine.exclusively([&] { is_faster = is_direct_faster(engine, transport, on_trial); });
  if (on_trial && !is_faster) devices.clear();
  return devices;
}

}  // namespace orrery::mpi
