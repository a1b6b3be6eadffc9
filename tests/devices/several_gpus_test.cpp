// A host with three GPUs. The functions here take the place of the CUDA runtime's, as far as a runtime that
// runs no kernel calls them.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <string>
#include <vector>

#include <orrery/orrery.hpp>

namespace {

enum class Health { good, busy, full, lost };

struct Gpu {
  Health health = Health::good;
  std::atomic<bool> has_context = false;
};

std::array<Gpu, 3> gpus;
thread_local int current_gpu = 0;

cudaError_t make_context() {
  Gpu& gpu = gpus[current_gpu];
  if (gpu.health == Health::busy) return cudaErrorDevicesUnavailable;
  if (gpu.health == Health::lost) return cudaErrorUnknown;
  gpu.has_context = true;
  return cudaSuccess;
}

cudaError_t allocate(void** block, std::size_t bytes) {
  const cudaError_t result = make_context();
  if (result == cudaSuccess) *block = std::calloc(bytes, 1);
  return result;
}

cudaError_t release(void* block) {
  std::free(block);
  return make_context();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetDeviceCount(int* count) {
  *count = gpus.size();
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = current_gpu;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int ordinal) {
  current_gpu = ordinal;
  return make_context();
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  *properties = {};
  properties->uuid.bytes[0] = static_cast<char>('a' + ordinal);
  properties->multiProcessorCount = properties->memoryBusWidth = 8;
  return gpus[ordinal].health == Health::lost ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*name*/, int /*ordinal*/) {
  *value = 2;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* unused, std::size_t* total) {
  *unused = *total = std::size_t{4} << 30;
  return make_context();
}

cudaError_t cudaMalloc(void** block, std::size_t bytes) {
  return gpus[current_gpu].health == Health::full ? cudaErrorMemoryAllocation : allocate(block, bytes);
}

cudaError_t cudaHostAlloc(void** block, std::size_t bytes, unsigned /*flags*/) {
  return allocate(block, bytes);
}
cudaError_t cudaFree(void* block) { return release(block); }
cudaError_t cudaFreeHost(void* block) { return release(block); }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an error"; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* /*stream*/, unsigned /*flags*/) { return make_context(); }
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return make_context(); }
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return make_context(); }

cudaError_t cudaMemcpyAsync(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/,
                            cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/) {
  return make_context();
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int /*one*/, int /*other*/) {
  *can = 0;
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct SeveralGpus : ::testing::Test {
  void SetUp() override {
    current_gpu = 0;
    for (Gpu& gpu : gpus) {
      gpu.health = Health::good;
      gpu.has_context = false;
    }
  }

  static std::vector<std::string> gpus_in_use(std::optional<int> wanted = std::nullopt) {
    const Runtime rt{{.cpus = 1, .cuda = wanted, .opencl = 0}};
    std::vector<std::string> locations;
    for (const Worker& worker : rt.machine().workers) {
      if (worker.kind == DeviceKind::cuda) locations.emplace_back(worker.location);
    }
    return locations;
  }
};

TEST_F(SeveralGpus, LeaveTheCallersDeviceAlone) {
  for (const int own : {0, 1, 2}) {
    current_gpu = own;
    {
      const Runtime rt{{.cpus = 1, .opencl = 0}};
      EXPECT_EQ(rt.machine().workers.size(), 4);
      EXPECT_EQ(current_gpu, own);
    }
    EXPECT_EQ(current_gpu, own);
  }
}

TEST_F(SeveralGpus, ThatAreNotUsedGetNoContext) {
  EXPECT_THAT(gpus_in_use(1), ElementsAre(StartsWith("device 0")));
  EXPECT_FALSE(gpus[1].has_context || gpus[2].has_context);
}

TEST_F(SeveralGpus, OneThatIsUnusableIsLeftOutWithAWarning) {
  for (const Health health : {Health::busy, Health::full, Health::lost}) {
    gpus[1].health = health;
    ::testing::internal::CaptureStderr();
    EXPECT_THAT(gpus_in_use(), ElementsAre(StartsWith("device 0"), StartsWith("device 2")));
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("going on without CUDA device 1: cuda"));
  }
}

TEST_F(SeveralGpus, ACountIsMetFromThoseThatWork) {
  gpus[0].health = Health::busy;
  EXPECT_THAT(gpus_in_use(1), ElementsAre(StartsWith("device 1")));
  EXPECT_EQ(current_gpu, 0);
  EXPECT_THAT([] { gpus_in_use(3); }, ::testing::ThrowsMessage<SettingError>(
                                          HasSubstr("ORRERY_CUDA=3 cannot be met, since CUDA device 0")));
}

}  // namespace
}  // namespace orrery
