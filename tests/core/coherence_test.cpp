// Interleavings of two pipelines within one step, which the event loop never produces.

#include <gmock/gmock.h>

#include "memory/coherence.hpp"
#include "progress/thread_driver.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::core {
namespace {

struct TwoLinkedDevices : ::testing::Test {
  static constexpr std::size_t first = 0;
  static constexpr std::size_t second = 1;

  /// The datum is dirty on the second device, and a reader on the first has copied it from there.
  void SetUp() override {
    datum.bytes = 100;
    datum.copies.replicas.resize(2);
    for (auto [node, mode] : {std::pair{&writer, Mode::write}, std::pair{&reader, Mode::read}}) {
      node->operands.reset(1);
      node->operands[0] = {&datum, mode};
    }
    ASSERT_EQ(coherence.reserve(writer, second), Coherence::Room::reserved);
    ASSERT_TRUE(coherence.begin(writer, second));
    coherence.finish(writer, second);

    std::vector<Coherence::Upload> uploads;
    ASSERT_EQ(coherence.reserve(reader, first), Coherence::Room::reserved);
    ASSERT_TRUE(coherence.gather(reader, first, uploads));
    coherence.finish_upload(uploads.at(0));
    ASSERT_TRUE(coherence.begin(reader, first));
  }

  std::shared_ptr<Clock> clock = std::make_shared<ThreadDriver>();
  devices::SimulatedDevice one{{.fabric = 1}, clock};
  devices::SimulatedDevice other{{.fabric = 1}, clock};
  Datum datum;
  Coherence coherence{{&one, &other}, std::nullopt, {.device = [](std::size_t) {}}};
  Node writer;
  Node reader;
};

TEST_F(TwoLinkedDevices, AWriterBehindTheReaderMakesANewVersion) {
  ASSERT_TRUE(coherence.try_begin(writer, first));
  EXPECT_EQ(datum.copies.version, 2);
  EXPECT_EQ(datum.copies.replicas[first].pins, 2);
  EXPECT_EQ(datum.copies.replicas[second].block, nullptr);
}

TEST_F(TwoLinkedDevices, AnEvictionThatBeginsMeanwhileHoldsTheWriterBack) {
  ASSERT_TRUE(coherence.could_begin(writer, first));
  ASSERT_EQ(coherence.give_up_copy(datum, second), Coherence::Eviction::later);
  EXPECT_FALSE(coherence.try_begin(writer, first));
  EXPECT_EQ(datum.copies.version, 1);
  EXPECT_EQ(datum.copies.replicas[first].pins, 1);
  EXPECT_EQ(datum.copies.replicas[first].writers, 0);
}

}  // namespace
}  // namespace orrery::core
