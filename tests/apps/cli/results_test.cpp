// The values that the command computes and writes.

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

/// matrix = factor factor^T, and matrix solution = rhs.
const Rows matrix{{4, 2, -2}, {2, 10, 5}, {-2, 5, 21}};
const Rows factor{{2, 0, 0}, {1, 3, 0}, {-1, 2, 4}};
const Rows solution{{1, -1}, {2, 0}, {3, 2}};
const Rows rhs{{2, -8}, {37, 8}, {71, 44}};
const double logdet = 2 * std::log(2 * 3 * 4);

using Results = RanksTest;

TEST_P(Results, TheOutputIsTheFactorWithZerosAboveTheDiagonal) {
  write_matrix("a.mtx", matrix);
  EXPECT_NEAR(report("cholesky --input a.mtx --tile 2 --output l.mtx", launch()).at("logdet"), logdet, 1e-13);
  EXPECT_THAT(text_of("l.mtx"), StartsWith("%%MatrixMarket matrix array real general\n3 3\n"));
  EXPECT_TRUE(are_close(read_matrix("l.mtx"), factor, 1e-14));
}

TEST_P(Results, WithRightHandSidesTheOutputIsTheSolutionEvenAfterRepeats) {
  write_matrix("a.mtx", matrix);
  write_matrix("b.mtx", rhs);
  const Json json = report("cholesky --input a.mtx --rhs b.mtx --tile 1 --repeat 3 --output x.npy", launch());
  EXPECT_NEAR(json.at("logdet"), logdet, 1e-13);
  EXPECT_THAT(text_of("x.npy"), testing::AllOf(StartsWith("\x93NUMPY"), HasSubstr("f8'")));
  EXPECT_TRUE(are_close(read_matrix("x.npy"), solution, 1e-13));
}

TEST_P(Results, TheOutputOfGemmIsTheProductWithTheTransposesAsked) {
  write_matrix("a", {{1, 2, 3}, {4, 5, 6}});
  write_matrix("at", {{1, 4}, {2, 5}, {3, 6}});
  write_matrix("b", {{1, 0, 2, 0}, {0, 1, 0, -1}, {1, 1, 0, 0}});
  write_matrix("bt", {{1, 0, 1}, {0, 1, 1}, {2, 0, 0}, {0, -1, 0}});
  for (const std::string factors : {"--a a --b b", "--a at --transpose-a --b b", "--a a --b bt --transpose-b",
                                    "--a at --b bt --transpose-a --transpose-b --repeat 2"}) {
    std::filesystem::remove(folder / "c");
    const Json json = report("gemm --tile 2 --output c " + factors, launch());
    EXPECT_EQ(read_matrix("c"), (Rows{{4, 5, 2, -2}, {10, 11, 8, -5}})) << factors;
    EXPECT_NEAR(json.at("norm"), std::sqrt(359), 1e-13);
    EXPECT_EQ(Json::array({json.at("m"), json.at("k"), json.at("n")}), Json::array({2, 3, 4}));
  }
}

TEST_P(Results, ASymmetricFileMayGiveEitherTriangleAndRepeatEntries) {
  file_with(
      "%%MatrixMarket matrix coordinate integer symmetric\r\n3 3 7\r\n"
      "1 1 4\r\n1 2 2\r\n3 1 -2\r\n2 2 10\r\n2 3 5\r\n3 3 20\r\n3 3 1\r\n",
      "a");
  write_matrix("x", solution);
  EXPECT_NEAR(report("cholesky --input a --tile 2", launch()).at("logdet"), logdet, 1e-13);
  report("gemm --a a --b x --tile 2 --output b", launch());
  EXPECT_EQ(read_matrix("b"), rhs);
}

TEST_P(Results, SinglePrecisionReadsAndWritesFloats) {
  // A vector of big-endian floats, which NumPy saves with one dimension.
  const std::string header = "{'descr': '>f4', 'fortran_order': False, 'shape': (3,), }\n";
  std::string npy = "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header;
  for (const auto& row : rhs) {
    for (const int shift : {24, 16, 8, 0})
      npy += static_cast<char>(std::bit_cast<std::uint32_t>(static_cast<float>(row[0])) >> shift);
  }
  file_with(npy, "b.npy");
  write_matrix("a", matrix);
  const Json json = report("cholesky --input a --rhs b.npy --precision single --output x.npy", launch());
  EXPECT_EQ(json.at("precision"), "single");
  EXPECT_THAT(text_of("x.npy"), HasSubstr("f4'"));
  EXPECT_TRUE(are_close(read_matrix("x.npy"), {{1}, {2}, {3}}, 1e-5));
}

TEST_P(Results, TheOutputMayReplaceAnInput) {
  write_matrix("a", matrix);
  report("cholesky --input a --output a --tile 2 --repeat 2", launch());
  EXPECT_TRUE(are_close(read_matrix("a"), factor, 1e-14));
  report("gemm --a a --b a --transpose-b --output a --tile 2", launch());
  EXPECT_TRUE(are_close(read_matrix("a"), matrix, 1e-13));
}

TEST_P(Results, OneEntryIsAMatrixInATileOfAnySize) {
  write_matrix("a", {{4}});
  report("cholesky --input a --rhs a --output x", launch());
  EXPECT_EQ(read_matrix("x"), Rows{{1}});
  EXPECT_EQ(report("gemm --a a --b a --tile 9223372036854775807 --output c", launch()).at("norm"), 16);
}

TEST_P(Results, AFileMayHaveMoreTilesThanTheWindowHasTasks) {
  std::string text = "%%MatrixMarket matrix coordinate real general\n20 20 20\n";
  for (int i = 1; i <= 20; ++i) text += fmt::format("{0} {0} 4\n", i);
  file_with(text, "a");
  const Json json = report("cholesky --input a --tile 1 --output l", launch({"ORRERY_WINDOW=2"}));
  EXPECT_NEAR(json.at("logdet"), 20 * std::log(4), 1e-13);
}

INSTANTIATE_TEST_SUITE_P(Command, Results, testing::Values(0, 4), RanksTest::name_of);

using GeneratedMatrix = MpirunTest;

TEST_F(GeneratedMatrix, IsTheSameForEveryTileGridAndRankCount) {
  for (const std::string command : {"cholesky --n 37", "gemm --n 37"}) {
    report(command + " --output first");
    for (const auto& [ranks, layout] : {std::pair{2, "--tile 5 --grid 1x2"},
                                        {3, "--tile 36"},
                                        {4, "--tile 8 --grid 4x1 --repeat 2"},
                                        {5, "--tile 100"}}) {
      std::filesystem::remove(folder / "other");
      report(command + " --output other " + layout, {ranks});
      EXPECT_TRUE(are_close(read_matrix("other"), read_matrix("first"), 1e-13)) << command << " " << layout;
    }
  }
}

using Values = CommandTest;

TEST_F(Values, InSinglePrecisionDifferFromDoubleByRoundingAlone) {
  for (const std::string command : {"cholesky --n 50 --tile 16", "gemm --n 50 --tile 16"}) {
    report(command + " --precision double --output double");
    report(command + " --precision single --output single");
    EXPECT_TRUE(are_close(read_matrix("single"), read_matrix("double"), 1e-5));
    EXPECT_FALSE(are_close(read_matrix("single"), read_matrix("double"), 1e-10));
  }
}

TEST_F(Values, MayBeHugeOrTiny) {
  for (const double scale : {1e306, 1e-300, 1e-315}) {
    Rows scaled = matrix;
    for (auto& row : scaled) {
      for (double& entry : row) entry *= scale;
    }
    write_matrix("a", scaled);
    EXPECT_NEAR(report("cholesky --input a --rhs a --tile 1").at("logdet"), logdet + 3 * std::log(scale),
                1e-6);
  }
}

TEST_F(Values, ThatUnderflowInTheResultAreNoFailure) {
  write_matrix("tiny", {{4e-200, 1e-200}, {1e-200, 3e-200}});
  EXPECT_EQ(report("gemm --a tiny --b tiny").at("norm"), 0);
  write_matrix("huge", {{4e200, 1e200}, {1e200, 3e200}});
  report("cholesky --input huge --rhs tiny --output x");
  EXPECT_EQ(read_matrix("x"), (Rows{{0, 0}, {0, 0}}));
}

TEST_F(Values, ThatAreSymmetricUpToRoundingAreAccepted) {
  write_matrix("a", {{4, 1 + 0x1p-51}, {1, 4}});
  EXPECT_NEAR(report("cholesky --input a").at("logdet"), std::log(15), 1e-14);
}

using Output = CommandTest;

TEST_F(Output, ToAStandardStreamIsAddedToWhatItHas) {
  for (const std::string name : {"/dev/stdout", "/dev/fd/1", "log"}) {
    file_with("earlier\n", "log");
    EXPECT_EQ(run("gemm --n 2 --output " + name, {.prelude = "exec >>log"}).status, 0);
    EXPECT_THAT(text_of("log"), testing::AllOf(StartsWith("earlier\n%%MatrixMarket"), HasSubstr("residual")));
  }
}

TEST_F(Output, ThatSigtermInterruptsLeavesNoFile) {
  std::filesystem::create_directory(folder / "out");
  // The file is also opened briefly at the start, and is empty then.
  const std::string end_while_writing =
      R"sh("$@" & until [ -n "$(find -L $(find /proc/$!/fd -lname '*/out/*') /dev/null -size +0 2>&1 | grep ^/proc)" ]; )sh"
      "do kill -0 $! || break; done; kill -TERM $!; wait $!; exit";
  EXPECT_EQ(run("cholesky --n 3000 --output out/l.mtx", {.prelude = end_while_writing}).status, 143);
  EXPECT_TRUE(std::filesystem::is_empty(folder / "out"));
}

}  // namespace
}  // namespace orrery::cli
