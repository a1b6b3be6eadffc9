#include "init/hardware_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "cpu/topology.hpp"

namespace orrery::starpu {
namespace {

using Positions = std::vector<unsigned>;

/// Reads numbers and ranges, such as "0 2,4-6". A range with no end stops before `count()`.
Positions list_in(const char* variable, unsigned (*count)()) {
  const char* value = starpu_getenv(variable);
  std::string text = value != nullptr ? value : "";
  std::ranges::replace(text, ',', ' ');
  const auto refuse = [&] {
    throw SettingError{fmt::format("{}={:?} is not a list of numbers such as \"0 2 4-6\"", variable, value)};
  };
  const auto number = [&](std::string_view digits) {
    unsigned parsed = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), parsed);
    if (error != std::errc{} || end != digits.end()) refuse();
    return parsed;
  };

  Positions positions;
  std::istringstream words{text};
  for (std::string word; words >> word;) {
    const std::size_t dash = word.find('-');
    const unsigned first = number(word.substr(0, dash));
    unsigned last = first;
    if (dash != std::string::npos) {
      const bool is_open = dash + 1 == word.size() && count != nullptr;
      last = is_open ? std::max(first, count() - 1) : number(word.substr(dash + 1));
    }
    if (last < first) refuse();
    for (std::uint64_t next = first; next <= last && positions.size() < STARPU_NMAXWORKERS; ++next)
      positions.push_back(static_cast<unsigned>(next));
  }
  return positions;
}

/// With no count given, the devices are those of the whole array, where unused entries repeat device 0.
Positions listed_devices(const unsigned* array, int count, int most) {
  return {array, array + (count >= 0 ? std::min(count, most) : most)};
}

}  // namespace

void list_hardware(const starpu_conf& conf, api::Platform& platform) {
  platform.listed_cores = conf.use_explicit_workers_bindid != 0
                              ? Positions{std::begin(conf.workers_bindid), std::end(conf.workers_bindid)}
                              : list_in("STARPU_WORKERS_CPUID", []() -> unsigned {
                                  return devices::Topology{}.by_hardware_thread().cores().size();
                                });
  platform.counts_hardware_threads = !platform.listed_cores.empty();
  if (platform.listed_cores.empty())
    platform.listed_cores =
        list_in("STARPU_WORKERS_COREID", []() -> unsigned { return devices::Topology{}.cores().size(); });
  platform.devices.listed[DeviceKind::cuda] =
      conf.use_explicit_workers_cuda_gpuid != 0
          ? listed_devices(conf.workers_cuda_gpuid, conf.ncuda, STARPU_MAXCUDADEVS)
          : list_in("STARPU_WORKERS_CUDAID", nullptr);
  platform.devices.listed[DeviceKind::opencl] =
      conf.use_explicit_workers_opencl_gpuid != 0
          ? listed_devices(conf.workers_opencl_gpuid, conf.nopencl, STARPU_MAXOPENCLDEVS)
          : list_in("STARPU_WORKERS_OPENCLID", nullptr);
}

}  // namespace orrery::starpu
