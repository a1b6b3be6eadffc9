#include "speeds.hpp"

#include <gmock/gmock.h>

namespace orrery::linalg {
namespace {

using testing::ElementsAre;

Equipment rank_with(int cores, int gpus = 0, const char* core_model = "core") {
  std::vector<Worker> workers(cores, {.model = core_model});
  workers.resize(cores + gpus, {.kind = DeviceKind::cuda, .model = "gpu"});
  return equipment_of(workers);
}

TEST(RankSpeeds, OfLikeRanksAreEqualHoweverNoisy) {
  EXPECT_THAT(without_noise({40, 4, 60}, std::vector(3, rank_with(4))), ElementsAre(40, 40, 40));
}

TEST(RankSpeeds, OfOneHardwareAreInProportionToItsWorkers) {
  EXPECT_THAT(without_noise({120, 20}, {rank_with(12), rank_with(4)}), ElementsAre(120, 40));
  EXPECT_THAT(without_noise({100, 150}, {rank_with(3, 1), rank_with(6, 2)}), ElementsAre(100, 200));
}

TEST(RankSpeeds, OfOtherHardwareOrOfARankThatCannotRunAreKept) {
  const std::vector ranks{rank_with(2), rank_with(2, 1), rank_with(2, 0, "slow core"), rank_with(2)};
  EXPECT_THAT(without_noise({20, 300, 6, 0}, ranks), ElementsAre(20, 300, 6, 0));
}

}  // namespace
}  // namespace orrery::linalg
