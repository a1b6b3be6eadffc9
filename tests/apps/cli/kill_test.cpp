// Runs that are killed at random moments. TEST_SEEDS sets how many.

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <random>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

using Kill = MpirunTest;

/// Kills a rank so long after a folder has appeared that matches the pattern.
std::string kill_after(const char* pattern, double seconds) {
  return fmt::format(R"("$@" & until ls -d {} >/dev/null 2>&1; do sleep 0.01; done; )"
                     "sleep {:.4f}; kill -KILL $!; wait $!; exit",
                     pattern, seconds);
}

TEST_F(Kill, CholeskyResumesOnAnyRanksAndEndsWithTheUndisturbedLogDeterminant) {
  const std::string problem = "cholesky --n 1500 --tile 100";
  const std::string arguments = problem + " --checkpoint saved --checkpoint-every 0.01";
  const double logdet = report(problem)["logdet"];
  const char* wanted = std::getenv("TEST_SEEDS");
  const int kills = wanted != nullptr ? std::stoi(wanted) : 4;

  std::map<int, double> length;  // Of a whole run, by its ranks.
  int killed = 0;
  for (int seed = 1; killed < kills && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    const int ranks = 1 + seed % 4;
    std::filesystem::remove_all(folder / "saved");
    if (!length.contains(ranks)) length[ranks] = report(arguments, {ranks})["seconds"];
    std::filesystem::remove_all(folder / "saved");
    const double moment = std::uniform_real_distribution{0.0, length[ranks]}(random);
    const bool has_saved = seed % 5 != 1;  // Most are killed only once there is something to lose.
    const std::string prelude = kill_after(has_saved ? "saved/checkpoint-*[0-9]" : "saved", moment);
    if (run(arguments, {.ranks = ranks, .prelude = prelude}).status == 0) {
      length[ranks] = moment;  // It had finished.
      continue;
    }
    ++killed;

    const int next_ranks = std::uniform_int_distribution{1, 4}(random);
    const Outcome outcome = run(arguments + " --json", {next_ranks});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.messages(), testing::Each(testing::HasSubstr("resumed after")));
    const Json resumed = Json::parse(outcome.out);
    EXPECT_TRUE(!has_saved || resumed.contains("resumed_after_step"));
    EXPECT_NEAR(resumed["logdet"].get<double>(), logdet, 1e-13 * logdet);
    fmt::print("killed on {} ranks, and resumed on {} after step {}\n", ranks, next_ranks,
               resumed.value("resumed_after_step", 0));
  }
}

}  // namespace
}  // namespace orrery::cli
