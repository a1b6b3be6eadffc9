#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "budget.hpp"
#include "opencl/drivers.hpp"
#include "opencl/opencl.hpp"
#include "opencl/opencl_device.hpp"
#include "opencl/probe.hpp"
#include "support/hash.hpp"

namespace orrery::devices {
namespace {

using opencl::property;

constexpr int default_queues = 4;

/// Calls one of the clGet...IDs functions, for which having none to list is an error.
template <class Id, class Function, class... Arguments>
std::vector<Id> list(Function function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  if (function(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

cl_device_id id_of(const DeviceShare& share) { return static_cast<cl_device_id>(share.device.handle); }

cl_platform_id platform_of(cl_device_id device) {
  return property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
}

std::string name_of(cl_platform_id platform) {
  return opencl::query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  return list<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
}

bool has_extension(cl_device_id device, std::string_view name) {
  return property<std::string>(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

/// The bus address, or else the position in the platform.
std::string location_of(cl_device_id device) {
  if (has_extension(device, "cl_khr_pci_bus_info")) {
    const auto pci = property<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.pci_domain, pci.pci_bus, pci.pci_device,
                       pci.pci_function);
  }
  const auto siblings = devices_of(platform_of(device));
  return fmt::format("device {} of {}", std::ranges::find(siblings, device) - siblings.begin(),
                     name_of(platform_of(device)));
}

std::uint64_t identity_of(cl_device_id device) {
  using Uuid = std::array<char, CL_UUID_SIZE_KHR>;
  const Uuid uuid =
      has_extension(device, "cl_khr_device_uuid") ? property<Uuid>(device, CL_DEVICE_UUID_KHR) : Uuid{};
  return core::Hash{}
      .add(uuid != Uuid{} ? std::string{uuid.data(), uuid.size()} : location_of(device))
      .value();
}

Worker describe(const DeviceShare& share, std::size_t memory_limit) {
  // OpenCL does not tell how much is free. If it is less, the first refusal shrinks the budget.
  const std::size_t budget = memory_budget(property<cl_ulong>(id_of(share), CL_DEVICE_GLOBAL_MEM_SIZE),
                                           share.sharing_ranks, memory_limit);
  const auto largest = property<cl_ulong>(id_of(share), CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return {.kind = DeviceKind::opencl,
          // Performance models go by this name, and a GPU's times under CUDA do not hold here.
          .model = property<std::string>(id_of(share), CL_DEVICE_NAME) + " (OpenCL)",
          .location = location_of(id_of(share)),
          .memory = budget,
          .largest_operand = largest < budget ? largest : 0,
          .double_precision = property<cl_device_fp_config>(id_of(share), CL_DEVICE_DOUBLE_FP_CONFIG) != 0};
}

}  // namespace

std::vector<FoundDevice> find_opencl_devices(const Settings& settings, const Identities& taken) {
  const OpenClSearch search = opencl_search(settings, !taken.empty());
  constexpr cl_uint nvidia = 0x10de;
  if (!opencl::is_worth_loading(search, core::process_environment())) return {};
  std::vector<FoundDevice> found;
  for (cl_platform_id platform : list<cl_platform_id>(clGetPlatformIDs)) {
    if (!opencl::may_offer(name_of(platform), search)) continue;
    for (cl_device_id device : devices_of(platform)) {
      const bool is_cpu = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
      const bool is_wanted =
          is_cpu ? search.cpus
                 : search.nvidia_gpus || property<cl_uint>(device, CL_DEVICE_VENDOR_ID) != nvidia;
      const bool works = property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_TRUE &&
                         property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_TRUE &&
                         property<std::string>(device, CL_DEVICE_VERSION) >= "OpenCL 1.2";
      if (is_wanted && works) found.push_back({identity_of(device), is_cpu, "an OpenCL GPU", 0, device});
    }
  }
  return found;
}

OpenDevices open_opencl_devices(const std::vector<DeviceShare>& shares, const Settings& settings) {
  std::map<cl_platform_id, std::vector<cl_device_id>> members;
  for (const DeviceShare& share : shares) {
    auto& ids = members[platform_of(id_of(share))];
    if (std::ranges::count(ids, id_of(share)) == 0) ids.push_back(id_of(share));
  }
  std::map<cl_platform_id, std::shared_ptr<_cl_context>> contexts;
  for (const auto& [platform, ids] : members) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    contexts[platform] = opencl::create("clCreateContext", clCreateContext, properties.data(), ids.size(),
                                        ids.data(), nullptr, nullptr);
  }

  OpenDevices devices;
  for (const DeviceShare& share : shares) {
    const auto& context = contexts[platform_of(id_of(share))];
    devices.push_back(std::make_unique<opencl::OpenClDevice>(
        context, id_of(share), settings.streams.value_or(default_queues),
        opencl::probe(context.get(), id_of(share),
                      describe(share, settings.device_memory.value_or(SIZE_MAX)))));
  }
  return devices;
}

}  // namespace orrery::devices
