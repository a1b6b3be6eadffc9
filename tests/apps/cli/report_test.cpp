// What the command prints.

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <set>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

double sum_over_workers(const Json& report, const char* key) {
  double sum = 0;
  for (const Json& worker : report.at("workers")) sum += worker.at(key).get<double>();
  return sum;
}

using Reports = RanksTest;

TEST_P(Reports, OfCholeskyDescribeOneRunOfThoseRepeated) {
  const Json json = report("cholesky --n 120 --tile 20 --repeat 3", launch());
  EXPECT_EQ(json.at("command"), "cholesky");
  EXPECT_EQ(json.at("n"), 120);
  EXPECT_EQ(json.at("ranks"), ranks());
  EXPECT_EQ(json.at("tile"), 20);
  EXPECT_GT(json.at("setup_seconds").get<double>(), 0);
  EXPECT_LT(json.at("residual").get<double>(), 1);
  EXPECT_GT(json.at("residual").get<double>(), 0);
  EXPECT_TRUE(json.at("logdet").is_number());
  EXPECT_FALSE(json.contains("norm"));

  constexpr double flops = 120 * 120 * 40;
  EXPECT_NEAR(json.at("gflops").get<double>() * json.at("seconds").get<double>() * 1e9, flops, 1e-3);
  EXPECT_NEAR(sum_over_workers(json, "flops"), flops, 1e-3);
  EXPECT_EQ(sum_over_workers(json, "tasks"), 6 * 7 * 8 / 6);
  std::set<int> working;
  for (const Json& worker : json.at("workers")) {
    EXPECT_THAT(worker.at("kind").get<std::string>(), testing::AnyOf("cpu", "cuda", "opencl"));
    if (worker.at("tasks") > 0) working.insert(worker.at("rank").get<int>());
  }
  EXPECT_EQ(std::ssize(working), ranks());
}

TEST_P(Reports, OfGemmGiveTheNormAndTheChosenTileAndGrid) {
  const Json json = report("gemm --n 300", launch());
  // The entries of both factors are independent, with variance 1/12.
  EXPECT_NEAR(json.at("norm").get<double>() / (300 * std::sqrt(300) / 12), 1, 0.02);
  EXPECT_FALSE(json.contains("logdet"));
  EXPECT_EQ(json.at("grid"), std::to_string(ranks()) + "x1");
  EXPECT_EQ(sum_over_workers(json, "tasks"), std::pow(std::ceil(300 / json.at("tile").get<double>()), 3));
  EXPECT_NEAR(json.at("gflops").get<double>() * json.at("seconds").get<double>(), 0.054, 1e-12);
}

TEST_P(Reports, AsTextGiveTheTimeRateResidualAndEachWorkerOnce) {
  const Outcome outcome =
      run("cholesky --n 50 --tile 10", launch({"ORRERY_CPUS=2", "ORRERY_CUDA=0", "ORRERY_OPENCL=0"}));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::MatchesRegex("cholesky: n = 50, double precision, tile 10[^\n]*\n"
                                                 "time +[0-9.e-]+ s[^\n]*\n"
                                                 "rate +[0-9.]+ GFlop/s\n"
                                                 "residual +[0-9.e-]+ .passed.\n"
                                                 "rcond +[0-9.e-]+\n"
                                                 "logdet +[0-9.]+\n"
                                                 "messages +[0-9]+\n\n"
                                                 "rank +worker +tasks +GFlop\n"
                                                 "( +[0-9] +cpu +[0-9]+ +[0-9.]+\n){" +
                                                 std::to_string(2 * ranks()) + "}"));
}

TEST_P(Reports, OfProgressReachATerminalDuringALongRun) {
  if (GetParam() > 0 && BUILT_WITH_OPEN_MPI == 0)
    GTEST_SKIP() << "only Open MPI shows the way to the terminal";
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) GTEST_SKIP() << "there is no pseudo-terminal";
  ASSERT_EQ(grantpt(terminal) | unlockpt(terminal), 0);
  std::string shown;
  {
    // The run outlasts the test, and the terminal closes if it ends.
    const Process endless = start("cholesky --n 300 --repeat 1000000000", launch(), ptsname(terminal));
    const auto has_progress = [&] {
      return shown.find("% after") != std::string::npos && shown.ends_with(" s");
    };
    for (char letter = 0; !has_progress() && read(terminal, &letter, 1) == 1;) shown += letter;
  }
  close(terminal);
  EXPECT_THAT(shown, ContainsRegex("\r *[0-9]+% after [0-9]+ s"));
}

TEST_P(Reports, OfHelpAndVersionArePrintedOnce) {
  const Outcome version = run("--version", launch());
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out, testing::MatchesRegex("orrery [0-9.]+\n"));
  EXPECT_THAT(run("gemm --help", launch()).out, AllOf(HasSubstr("--transpose-a"), HasSubstr("--grid")));
}

INSTANTIATE_TEST_SUITE_P(Command, Reports, testing::Values(0, 3), RanksTest::name_of);

using Grid = MpirunTest;

TEST_F(Grid, AsGivenDecidesTheMessages) {
  const Json json = report("cholesky --n 96 --tile 2 --grid 2x2", {4});
  EXPECT_EQ(json.at("distribution"), "cyclic");
  EXPECT_EQ(json.at("grid"), "2x2");
  EXPECT_EQ(json.at("messages"), 2256);
}

using StandardOutput = CommandTest;

TEST_F(StandardOutput, ThatIsFullIsAFailure) {
  expect_failure("cholesky --n 5", 3, "cannot write to standard output", {.prelude = "exec >/dev/full"});
}

}  // namespace
}  // namespace orrery::cli
