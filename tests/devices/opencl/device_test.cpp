#include <numeric>
#include <thread>
#include <vector>

#include "devices/opencl/fixture.hpp"
#include "opencl/opencl.hpp"
#include "progress/thread_driver.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::devices {
namespace {

using Bytes = std::vector<unsigned char>;

class OpenClDevice : public testing::OpenClTest {
 protected:
  /// Where there is one GPU, it is opened twice.
  static std::vector<std::unique_ptr<core::Device>> open(int count, std::size_t limit = SIZE_MAX) {
    const auto found = find_opencl_devices({.opencl_cpu = on_gpu() ? 0 : 1}, {});
    std::vector<DeviceShare> shares;
    for (int device = 0; device < count; ++device) shares.push_back({found[device % found.size()]});
    return open_opencl_devices(shares, {.device_memory = limit});
  }

  static void finish(core::Device& device, core::Event event) {
    while (!device.happened(event)) std::this_thread::yield();
    if (const auto fault = device.fault(event)) std::rethrow_exception(fault);
  }
  static void put(core::Device& device, std::byte* block, const Bytes& bytes) {
    finish(device, device.upload(block, std::as_bytes(std::span{bytes}).data(), bytes.size()));
  }
  static Bytes get(core::Device& device, const std::byte* block, std::size_t size) {
    Bytes bytes(size);
    finish(device, device.download(std::as_writable_bytes(std::span{bytes}).data(), block, size));
    return bytes;
  }
};

TEST_F(OpenClDevice, AddressesInsideABlockCanBeCopiedToAndFrom) {
  const auto device = std::move(open(1).front());
  std::byte* block = device->allocate(6);
  put(*device, block, {1, 2, 3, 4, 5, 6});
  put(*device, block + 2, {8, 9});
  EXPECT_EQ(get(*device, block + 1, 5), (Bytes{2, 8, 9, 5, 6}));
  EXPECT_THROW(get(*device, block + 4, 3), Error);
  device->free(block);
  EXPECT_THROW(get(*device, block, 1), Error);
}

TEST_F(OpenClDevice, ABlockThatCannotFitIsRefusedAtOnce) {
  const auto device = std::move(open(1).front());
  EXPECT_EQ(device->allocate(std::size_t{1} << 42), nullptr);
  EXPECT_NE(device->allocate(1), nullptr);
}

TEST_F(OpenClDevice, DevicesOfOnePlatformCopyDirectly) {
  const auto pair = open(2);
  core::Device& first = *pair[0];
  core::Device& second = *pair[1];
  ASSERT_TRUE(first.reaches(second) && second.reaches(first));

  Bytes sent(100'000);
  std::iota(sent.begin(), sent.end(), 0);
  std::byte* here = first.allocate(sent.size());
  std::byte* there = second.allocate(sent.size());
  put(first, here, sent);
  finish(second, second.copy_from(there, first, here, sent.size()));
  EXPECT_EQ(get(second, there, sent.size()), sent);

  put(second, there + 10, {77, 78});
  finish(first, first.copy_from(here + 1, second, there + 10, 3));
  EXPECT_EQ(get(first, here, 5), (Bytes{0, 77, 78, 12, 4}));
}

TEST_F(OpenClDevice, ItReachesNoDeviceOfAnotherContextOrKind) {
  const auto device = std::move(open(1).front());
  EXPECT_FALSE(device->reaches(*open(1).front()));
  EXPECT_FALSE(device->reaches(SimulatedDevice{{}, std::make_shared<core::ThreadDriver>()}));
}

TEST_F(OpenClDevice, ItKeepsToTheMemoryLimitAndHasMeasuredRates) {
  const core::Hardware hardware = open(1, 4 << 20).front()->hardware();
  EXPECT_EQ(hardware.worker.kind, DeviceKind::opencl);
  EXPECT_EQ(hardware.worker.memory, 4 << 20);
  EXPECT_EQ(hardware.worker.largest_operand, 0);
  const core::Hardware unmeasured;
  EXPECT_GT(hardware.flops_per_second, unmeasured.flops_per_second);
  EXPECT_GT(hardware.memory_bytes_per_second, unmeasured.memory_bytes_per_second);
  EXPECT_GT(hardware.link_bytes_per_second, unmeasured.link_bytes_per_second);
}

}  // namespace
}  // namespace orrery::devices
