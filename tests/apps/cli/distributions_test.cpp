// --distribution, and the choice with no flag.

#include <fmt/format.h>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

using testing::HasSubstr;

class Distributions : public MpirunTest {
 protected:
  /// Rank 0 has three workers, and rank 1 has one.
  static Launch uneven() {
    return {.ranks = 2,
            .environment = {"ORRERY_CUDA=0", "ORRERY_OPENCL=0"},
            .prelude = "export ORRERY_CPUS=$((3 - 2 * rank))"};
  }
  static double share_of_last_worker(const Json& report, const char* key) {
    double sum = 0;
    for (const Json& worker : report.at("workers")) sum += worker.at(key).get<double>();
    return report.at("workers").back().at(key).get<double>() / sum;
  }
};

TEST_F(Distributions, OnThreeEqualRanksAreSymmetricForCholeskyAndCyclicForGemm) {
  const Launch equal{3, {"ORRERY_CPUS=1", "ORRERY_CUDA=0", "ORRERY_OPENCL=0"}};
  const Json json = report("cholesky --n 96 --tile 2", equal);
  EXPECT_EQ(json.at("distribution"), "symmetric");
  EXPECT_FALSE(json.contains("grid"));
  EXPECT_NEAR(json.at("messages").get<double>(), 1174, 11);
  EXPECT_THAT(run("gemm --n 20 --tile 2", equal).out, HasSubstr(", distribution cyclic, grid 3x1, "));
}

TEST_F(Distributions, OnUnevenRanksAreBalancedWithWorkInProportion) {
  for (const char* command : {"cholesky --n 210 --tile 10", "gemm --n 120 --tile 10"}) {
    const Json json = report(command, uneven());
    EXPECT_EQ(json.at("distribution"), "balanced") << command;
    EXPECT_EQ(json.at("grid"), "2x1");
    EXPECT_NEAR(share_of_last_worker(json, "flops"), 0.25, 0.01) << command;
    EXPECT_NEAR(share_of_last_worker(json, "tasks"), 0.25, 0.03) << command;
  }
}

TEST_F(Distributions, OnUnevenRanksFollowAGridOrAFlag) {
  for (const std::string flag : {"--grid 1x2", "--distribution cyclic"})
    EXPECT_EQ(share_of_last_worker(report("gemm --n 40 --tile 10 " + flag, uneven()), "tasks"), 0.5) << flag;
  const Json json = report("gemm --n 40 --tile 10 --distribution balanced --grid 1x2", uneven());
  EXPECT_EQ(json.at("grid"), "1x2");
  EXPECT_EQ(share_of_last_worker(json, "tasks"), 0.25);
}

TEST_F(Distributions, EachReadsSolvesMultipliesAndWritesAlike) {
  report("cholesky --n 23 --output l");
  report("gemm --a l --b l --transpose-b --output a");
  report("cholesky --input a --rhs l --output x");
  const Launch three{.ranks = 3, .prelude = "export ORRERY_CPUS=$((1 + rank))"};
  for (const std::string name : {"cyclic", "symmetric", "balanced"}) {
    for (const auto& [command, expected] :
         {std::pair{"gemm --a l --b l --transpose-b", "a"}, {"cholesky --input a --rhs l --repeat 2", "x"}}) {
      std::filesystem::remove(folder / "other");
      const Json json =
          report(fmt::format("{} --tile 3 --distribution {} --output other", command, name), three);
      EXPECT_EQ(json.at("distribution"), name);
      EXPECT_TRUE(are_close(read_matrix("other"), read_matrix(expected), 1e-13)) << command << " " << name;
    }
  }
}

}  // namespace
}  // namespace orrery::cli
