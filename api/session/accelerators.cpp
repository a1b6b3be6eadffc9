#include "accelerators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <orrery/error.hpp>

namespace orrery::api {
namespace {

/// Each once. A host with no such devices ignores the list.
template <class Devices>
Devices listed(const Devices& found, const std::vector<unsigned>& positions, std::string_view kind) {
  if (positions.empty() || found.empty()) return found;
  Devices kept;
  std::set<unsigned> seen;
  for (const unsigned position : positions) {
    if (position >= found.size())
      throw SettingError{
          fmt::format("there is no {} device {} among the {} here", kind, position, found.size())};
    if (seen.insert(position).second) kept.push_back(found[position]);
  }
  return kept;
}

}  // namespace

Accelerators::Accelerators(Settings settings, DeviceChoice choice)
    : settings_{std::move(settings)}, choice_{std::move(choice)} {
  devices::Identities taken;
  for (const devices::Backend& backend : choice_.backends) find(usable_.emplace_back(Usable{backend}), taken);
}

void Accelerators::find(Usable& usable, devices::Identities& taken) {
  const devices::Backend& backend = usable.backend;
  const std::optional<int> count = usable.wanted_gpus = settings_.*backend.count;
  if (count == 0) return;
  const devices::Identities earlier = taken;
  std::vector<devices::FoundDevice> found = backend.find(settings_, earlier);
  found.resize(std::min(found.size(), choice_.most_of_a_kind));
  const std::vector<unsigned>& positions = choice_.listed[backend.kind];
  for (const devices::FoundDevice& device : listed(found, positions, backend.name)) {
    if (device.is_cpu || taken.insert(device.identity).second)
      (device.is_cpu ? usable.cpus : usable.gpus).push_back(device);
  }
  // A GPU that the list leaves out is not for a later back end either.
  for (const devices::FoundDevice& device : found) taken.insert(device.identity);

  const auto gpus = static_cast<int>(usable.gpus.size());
  const int all = gpus + static_cast<int>(usable.cpus.size());
  if (count > all && !choice_.counts_are_limits) {
    throw SettingError{fmt::format(
        "{}={} is not allowed: use at most {}, the number of usable {} devices here{}", backend.variable,
        *count, all, backend.name, backend.advice ? backend.advice(settings_, earlier) : "")};
  }
  if (!count && positions.empty()) return;
  usable.wanted_gpus = std::min(count.value_or(all), gpus);
  usable.cpus.resize(std::min(count.value_or(all), all) - *usable.wanted_gpus);
  if (!positions.empty()) usable.gpus.resize(*usable.wanted_gpus);
}

std::vector<GpuView> Accelerators::views() const {
  std::vector<GpuView> views;
  for (const Usable& usable : usable_) {
    GpuView& view = views.emplace_back(GpuView{.wanted = usable.wanted_gpus});
    for (const devices::FoundDevice& gpu : usable.gpus) view.visible.push_back(gpu.identity);
  }
  return views;
}

std::vector<devices::DeviceShare> Accelerators::shares(std::size_t backend, const ResourceSet& resource_set,
                                                       int ranks_on_host) const {
  const Usable& usable = usable_[backend];
  std::vector<devices::DeviceShare> shares;
  for (const auto [position, sharing_ranks] : resource_set.gpus[backend])
    shares.push_back({usable.gpus[position], sharing_ranks});
  // Each CPU device claims the same host memory as its own.
  for (const devices::FoundDevice& cpu : usable.cpus)
    shares.push_back({cpu, ranks_on_host * static_cast<int>(usable.cpus.size())});
  return shares;
}

void Accelerators::leave_out(Usable& usable, const devices::FoundDevice& gpu, const Error& cause) {
  std::erase_if(usable.gpus, [&](const devices::FoundDevice& one) { return one.identity == gpu.identity; });
  if (usable.wanted_gpus > std::ssize(usable.gpus)) {
    if (!choice_.counts_are_limits) {
      throw SettingError{fmt::format("{}={} cannot be met, since {} is not usable: {}",
                                     usable.backend.variable, *usable.wanted_gpus, gpu.name, cause.what())};
    }
    usable.wanted_gpus = std::ssize(usable.gpus);
  }
  warning_ += fmt::format("{}going on without {}: {}", warning_.empty() ? "" : "; ", gpu.name, cause.what());
}

std::optional<std::vector<core::EngineParts::Accelerator>> Accelerators::open(const ResourceSet& resource_set,
                                                                              int ranks_on_host) {
  std::vector<core::EngineParts::Accelerator> opened;
  for (std::size_t number = 0; number < usable_.size(); ++number) {
    Usable& usable = usable_[number];
    const std::vector<devices::DeviceShare> mine = shares(number, resource_set, ranks_on_host);
    try {
      auto share = mine.begin();
      for (auto& device : usable.backend.open(mine, settings_))
        opened.push_back({std::move(device), nullptr, (share++)->sharing_ranks});
    } catch (const Error&) {
      // The GPU to blame is the only device, or the first that also fails alone.
      for (const devices::DeviceShare& share : std::span{mine}.first(resource_set.gpus[number].size())) {
        try {
          if (mine.size() == 1) throw;
          usable.backend.open({share}, settings_);
        } catch (const Error& cause) {
          leave_out(usable, share.device, cause);
          return std::nullopt;
        }
      }
      throw;
    }
  }
  return opened;
}

}  // namespace orrery::api
