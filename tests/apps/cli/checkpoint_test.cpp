// --checkpoint: stopping, resuming, and what can be wrong with the folder.

#include <fmt/format.h>

#include <map>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Checkpoint : public RanksTest {
 protected:
  /// The last rank alone has SIGUSR1 waiting for it as it starts, so the run does exactly one step.
  static Launch signalled(const std::string& before = ":") {
    Launch early = launch();
    early.prelude =
        fmt::format(R"([ $rank != {} ] || {{ {}; )"
                    R"(exec env --block-signal=USR1 bash -c 'kill -USR1 $$; exec "$@"' bash "$@"; }})",
                    ranks() - 1, before);
    return early;
  }
  static Launch elsewhere() { return {has_mpirun() ? ranks() % 3 + 1 : 0}; }

  void advance(const std::string& arguments, int steps) const {
    for (int step = 1; step <= steps; ++step) {
      const Outcome outcome = run(arguments + " --checkpoint saved", signalled());
      ASSERT_EQ(outcome.status, 75) << outcome.err;
      ASSERT_THAT(outcome.err, HasSubstr(fmt::format("stopped by SIGUSR1 after step {} of", step)));
      ASSERT_EQ(outcome.out, "");
    }
  }

  Json resume(const std::string& arguments, const testing::Matcher<Words>& messages) const {
    const Outcome outcome = run(arguments + " --checkpoint saved --json", elsewhere());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.messages(), messages);
    return Json::parse(outcome.out);
  }

  void expect_same(const Json& resumed, const std::string& arguments, const char* figure) const {
    const double undisturbed = report(arguments)[figure];
    EXPECT_NEAR(resumed[figure].get<double>(), undisturbed, 1e-12 * undisturbed);
  }

  std::map<fs::path, std::string> saved_files() const {
    std::map<fs::path, std::string> all;
    for (const auto& entry : fs::recursive_directory_iterator{folder / "saved"})
      all[entry] = entry.is_regular_file() ? text_of(entry) : "";
    return all;
  }
};

TEST_P(Checkpoint, CholeskyStopsAtTheSignalAndResumesOnOtherRanksWithItsTile) {
  advance("cholesky --n 100 --tile 17", 2);
  const Json resumed = resume("cholesky --n 100",
                              ElementsAre("orrery: resumed after step 2 of 6, from saved/checkpoint-000002"));
  EXPECT_EQ(resumed["tile"], 17);
  int tasks = 0;
  for (const Json& worker : resumed["workers"]) tasks += worker["tasks"].get<int>();
  EXPECT_EQ(tasks, 20);  // Those of 4 x 4 tiles.
  expect_same(resumed, "cholesky --n 100", "logdet");
  EXPECT_EQ(resume("cholesky --n 100", testing::SizeIs(1))["resumed_after_step"], 2);
}

TEST_P(Checkpoint, LuAndQrResumeOnOtherRanksWithTheirPivotsAndTree) {
  for (const std::string arguments : {"lu --n 60 --nrhs 1 --complex", "qr --m 200 --n 40 --nrhs 1"}) {
    advance(arguments + " --tile 9", 1);
    expect_same(resume(arguments, ElementsAre(HasSubstr("resumed after step 1 of"))), arguments, "logdet");
    fs::remove_all(folder / "saved");
  }
}

TEST_P(Checkpoint, ASolveResumesInItsMiddle) {
  write_matrix("a.mtx", {{4, 2, 0}, {2, 5, 2}, {0, 2, 5}});
  write_matrix("b.mtx", {{8}, {18}, {19}});
  const std::string arguments = "cholesky --input a.mtx --rhs b.mtx --tile 2 --output x.npy";
  advance(arguments, 3);
  EXPECT_FALSE(fs::exists(folder / "x.npy"));
  resume(arguments, ElementsAre(HasSubstr("after step 3 of 6")));
  EXPECT_TRUE(are_close(read_matrix("x.npy"), {{1}, {2}, {3}}, 1e-14));
}

TEST_P(Checkpoint, GemmResumes) {
  const std::string arguments = "gemm --n 50 --tile 12 --transpose-a";
  advance(arguments, 2);
  expect_same(resume(arguments, ElementsAre(HasSubstr("after step 2 of 5"))), arguments, "norm");
}

TEST_P(Checkpoint, AFinishedRunLeavesOneHoweverShortOrLongTheInterval) {
  for (const std::string every : {"1e-9", "1e9"}) {
    fs::remove_all(folder / "saved");
    report("cholesky --n 100 --tile 10 --checkpoint saved --checkpoint-every " + every, launch());
    const Json resumed = resume("cholesky --n 100", ElementsAre(HasSubstr("resumed after")));
    EXPECT_EQ(resumed["resumed_after_step"] == 10, every == "1e9");
    expect_same(resumed, "cholesky --n 100", "logdet");
  }
}

TEST_P(Checkpoint, ADamagedOneFallsBackToTheOneBeforeAndThenToTheStart) {
  const std::string arguments = "cholesky --n 100 --tile 17";
  advance(arguments, 2);
  const auto damage = [&](const std::string& name) { file_with(text_of(name).replace(9, 4, "oops"), name); };
  damage("saved/checkpoint-000002/rank-0");
  expect_same(resume(arguments, ElementsAre(HasSubstr("000002 is damaged"), HasSubstr("after step 1 of"))),
              arguments, "logdet");
  damage("saved/checkpoint-000001/manifest");
  expect_same(resume(arguments, ElementsAre(HasSubstr("000002 is damaged"), HasSubstr("000001 is damaged"))),
              arguments, "logdet");
}

TEST_P(Checkpoint, OneOfAnotherProblemIsRefusedAndUntouched) {
  write_matrix("a.mtx", {{4, 2}, {2, 5}});
  write_matrix("other.mtx", {{4, 2}, {2, 6}});
  advance("cholesky --input a.mtx --tile 1", 1);
  const auto before = saved_files();
  for (const std::string other : {"cholesky --input other.mtx", "cholesky --n 3", "gemm --n 2",
                                  "cholesky --input a.mtx --precision single"})
    expect_failure(other + " --checkpoint saved", 2, "from another problem", launch());
  expect_failure("cholesky --input a.mtx --tile 2 --checkpoint saved", 2, "leave out --tile 2", launch());
  EXPECT_EQ(saved_files(), before);
}

TEST_P(Checkpoint, AFullDiskKeepsTheLastGoodOneAndTheRunGoesOn) {
  const std::string arguments = "cholesky --n 2000 --tile 500";
  advance(arguments, 1);
  const auto before = saved_files();
  const std::string limit =
      "ulimit -f 12288";  // In blocks of 512 bytes. Open MPI's own files need over 4 MiB.
  const Outcome stopped = run(arguments + " --checkpoint saved", signalled(limit));
  EXPECT_EQ(stopped.status, 3) << stopped.err;
  EXPECT_THAT(stopped.messages(),
              ElementsAre(HasSubstr("resumed"), HasSubstr("File too large"), HasSubstr("is not saved")));
  Launch full = launch();
  full.prelude = limit;
  const Outcome finished = run(arguments + " --checkpoint saved --checkpoint-every 1e-9", full);
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.err, HasSubstr("no checkpoint was saved"));
  EXPECT_TRUE(saved_files() == before);
}

TEST_P(Checkpoint, AMatrixThatIsNotPositiveDefiniteFailsAsItWouldWithout) {
  write_matrix("a.mtx", {{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  for (const Launch& how : {launch(), signalled()}) {
    expect_failure("cholesky --input a.mtx --tile 1 --checkpoint saved --checkpoint-every 1e-9", 1,
                   "leading minor 1 is not", how);
  }
  EXPECT_TRUE(fs::is_empty(folder / "saved"));
}

INSTANTIATE_TEST_SUITE_P(Command, Checkpoint, testing::Values(0, 2), RanksTest::name_of);

using CheckpointOptions = CommandTest;

TEST_F(CheckpointOptions, ThatMakeNoSenseAreRefused) {
  for (const std::string every : {"0", "-1", "nan", "inf", "1m"})
    expect_failure("gemm --n 4 --checkpoint saved --checkpoint-every=" + every, 2,
                   "positive number of seconds");
  expect_failure("gemm --n 4 --checkpoint-every 1", 2, "requires --checkpoint");
  expect_failure("gemm --n 4 --checkpoint saved --repeat 2", 2, "leave out --repeat");
  EXPECT_FALSE(fs::exists(folder / "saved"));
  file_with("mine", "saved");
  expect_failure("gemm --n 4 --checkpoint saved", 2, "cannot make the checkpoint folder saved");
}

}  // namespace
}  // namespace orrery::cli
