#include <dlfcn.h>
#include <fmt/format.h>

#include "budget.hpp"
#include "cuda/cuda.hpp"
#include "cuda/cuda_device.hpp"
#include "support/hash.hpp"
#include "support/messages.hpp"

namespace orrery::devices {
namespace {

constexpr int default_streams = 8;

double attribute(cudaDeviceAttr name, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, ordinal), "cudaDeviceGetAttribute");
  return value;
}

std::unique_ptr<core::Device> open_current_device(const DeviceShare& share, const Settings& settings) {
  const int ordinal = share.device.ordinal;
  check(cudaSetDevice(ordinal), "cudaSetDevice");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");

  constexpr double flops_per_cycle = 2 * 128;  // Of one multiprocessor, in single precision.
  const double cycles_per_second = 1e3 * attribute(cudaDevAttrClockRate, ordinal);
  return std::make_unique<CudaDevice>(
      ordinal, settings.streams.value_or(default_streams),
      core::Hardware{
          .worker = {.kind = DeviceKind::cuda,
                     .model = properties.name,
                     .location =
                         fmt::format("device {} at {:04x}:{:02x}:{:02x}", ordinal, properties.pciDomainID,
                                     properties.pciBusID, properties.pciDeviceID),
                     .memory = memory_budget(free_bytes, share.sharing_ranks,
                                             settings.device_memory.value_or(SIZE_MAX))},
          .flops_per_second = properties.multiProcessorCount * flops_per_cycle * cycles_per_second /
                              attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal),
          .memory_bytes_per_second =
              2e3 * attribute(cudaDevAttrMemoryClockRate, ordinal) * properties.memoryBusWidth / 8,
          .bus_address = fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID,
                                     properties.pciDeviceID)});
}

}  // namespace

std::vector<FoundDevice> find_cuda_devices(const Settings& /*settings*/, const Identities& /*taken*/) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) return {};  // The host has no driver.
  int count = 0;
  cudaError_t result = cudaSuccess;
  try {
    result = cudaGetDeviceCount(&count);
  } catch (const Error& error) {
    core::warn(fmt::format("CUDA is not usable here: {}", error.what()));
  }
  if (result != cudaSuccess) {
    cudaGetLastError();
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver != 0 && result != cudaErrorNoDevice && result != cudaErrorStubLibrary) {
      core::warn(fmt::format("CUDA is not usable here: {}", cudaGetErrorString(result)));
    }
    return {};
  }
  std::vector<FoundDevice> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    // One that is too broken to give its UUID keeps its place, and fails with the cause when it is opened.
    cudaDeviceProp properties{};
    const bool answers = cudaGetDeviceProperties(&properties, ordinal) == cudaSuccess;
    if (!answers) cudaGetLastError();
    const std::uint64_t hash =
        core::Hash{}.add({properties.uuid.bytes, sizeof properties.uuid.bytes}).value();
    devices.push_back({answers ? hash : ordinal, false, fmt::format("CUDA device {}", ordinal), ordinal});
  }
  return devices;
}

OpenDevices open_cuda_devices(const std::vector<DeviceShare>& shares, const Settings& settings) {
  OpenDevices opened;
  for (const DeviceShare& share : shares)
    with_device(share.device.ordinal, [&] { opened.push_back(open_current_device(share, settings)); });
  return opened;
}

}  // namespace orrery::devices

void* orrery::detail::cuda_symbol(const char* name, int version, const char* function) {
  void* library = dlopen(fmt::format("lib{}.so.{}", name, version).c_str(), RTLD_LAZY);
  void* address = library != nullptr ? dlsym(library, function) : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one message for each thread.
  if (address == nullptr) throw Error{fmt::format("cannot load {}: {}", function, dlerror())};
  return address;
}
