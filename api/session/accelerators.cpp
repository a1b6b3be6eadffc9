#include "accelerators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <numeric>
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

Accelerators::Accelerators(const Settings& settings, const DeviceFinders& find, bool counts_are_limits)
    : counts_are_limits_{counts_are_limits},
      memory_limit_{settings.device_memory.value_or(SIZE_MAX)},
      streams_{settings.streams},
      cuda_{.wanted = settings.cuda} {
  if (settings.cuda != 0) cuda_.visible = find.cuda();
  cuda_.visible.resize(std::min(cuda_.visible.size(), find.most));
  cuda_ordinals_.resize(cuda_.visible.size());
  std::iota(cuda_ordinals_.begin(), cuda_ordinals_.end(), 0);
  if (counts_are_limits && settings.cuda)
    cuda_.wanted = std::min<int>(*settings.cuda, std::ssize(cuda_.visible));
  if (cuda_.wanted > std::ssize(cuda_.visible)) {
    throw SettingError{
        fmt::format("ORRERY_CUDA={} is not allowed: use at most {}, the number of CUDA devices here",
                    *settings.cuda, cuda_.visible.size())};
  }
  if (settings.opencl != 0) find_opencl(settings, find, counts_are_limits);
  if (!find.only_cuda.empty()) keep_listed_cuda(find.only_cuda);
}

void Accelerators::keep_listed_cuda(const std::vector<unsigned>& positions) {
  cuda_.visible = listed(cuda_.visible, positions, "CUDA");
  cuda_ordinals_ = listed(cuda_ordinals_, positions, "CUDA");
  cuda_.wanted = std::min<int>(cuda_.wanted.value_or(INT_MAX), std::ssize(cuda_.visible));
  cuda_.visible.resize(*cuda_.wanted);
  cuda_ordinals_.resize(*cuda_.wanted);
}

void Accelerators::find_opencl(const Settings& settings, const DeviceFinders& find, bool counts_are_limits) {
  // NVIDIA's GPUs are CUDA's wherever it works. Whoever turns it off wants none of them, unless they also ask
  // for OpenCL devices.
  const devices::OpenClSearch search{
      .cpus = settings.opencl_cpu == 1,
      .nvidia_gpus = settings.cuda == 0 ? settings.opencl.has_value() : cuda_.visible.empty()};
  std::set<std::uint64_t> seen{cuda_.visible.begin(), cuda_.visible.end()};
  for (const devices::FoundOpenClDevice& device : listed(find.opencl(search), find.only_opencl, "OpenCL")) {
    if (opencl_cpus_.size() + opencl_gpus_.size() == find.most) break;
    if (device.is_cpu) {
      opencl_cpus_.push_back(device.id);
    } else if (seen.insert(device.identity).second) {
      opencl_gpus_.push_back(device.id);
      opencl_.visible.push_back(device.identity);
    }
  }
  if (!find.only_opencl.empty()) opencl_.wanted = std::ssize(opencl_gpus_);
  if (!settings.opencl) return;

  const auto gpus = static_cast<int>(opencl_gpus_.size());
  const int usable = gpus + static_cast<int>(opencl_cpus_.size());
  if (*settings.opencl > usable && !counts_are_limits) {
    throw SettingError{fmt::format(
        "ORRERY_OPENCL={} is not allowed: use at most {}, the number of usable OpenCL devices here{}{}",
        *settings.opencl, usable, search.cpus ? "" : "; CPU devices count only with ORRERY_OPENCL_CPU=1",
        cuda_.visible.empty() ? "" : "; CUDA's GPUs count only with ORRERY_CUDA=0")};
  }
  opencl_.wanted = std::min(*settings.opencl, gpus);
  opencl_cpus_.resize(std::min(*settings.opencl, usable) - *opencl_.wanted);
}

std::vector<devices::OpenClShare> Accelerators::opencl_shares(const ResourceSet& resource_set,
                                                              int ranks_on_host) const {
  std::vector<devices::OpenClShare> shares;
  shares.reserve(resource_set.opencl.size() + opencl_cpus_.size());
  for (const auto [ordinal, sharing_ranks] : resource_set.opencl)
    shares.push_back({opencl_gpus_[ordinal], sharing_ranks});
  // Each CPU device claims the same host memory as its own.
  const int claims = ranks_on_host * static_cast<int>(opencl_cpus_.size());
  for (_cl_device_id* cpu : opencl_cpus_) shares.push_back({cpu, claims});
  return shares;
}

void Accelerators::leave_out(GpuView& view, int position, std::string_view name, const Error& cause) {
  view.visible.erase(view.visible.begin() + position);
  if (view.wanted > std::ssize(view.visible)) {
    if (!counts_are_limits_) {
      throw SettingError{fmt::format("{}={} cannot be met, since {} is not usable: {}",
                                     &view == &cuda_ ? "ORRERY_CUDA" : "ORRERY_OPENCL", *view.wanted, name,
                                     cause.what())};
    }
    view.wanted = std::ssize(view.visible);
  }
  warning_ += fmt::format("{}going on without {}: {}", warning_.empty() ? "" : "; ", name, cause.what());
}

bool Accelerators::leave_out_broken_opencl_gpu(const ResourceSet& resource_set) {
  for (const auto [position, sharing_ranks] : resource_set.opencl) {
    try {
      devices::open_opencl_devices({{opencl_gpus_[position], sharing_ranks}}, memory_limit_, streams_);
    } catch (const Error& error) {
      opencl_gpus_.erase(opencl_gpus_.begin() + position);
      leave_out(opencl_, position, "an OpenCL GPU", error);
      return true;
    }
  }
  return false;
}

std::optional<std::vector<core::EngineParts::Accelerator>> Accelerators::open(const ResourceSet& resource_set,
                                                                              int ranks_on_host) {
  std::vector<core::EngineParts::Accelerator> opened;
  opened.reserve(resource_set.cuda.size());
  for (const auto [position, sharing_ranks] : resource_set.cuda) {
    const int ordinal = cuda_ordinals_[position];
    try {
      opened.push_back({devices::open_cuda_device(ordinal, sharing_ranks, memory_limit_, streams_), nullptr,
                        sharing_ranks});
    } catch (const Error& error) {
      cuda_ordinals_.erase(cuda_ordinals_.begin() + position);
      leave_out(cuda_, position, fmt::format("CUDA device {}", ordinal), error);
      return std::nullopt;
    }
  }
  const auto shares = opencl_shares(resource_set, ranks_on_host);
  try {
    auto share = shares.begin();
    for (auto& device : devices::open_opencl_devices(shares, memory_limit_, streams_))
      opened.push_back({std::move(device), nullptr, (share++)->sharing_ranks});
  } catch (const Error&) {
    if (!leave_out_broken_opencl_gpu(resource_set)) throw;
    return std::nullopt;
  }
  return opened;
}

}  // namespace orrery::api
