// Bad input and numerical failures: one status on all ranks, and one message.

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

const std::string coordinate = "%%MatrixMarket matrix coordinate real general\n";

class Failures : public RanksTest {
 protected:
  /// Also expects the output file as it was, with no temporary file beside it.
  void expect_kept_output(const std::string& arguments, int status, const std::string& cause) const {
    std::filesystem::create_directory(folder / "results");
    file_with("earlier", "results/out");
    expect_failure(arguments + " --output results/out", status, cause, launch());
    EXPECT_EQ(text_of("results/out"), "earlier") << arguments;
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder / "results"}, {}), 1) << arguments;
  }
  void expect_bad_input(const std::string& arguments, const std::string& cause) const {
    expect_kept_output(arguments, 2, cause);
  }
};

TEST_P(Failures, AMissingFileIsNamed) {
  expect_bad_input("cholesky --input absent.mtx", "absent.mtx: cannot read: No such file");
}

TEST_P(Failures, AFileThatIsCutShortIsNamedWithItsLastLine) {
  file_with(coordinate + "2 2 3\n1 1 4\n2 2 4\n", "a.mtx");
  expect_bad_input("cholesky --input a.mtx", "a.mtx:4: the file is cut short");
}

TEST_P(Failures, ANanIsNamedWithItsLine) {
  file_with(coordinate + "2 2 2\n1 1 4\n2 2 NaN\n", "nan.mtx");
  write_matrix("a.mtx", {{1, 0}, {0, 1}});
  expect_bad_input("cholesky --input a.mtx --rhs nan.mtx --tile 1", "nan.mtx:4: the value 'NaN' is NaN");
}

TEST_P(Failures, CholeskyNeedsASquareMatrix) {
  write_matrix("a.mtx", {{1, 2, 3}, {4, 5, 6}});
  expect_bad_input("cholesky --input a.mtx", "a.mtx: the matrix is not square: it is 2 x 3");
}

TEST_P(Failures, AnAsymmetryIsNamedWithItsEntriesAndLine) {
  file_with(coordinate + "3 3 5\n1 1 9\n3 2 1\n2 3 1.5\n2 2 9\n3 3 9\n", "a.mtx");
  expect_bad_input("cholesky --input a.mtx --tile 1",
                   "a.mtx:5: the matrix is not symmetric: entry (3, 2) is 1, but entry (2, 3) is 1.5");
}

TEST_P(Failures, AMatrixThatIsSymmetricToHalfItsDigitsIsFactoredWithAWarning) {
  write_matrix("a.npy", {{2, 1 + 1e-11}, {1, 2}});
  const Outcome outcome = run("cholesky --input a.npy --tile 1", launch());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::HasSubstr("only nearly symmetric"));
  write_matrix("a.npy", {{2, 1 + 1e-7}, {1, 2}});
  expect_bad_input("cholesky --input a.npy --tile 1", "not symmetric");
}

TEST_P(Failures, AnEntryTooLargeForThePrecisionIsNamedThoughOneRankAloneSeesIt) {
  write_matrix("a.mtx", {{1, 0}, {0, 1e39}});
  expect_bad_input("gemm --a a.mtx --b a.mtx --tile 1 --precision single",
                   "a.mtx:6: entry (2, 2) is too large for single precision");
}

TEST_P(Failures, ShapesThatDoNotMatchAreBothGiven) {
  write_matrix("b.mtx", {{1, 2, 3}, {4, 5, 6}});
  expect_bad_input("cholesky --n 3 --rhs b.mtx",
                   "b.mtx: the shapes do not match: the right-hand side has 2 rows");
  expect_bad_input("gemm --a b.mtx --b b.mtx --transpose-a --transpose-b",
                   "the transpose of b.mtx is 3 x 2, and the transpose of b.mtx is 3 x 2");
}

TEST_P(Failures, AProblemLargerThanMemoryIsRefusedBeforeItIsAllocated) {
  expect_bad_input("gemm --n 9223372036854775807", "larger than memory");
  expect_bad_input("cholesky --n 9223372036854775807 --tile 9223372036854775807 --distribution balanced",
                   "larger than memory");
  file_with(coordinate + "100000000 100000000 1\n1 1 1\n", "sparse.mtx");
  expect_bad_input("cholesky --input sparse.mtx", "larger than memory");
}

TEST_P(Failures, TheTileCountsTowardsMemory) {
  // The triangle would fit, but neither one tile with the whole square nor a handle for each entry does.
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const auto n = std::llround(std::sqrt(1.5 * memory / sizeof(double)));
  expect_bad_input(fmt::format("cholesky --n {0} --tile {0}", n), "larger than memory");
  expect_bad_input(fmt::format("cholesky --n {} --tile 1", n), "larger than memory");
}

TEST_P(Failures, TheGridMustFitTheRanks) {
  expect_bad_input("cholesky --n 9 --grid 2x1",
                   fmt::format("the grid 2x1 needs 2 ranks, but the job has {}", ranks()));
}

TEST_P(Failures, AnUnknownOptionIsNamed) { expect_bad_input("cholesky --n 9 --tiles 3", "--tiles"); }

TEST_P(Failures, AnOutputThatCannotBeWrittenIsNamed) {
  write_matrix("negative", {{-1}});
  expect_failure("cholesky --input negative --output absent/l", 2, "absent/l: cannot write", launch());
  expect_failure("gemm --n 300 --tile 50 --output /dev/full", 2, "/dev/full: cannot write: No space",
                 launch());
}

TEST_P(Failures, AMatrixThatIsNotPositiveDefiniteGivesStatusOneAndTheMinor) {
  write_matrix("a", {{4, 0, 0, 0}, {0, 1, 2, 0}, {0, 2, 1, 0}, {0, 0, 0, -1}});
  expect_kept_output("cholesky --input a --rhs a --tile 1 --json", 1,
                     "orrery: leading minor 3 is not positive definite");
}

TEST_P(Failures, AResultThatOverflowsGivesStatusOne) {
  write_matrix("a", {{1, 0}, {0, 1e200}});
  expect_kept_output("gemm --a a --b a --tile 1", 1, "the result is not finite");
}

TEST_P(Failures, ASolveWithASingularMatrixGivesStatusOneAndAFactorAWarning) {
  write_matrix("b", {{1}, {1}});
  write_matrix("a", {{1, 1}, {1, 1 + 0x1p-23}});
  expect_kept_output("cholesky --input a --rhs b --tile 1 --precision single", 1,
                     "the matrix is singular to single precision: rcond is 3e-08");
  const Outcome factored = run("cholesky --input a --precision single", launch());
  EXPECT_EQ(factored.status, 0);
  EXPECT_THAT(factored.messages(), testing::ElementsAre(testing::HasSubstr("logdet is not reliable")));
  EXPECT_THAT(factored.out, testing::HasSubstr("rcond     2.98e-08"));
}

TEST_P(Failures, UnderflowInSinglePrecisionIsRefusedUnlessItIsNegligible) {
  write_matrix("row", {{1, 2}, {1e-50, 3e-42}});
  expect_bad_input("gemm --a row --b row --tile 1 --precision single",
                   "row:4: entry (2, 1) is 1e-50, which underflows single precision, as does its whole row");
  write_matrix("small", {{1e-30, 0}, {0, 1e-30}});
  write_matrix("large", {{1e30, 0}, {0, 1e30}});
  expect_kept_output("gemm --a small --b small --precision single", 1, "the result underflows");
  expect_kept_output("cholesky --input large --rhs small --precision single", 1, "the result underflows");

  write_matrix("decaying", {{1, 1e-50}, {1e-50, 1}});
  const Outcome outcome = run("cholesky --input decaying --precision single", launch());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.messages(),
              testing::ElementsAre(testing::HasSubstr("warning: decaying:4: entry (2, 1)")));
}

TEST_P(Failures, AFileThatMayEndWithinANumberGetsOneWarning) {
  file_with(coordinate + "2 2 2\n1 1 16\n2 2 1", "a.mtx");
  const Outcome outcome = run("cholesky --input a.mtx", launch());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.messages(),
              testing::ElementsAre(testing::HasSubstr("a.mtx:4: the file may be cut short")));
}

INSTANTIATE_TEST_SUITE_P(Command, Failures, testing::Values(0, 3), RanksTest::name_of);

using FaultyBlas = CommandTest;

TEST_F(FaultyBlas, ThatDropsOneTileUpdateFailsTheCheckInSinglePrecision) {
  if (!std::filesystem::exists(DROPPING_BLAS)) GTEST_SKIP() << "there is no " << DROPPING_BLAS;
  for (const std::string command : {"cholesky", "gemm"}) {
    expect_failure(command + " --n 3072 --tile 64 --precision single", 1, "fails its check",
                   {.environment = {"LD_PRELOAD=" DROPPING_BLAS, "DROPPED_PRODUCT=5000", "ORRERY_CUDA=0",
                                    "ORRERY_OPENCL=0"}});
  }
}

using Usage = CommandTest;

TEST_F(Usage, ThatIsWrongGivesStatusTwoAndWhatIsAllowed) {
  for (const auto& [arguments, cause] : {
           std::pair{
               "", "give a command: cholesky, lu, qr, gemm, info, models, predict, report or with-scalapack"},
           {"models", "needs list, show NAME, plot NAME or reset [NAME]"},
           {"models show", "NAME is required"},
           {"models reset a b", "not expected: b"},
           {"cholesky", "needs --n N or --input FILE"},
           {"gemm --a a", "both --a FILE and --b FILE"},
           {"cholesky --n 5 --input a", "excludes"},
           {"cholesky --n 0", "--n needs a positive whole number, not '0'"},
           {"cholesky --n 99999999999999999999", "--n needs a positive whole number"},
           {"cholesky --n 5 --tile -1", "--tile needs a positive whole number"},
           {"gemm --n 5 --repeat 1.5", "--repeat needs a positive whole number"},
           {"gemm --n 5 --grid 2", "--grid needs the form PxQ"},
           {"gemm --n 5 --distribution custom", "needs cyclic, symmetric or balanced, not 'custom'"},
           {"cholesky --n 5 --distribution symmetric --grid 1x1", "symmetric has no grid"},
           {"gemm --n 5 --precision half", "single,double"},
       }) {
    expect_failure(arguments, 2, cause);
  }
}

using Mpirun = MpirunTest;

TEST_F(Mpirun, EndsWithTheStatusOfTheRanksAfterTheirMessage) {
  write_matrix("a", {{1, 0}, {0, -1}});
  EXPECT_EQ(start("cholesky --input a --tile 1", {2}, folder / "err").wait(), 1);
  EXPECT_THAT(Outcome{.err = text_of("err")}.messages(),
              testing::ElementsAre("orrery: leading minor 2 is not positive definite"));
}

TEST_F(Mpirun, ARankCountWithNoSymmetricDistributionIsToldTheNearest) {
  expect_failure("cholesky --n 9 --distribution symmetric", 2, "the nearest counts with one are 3 and 6",
                 {4});
}

TEST_F(Mpirun, RanksThatSeeDifferentFilesOrOptionsAllStop) {
  const Launch apart{.ranks = 2, .prelude = "cd $rank"};
  for (const char* rank : {"0", "1"}) std::filesystem::create_directory(folder / rank);
  write_matrix("0/a", {{1}});
  expect_failure("cholesky --input a", 2, "a: cannot read: No such file", apart);
  write_matrix("1/a", {{1, 0}, {0, 1}});
  expect_failure("cholesky --input a", 2, "different files: 1 x 1 on rank 0, and 2 x 2 on rank 1", apart);
  write_matrix("0/a", {{1, 0}, {0, 1 + 0x1p-52}});
  for (const char* arguments : {"cholesky --input a", "cholesky --n 2 --rhs a", "gemm --a a --b a"})
    expect_failure(arguments, 2, "a: the ranks see different files: ranks 0 and 1 read different entries",
                   apart);
  file_with(coordinate + "2 2 2\n2 2 1\n1 1 1\n", "0/a");
  EXPECT_EQ(report("cholesky --input a", apart).at("logdet"), 0);
  expect_failure("cholesky --n 20", 2, "ranks 0 and 1 were given different options",
                 {.ranks = 2, .prelude = R"(set -- "$@" --tile $((5 + rank)))"});
}

}  // namespace
}  // namespace orrery::cli
