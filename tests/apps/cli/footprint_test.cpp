#include "footprint.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "support/world.hpp"

namespace orrery::cli {
namespace {

void expect_what_is_owned(Runtime& runtime, const Stored& stored, std::int64_t tile,
                          const Distribution& distribution) {
  const TiledMatrix<double> A{runtime, stored.size, {tile, tile}, distribution};
  Footprint owned;
  for (const auto [i, j] : A.owned_tiles(stored.which)) {
    owned.tiles += stored.count;
    owned.entries += static_cast<double>(stored.count * A(i, j).shape().rows * A(i, j).shape().cols);
  }
  const Footprint predicted = footprint(stored, tile, distribution, runtime.rank());
  EXPECT_EQ(predicted.tiles, owned.tiles);
  EXPECT_EQ(predicted.entries, owned.entries);
}

TEST(Footprint, IsWhatEachRankOwns) {
  testing::run_world({.ranks = 6, .cpus = 1}, [](Runtime& runtime) {
    const std::vector<double> speeds{1, 5, 0, 2, 2, 3};
    const std::vector<Distribution> distributions{{3, 2},
                                                  {1, 6},
                                                  Distribution::symmetric(6),
                                                  Distribution::balanced(speeds, {3, 2}),
                                                  Distribution::balanced_for_cholesky(speeds, {2, 3}, 23, 4),
                                                  Distribution::custom({{4, 0, 4}, {1, 1, 4}})};
    for (const Distribution& distribution : distributions) {
      for (const std::int64_t tile : {1, 4, 23, 100}) {
        expect_what_is_owned(runtime, {{23, 8}}, tile, distribution);
        expect_what_is_owned(runtime, {{23, 23}, Tiles::lower, 2}, tile, distribution);
      }
    }
  });
}

TEST(Footprint, OfTheLargestSizeDoesNotOverflow) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  EXPECT_DOUBLE_EQ(footprint({{most, most}, Tiles::lower}, 1, {}, 0).entries, 0x1p125);
  EXPECT_DOUBLE_EQ(footprint({{most, most}}, most - 1, {}, 0).entries, 0x1p126);
  EXPECT_NEAR(footprint({{most, most}}, 1, Distribution::balanced({3, 1}, {2, 1}), 1).entries / 0x1p126, 0.25,
              1e-12);
}

}  // namespace
}  // namespace orrery::cli
