#include "transport/host_rings.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

namespace orrery::mpi {
namespace {

struct ThreeRanksWithRings : ::testing::Test {
  ThreeRanksWithRings() {
    for (int rank = 0; rank < 3; ++rank) addresses.push_back(rings.emplace_back(rank, 3).address());
  }

  std::deque<HostRings> rings;
  std::vector<core::SharedFile::Address> addresses;
};

TEST_F(ThreeRanksWithRings, MessagesOfAnySizeArriveWholeAndInOrderOrAreRefused) {
  for (HostRings& own : rings) ASSERT_TRUE(own.connect(addresses));
  std::mt19937 random{1};
  std::array<std::deque<Bytes>, 3> expected;
  int refusals = 0;
  const auto take_all = [&] {
    while (rings[0].poll([&](int sender, std::span<const std::byte> message) {
      ASSERT_FALSE(expected.at(sender).empty());
      EXPECT_TRUE(std::ranges::equal(message, expected.at(sender).front()));
      expected.at(sender).pop_front();
    })) {
    }
  };
  for (int turn = 0; turn < 3000; ++turn) {
    const int sender = static_cast<int>(random() % 3);
    Bytes message(1 + random() % (turn % 3 == 0 ? 20'000 : 200), static_cast<std::byte>(random()));
    rings[sender].post(0, message) ? expected.at(sender).push_back(std::move(message)) : void(++refusals);
    if (random() % 100 == 0) take_all();
  }
  take_all();
  EXPECT_GT(refusals, 0);
  EXPECT_LT(refusals, 1500);
  for (const auto& waiting : expected) EXPECT_TRUE(waiting.empty());
}

TEST_F(ThreeRanksWithRings, AnAddressThatLeadsElsewhereIsNotOpened) {
  ++addresses[1].token;
  EXPECT_FALSE(rings[0].connect(addresses));
}

}  // namespace
}  // namespace orrery::mpi
