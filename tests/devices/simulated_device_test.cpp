#include "simulated/simulated_device.hpp"

#include <gtest/gtest.h>

#include <array>

#include "node/node.hpp"

namespace orrery::devices {
namespace {

struct ManualClock final : core::Clock {
  double now() const override { return time; }
  void set_alarm(double /*time*/) override {}
  double time = 0;
};

/// Uploads 7, adds 1 in a kernel, and returns what is on the device in the end.
int upload_and_increment(std::uint64_t seed, bool declares_the_upload) {
  static constexpr detail::Kernel increment{.run = [](const detail::KernelCall& call) {
    ++*reinterpret_cast<unsigned char*>(call.operands[0].packed);
  }};
  const auto clock = std::make_shared<ManualClock>();
  SimulatedDevice device{{.jitter = 4, .seed = seed}, clock};
  core::Node task;
  task.kernel = &increment;
  task.operands.reset(1);

  std::byte value{7};
  std::byte* block = device.allocate(1);
  const std::array uploaded{device.upload(block, &value, 1)};
  const auto launch =
      device.launch(core::first_compute_stream, std::span{uploaded}.first(declares_the_upload ? 1 : 0),
                    std::array<const core::Node*, 1>{&task}, device.hardware().worker,
                    std::array{detail::Binding{nullptr, block}});
  EXPECT_FALSE(device.happened(launch.event));
  clock->time = 1;
  const core::Event downloaded = device.download(&value, block, 1);
  clock->time = 2;
  EXPECT_TRUE(device.happened(downloaded));
  return static_cast<int>(value);
}

TEST(SimulatedDevice, HonoursDeclaredEventsAndNoOthers) {
  int wrong = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    EXPECT_EQ(upload_and_increment(seed, true), 8);
    wrong += upload_and_increment(seed, false) != 8 ? 1 : 0;
  }
  EXPECT_GT(wrong, 5);
  EXPECT_LT(wrong, 35);
}

}  // namespace
}  // namespace orrery::devices
