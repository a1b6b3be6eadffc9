// The environment, and `orrery info`.

#include <fmt/format.h>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

using Settings = RanksTest;

TEST_P(Settings, AreShownByInfoWithTheMachine) {
  const Outcome info = run("info", launch({"ORRERY_CPUS=3", "ORRERY_POLICY=dmdas", "ORRERY_HOME=models"}));
  EXPECT_EQ(info.status, 0) << info.err;
  EXPECT_THAT(info.out, HasSubstr(fmt::format("\nranks {}, hosts 1\nBLAS: OpenBLAS", ranks())));
  EXPECT_EQ(info.out.find("BLAS: "), info.out.rfind("BLAS: "));
  for (int rank = 0; rank < ranks(); ++rank) {
    EXPECT_THAT(
        info.out,
        ContainsRegex(fmt::format(
            "rank {} on [^\n]+: cores [1-9][0-9]*, memory [0-9.]+ GiB\n(  cpu [^\n]+\n){{3}}", rank)));
  }
  for (const std::string setting : {"ORRERY_CPUS=3", "ORRERY_POLICY=dmdas", "ORRERY_HOME=models"})
    EXPECT_THAT(info.out, ContainsRegex(setting + " [^\n]*.environment.\n"));
  EXPECT_THAT(info.out, ContainsRegex("ORRERY_CUDA=[0-9]+ [^\n]*.default.\n"));
}

TEST_P(Settings, DecideTheWorkersThePolicyAndWhereModelsAreKept) {
  const Json json =
      report("cholesky --n 200 --tile 20", launch({"ORRERY_CPUS=3", "ORRERY_CUDA=0", "ORRERY_OPENCL=0",
                                                   "ORRERY_POLICY=dmdas", "ORRERY_HOME=models"}));
  EXPECT_EQ(json.at("workers").size(), 3 * ranks());
  EXPECT_EQ(json.at("policy"), "dmdas");
  EXPECT_FALSE(std::filesystem::is_empty(folder / "models"));
}

TEST_P(Settings, WithABadValueAreErrorsThatSayWhatIsAllowed) {
  expect_failure("info", 2, "ORRERY_CPUS=\"two\" is not allowed: use a whole number from 0",
                 launch({"ORRERY_CPUS=two"}));
  expect_failure("gemm --n 5", 2, "use one of eager, prio", launch({"ORRERY_POLICY=fastest"}));
  expect_failure("gemm --n 5", 2, "ORRERY_CUDA=999 is not allowed: use at most", launch({"ORRERY_CUDA=999"}));
  expect_failure("gemm --n 5", 2, "ORRERY_CPUS=0 is not allowed without a GPU",
                 launch({"ORRERY_CPUS=0", "ORRERY_CUDA=0", "ORRERY_OPENCL=0"}));
}

TEST_P(Settings, WithAnUnknownNameGetOneWarning) {
  const Outcome outcome = run("cholesky --n 5 --json", launch({"ORRERY_CPU=1"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.messages(),
              ElementsAre(AllOf(HasSubstr("unknown setting ORRERY_CPU;"), HasSubstr("ORRERY_CPUS"))));
  EXPECT_TRUE(Json::accept(outcome.out));
}

INSTANTIATE_TEST_SUITE_P(Command, Settings, testing::Values(0, 2), RanksTest::name_of);

using SettingOfOneRank = MpirunTest;

TEST_F(SettingOfOneRank, IsShownApartOrIfBadStopsAll) {
  const auto on_rank_one = [](const std::string& setting) {
    return Launch{.ranks = 2, .prelude = "[ $rank = 0 ] || export " + setting};
  };
  EXPECT_THAT(run("info", on_rank_one("ORRERY_WINDOW=77")).out,
              ContainsRegex("settings on rank 1:.*ORRERY_WINDOW=77"));
  expect_failure("cholesky --n 5", 2, "ORRERY_WINDOW=\"0\" is not allowed", on_rank_one("ORRERY_WINDOW=0"));
}

using Binding = RanksTest;

TEST_P(Binding, ToOneCoreOfAnIdleHostIsPointedOutOnce) {
  const std::string info = run("info").out;
  const std::string key = ": cores ";
  ASSERT_THAT(info, HasSubstr(key));
  if (std::stoi(info.substr(info.find(key) + key.size())) <= ranks()) GTEST_SKIP() << "no core would be idle";
  const Outcome outcome = run("cholesky --n 50 --repeat 2", {.ranks = ranks(), .binding = "core"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.messages(), ElementsAre(AllOf(HasSubstr("one core"), HasSubstr("--bind-to none"))));
}

INSTANTIATE_TEST_SUITE_P(Command, Binding, testing::Values(1, 2), RanksTest::name_of);

}  // namespace
}  // namespace orrery::cli
