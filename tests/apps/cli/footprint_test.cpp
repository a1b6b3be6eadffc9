#include "footprint.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "support/world.hpp"

namespace orrery::cli {
namespace {

void expect_what_is_owned(Runtime& runtime, const Stored& stored, std::int64_t tile, BlockCyclic grid) {
  const TiledMatrix<double> A{runtime, stored.size, {tile, tile}, grid};
  Footprint owned;
  for (const auto [i, j] : A.owned_tiles(stored.which)) {
    owned.tiles += stored.count;
    owned.entries += static_cast<double>(stored.count * A(i, j).shape().rows * A(i, j).shape().cols);
  }
  const Footprint predicted = footprint(stored, tile, grid, runtime.rank());
  EXPECT_EQ(predicted.tiles, owned.tiles);
  EXPECT_EQ(predicted.entries, owned.entries);
}

TEST(Footprint, IsWhatEachRankOwns) {
  testing::run_world({.ranks = 6, .cpus = 1}, [](Runtime& runtime) {
    for (const BlockCyclic grid : {BlockCyclic{3, 2}, BlockCyclic{1, 6}}) {
      for (const std::int64_t tile : {1, 4, 23, 100}) {
        expect_what_is_owned(runtime, {{23, 8}}, tile, grid);
        expect_what_is_owned(runtime, {{23, 23}, Tiles::lower, 2}, tile, grid);
      }
    }
  });
}

TEST(Footprint, OfTheLargestSizeDoesNotOverflow) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  EXPECT_DOUBLE_EQ(footprint({{most, most}, Tiles::lower}, 1, {}, 0).entries, 0x1p125);
  EXPECT_DOUBLE_EQ(footprint({{most, most}}, most - 1, {}, 0).entries, 0x1p126);
}

}  // namespace
}  // namespace orrery::cli
