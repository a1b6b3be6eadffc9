#include <gmock/gmock.h>

#include <array>

#include "memory/replica_directory.hpp"
#include "progress/thread_driver.hpp"
#include "simulated/simulated_device.hpp"

namespace orrery::core {
namespace {

using ::testing::ElementsAre;

struct EvictionTest : ::testing::Test {
  EvictionTest() {
    for (Datum* datum : {&a, &b, &c}) {
      datum->bytes = 100;
      datum->copies.replicas.resize(1);
      memory.add(*datum, space.pool().allocate(datum->bytes));
      memory.touch(*datum);
    }
  }
  ~EvictionTest() override {
    for (Datum* datum : {&a, &b, &c}) memory.free(*datum);
  }

  devices::SimulatedDevice device{{}, std::make_shared<ThreadDriver>()};
  MemorySpace space{device, [] {}};
  DeviceReplicas memory{space, DeviceId{0}};
  Datum a;
  Datum b;
  Datum c;
};

TEST_F(EvictionTest, TakesTheLeastRecentlyUsedAndNoMoreThanNeeded) {
  memory.touch(a);
  EXPECT_THAT(memory.choose_victims(101), ElementsAre(&b, &c));
}

TEST_F(EvictionTest, TakesCleanBeforeDirty) {
  memory.replica(a).version = ++a.copies.version;
  EXPECT_THAT(memory.choose_victims(300), ElementsAre(&b, &c, &a));
}

TEST_F(EvictionTest, TakesTheFarthestNextUseFirst) {
  a.copies.coming_uses = {5, 90};
  b.copies.coming_uses = {7};
  EXPECT_THAT(memory.choose_victims(300), ElementsAre(&c, &b, &a));
}

TEST_F(EvictionTest, NeverTakesWhatIsPinned) {
  memory.replica(a).pins = 1;
  EXPECT_THAT(memory.choose_victims(300), ElementsAre(&b, &c));
}

}  // namespace
}  // namespace orrery::core
