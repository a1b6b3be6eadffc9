// Every policy, through the command.

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

class EachPolicy : public MpirunTest, public testing::WithParamInterface<std::string> {};

TEST_P(EachPolicy, GivesTheRightCholeskyOnThreeRanks) {
  // Entry (i, j) of the product of a triangle of ones and its transpose is min(i, j) + 1.
  constexpr int n = 50;
  Rows product(n, std::vector<double>(n));
  Rows factor = product;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      product[i][j] = std::min(i, j) + 1;
      factor[i][j] = j <= i ? 1 : 0;
    }
  }
  write_matrix("a", product);
  const Json json = report("cholesky --input a --tile 6 --repeat 2 --output l",
                           {3, {"ORRERY_CPUS=2", "ORRERY_POLICY=" + GetParam()}});
  EXPECT_EQ(json.at("policy"), GetParam());
  EXPECT_TRUE(are_close(read_matrix("l"), factor, 1e-12));
}

INSTANTIATE_TEST_SUITE_P(Command, EachPolicy,
                         testing::Values("eager", "prio", "random", "ws", "lws", "dm", "dmda", "dmdar",
                                         "dmdas", "heteroprio", "peager", "pheft"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace orrery::cli
