#include "cpu/topology.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

namespace orrery::devices {
namespace {

TEST(Topology, CountsCoresAndNotHardwareThreads) {
  const Topology topology{"pack:2 core:2 pu:2"};
  EXPECT_EQ(topology.cores(), (Items{0, 2, 4, 6}));
  EXPECT_EQ(topology.describe({2, 6}), "2-3,6-7");
}

TEST(Topology, BindsAThreadToOneCore) {
  const Topology topology;
  const std::uint64_t last = topology.cores().back();
  std::thread{[&] {
    topology.binder({last})();
    cpu_set_t mask;
    ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
    for (const std::uint64_t core : topology.cores()) EXPECT_EQ(CPU_ISSET(core, &mask), core == last);
  }}.join();
}

TEST(Topology, StaysInsideTheProcessMask) {
  const Topology whole;
  if (whole.cores().size() < 2) GTEST_SKIP() << "this needs two cores";
  cpu_set_t before;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  whole.binder({whole.cores().back()})();
  const Topology masked;
  sched_setaffinity(0, sizeof before, &before);
  EXPECT_EQ(masked.cores(), Items{whole.cores().back()});
  EXPECT_EQ(masked.allowed_cores(), whole.allowed_cores());
}

}  // namespace
}  // namespace orrery::devices
