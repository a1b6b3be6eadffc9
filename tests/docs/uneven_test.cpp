#include "docs/fixture.hpp"

namespace orrery::testing {
namespace {

#include "uneven/recursion.inc"

using ListingsOnRanks = Listings;

TEST_F(ListingsOnRanks, StealingRebalancingAndRecursion) {
  Runtime rt{mpi::world()};
  static constexpr auto solve = [](int piece) { return piece / 2.0; };
#include "uneven/stealing.inc"
  EXPECT_EQ(rt.get(results[63]), 31.5);

  const auto advance = [](auto part) { std::fill_n(part.data, part.rows * part.cols, 2.0); };
#include "uneven/rebalance.inc"
  rt.broadcast(grid);
  EXPECT_EQ((*rt.read(grid))(63, 63), 2);

  const auto number = rt.create<Scalar<long>>({}, {.owner = rt.ranks() - 1});
  fibonacci(rt, 12, number);
  EXPECT_EQ(rt.get(number), 144);
}

}  // namespace
}  // namespace orrery::testing
