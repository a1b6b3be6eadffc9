#include "sharing.hpp"

#include <gtest/gtest.h>

namespace orrery::devices {
namespace {

using Shares = std::vector<Items>;

TEST(Sharing, SplitsOneMaskIntoContiguousShares) {
  const Items all{0, 1, 2, 3, 4, 5, 6};
  EXPECT_EQ(share_out({all, all, all}), (Shares{{0, 1, 2}, {3, 4}, {5, 6}}));
}

TEST(Sharing, SplitsEachSocketAmongTheRanksBoundToIt) {
  const Items left{0, 1, 2, 3};
  const Items right{4, 5, 6, 7};
  EXPECT_EQ(share_out({left, right, left}), (Shares{{0, 1}, right, {2, 3}}));
}

TEST(Sharing, EvensOutMasksThatPartlyOverlap) {
  EXPECT_EQ(share_out({{0, 1, 2, 3}, {2, 3}}), (Shares{{0, 1}, {2, 3}}));
}

TEST(Sharing, SharesItemsEvenlyWhenRanksOutnumberThem) {
  const Items both{8, 9};
  const Shares shares = share_out({both, both, both, both, {}});
  EXPECT_EQ(shares, (Shares{{8}, {9}, {8}, {9}, {}}));
  EXPECT_EQ(sharers(shares, 9), 2);
}

}  // namespace
}  // namespace orrery::devices
