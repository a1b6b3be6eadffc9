// Interleavings of two pipelines within one step, which the event loop never produces.

#include <gmock/gmock.h>

#include <future>

#include "memory/residency.hpp"
#include "progress/thread_driver.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::core {
namespace {

struct TwoLinkedDevices : ::testing::Test {
  static constexpr DeviceId first{0};
  static constexpr DeviceId second{1};

  /// The datum is dirty on the second device, and a reader on the first has copied it from there.
  void SetUp() override {
    datum.bytes = 100;
    datum.copies.replicas.resize(2);
    for (auto [node, mode] : {std::pair{&writer, Mode::write}, std::pair{&reader, Mode::read}}) {
      node->operands.reset(1);
      node->operands[0] = {&datum, mode};
    }
    ASSERT_EQ(memories.devices[second].reserve(writer), DeviceStager::Room::reserved);
    ASSERT_TRUE(memories.devices[second].begin(writer));
    memories.devices[second].finish(writer);

    std::vector<DeviceStager::Upload> uploads;
    ASSERT_EQ(memories.devices[first].reserve(reader), DeviceStager::Room::reserved);
    ASSERT_TRUE(memories.devices[first].gather(reader, uploads));
    memories.devices[first].finish_upload(uploads.at(0));
    ASSERT_TRUE(memories.devices[first].begin(reader));
  }

  std::shared_ptr<Clock> clock = std::make_shared<ThreadDriver>();
  devices::SimulatedDevice one{{.fabric = 1}, clock};
  devices::SimulatedDevice other{{.fabric = 1}, clock};
  Datum datum;
  Memories memories{{&one, &other}, std::nullopt, {.device = [](DeviceId) {}}};
  Node writer;
  Node reader;
  std::vector<DeviceStager::Upload> begun;
};

TEST_F(TwoLinkedDevices, AWriterBehindTheReaderMakesANewVersion) {
  ASSERT_TRUE(memories.devices[first].try_begin(writer, begun));
  EXPECT_EQ(datum.copies.version, 2);
  EXPECT_EQ(datum.copies.replicas[first].pins, 2);
  EXPECT_EQ(datum.copies.replicas[second].block, nullptr);
}

TEST_F(TwoLinkedDevices, AnEvictionThatBeginsMeanwhileHoldsTheWriterBack) {
  ASSERT_EQ(Residency{memories}.give_up_copy(datum, second), Residency::Eviction::later);
  EXPECT_FALSE(memories.devices[first].try_begin(writer, begun));
  EXPECT_EQ(datum.copies.version, 1);
  EXPECT_EQ(datum.copies.replicas[first].pins, 1);
  EXPECT_EQ(datum.copies.replicas[first].writers, 0);
}

/// It asks another thread about the data while it allocates.
class InquiringDevice final : public devices::SimulatedDevice {
 public:
  using SimulatedDevice::SimulatedDevice;
  std::byte* allocate(std::size_t bytes) override {
    answer = std::async(std::launch::async, inquire);
    was_answered = answer.wait_for(std::chrono::seconds{30}) == std::future_status::ready;
    return SimulatedDevice::allocate(bytes);
  }

  std::function<void()> inquire;
  std::future<void> answer;
  bool was_answered = false;
};

TEST(MemorySpace, AllocatesWithoutTheDirectorysLock) {
  InquiringDevice device{{}, std::make_shared<ThreadDriver>()};
  Datum datum;
  datum.bytes = 100;
  datum.copies.replicas.resize(1);
  Memories memories{{&device}, std::nullopt, {}};
  device.inquire = [&] { Residency{memories}.presence(datum, DeviceId{0}); };
  Node writer;
  writer.operands.reset(1);
  writer.operands[0] = {&datum, Mode::write};
  EXPECT_EQ(memories.devices[0].reserve(writer), DeviceStager::Room::reserved);
  EXPECT_TRUE(device.was_answered);
  memories.directory.devices()[0].free(datum);
}

}  // namespace
}  // namespace orrery::core
