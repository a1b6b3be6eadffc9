// orrery lu and orrery qr, and complex runs.

#include <cmath>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

class Factorisation : public RanksTest {};

TEST_P(Factorisation, LuWritesItsFactorsAndSolves) {
  write_matrix("a.mtx", {{0, 2, 1}, {1, 1, 0}, {4, 0, 2}});
  write_matrix("b.mtx", {{7}, {3}, {10}});
  const Json json = report("lu --input a.mtx --tile 2 --output lu.npy --permutation p.csv", launch());
  EXPECT_NEAR(json["logdet"].get<double>(), std::log(8), 1e-14);
  EXPECT_EQ(json["sign"], -1);
  EXPECT_EQ(read_matrix("lu.npy"), (Rows{{4, 0, 2}, {0, 2, 1}, {0.25, 0.5, -1}}));
  EXPECT_EQ(read_matrix("p.csv"), (Rows{{2}, {0}, {1}}));
  EXPECT_EQ(report("lu --input a.mtx --rhs b.mtx --tile 1 --precision mixed --repeat 2 --output x.mtx",
                   launch())["refined"],
            true);
  EXPECT_TRUE(are_close(read_matrix("x.mtx"), {{1}, {2}, {3}}, 1e-14));
}

TEST_P(Factorisation, QrSolvesLeastSquaresOfEitherShape) {
  write_matrix("tall.mtx", {{1, 0}, {1, 1}, {1, 2}, {1, 3}});
  write_matrix("y.mtx", {{0}, {2}, {2}, {4}});
  EXPECT_EQ(report("qr --input tall.mtx --rhs y.mtx --tile 1 --repeat 2 --output x.npy", launch())["m"], 4);
  EXPECT_TRUE(are_close(read_matrix("x.npy"), {{0.2}, {1.2}}, 1e-14));
  write_matrix("wide.mtx", {{1, 2, 2}});
  write_matrix("b.mtx", {{9}});
  report("qr --input wide.mtx --rhs b.mtx --tile 2 --output x.npy", launch());
  EXPECT_TRUE(are_close(read_matrix("x.npy"), {{1}, {2}, {2}}, 1e-14));
}

TEST_P(Factorisation, AComplexFileMakesTheRunComplex) {
  write_matrix("a.mtx", {{4, 0}, {0, 1}});
  file_with("8+4j\n0-3j\n", "b.csv");
  EXPECT_EQ(report("cholesky --input a.mtx --rhs b.csv --tile 1 --output x.csv", launch())["complex"], true);
  EXPECT_THAT(text_of("x.csv"), testing::MatchesRegex("2.0.1.0j\n-?0.0-3.0j\n"));
}

INSTANTIATE_TEST_SUITE_P(Command, Factorisation, testing::Values(0, 3), RanksTest::name_of);

using Factorisations = CommandTest;

TEST_F(Factorisations, PassTheirChecksOnGeneratedComplexMatrices) {
  for (const std::string command :
       {"cholesky --nrhs 2", "lu --nrhs 2 --precision single", "qr --m 70 --nrhs 2", "qr --m 20", "gemm"})
    EXPECT_LT(report(command + " --n 50 --tile 16 --complex")["residual"], 3) << command;
}

TEST_F(Factorisations, RefuseSingularMatricesButNotBadlyScaledOnes) {
  write_matrix("b.mtx", {{1}, {1}, {2}});
  write_matrix("zero.mtx", {{1, 2, 3}, {2, 4, 6}, {0, 0, 1}});
  expect_failure("lu --input zero.mtx", 1, "the matrix is singular: pivot 2 is zero");
  write_matrix("rounded.mtx", {{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}});
  expect_failure("lu --input rounded.mtx --rhs b.mtx", 1, "the matrix is singular");
  expect_failure("qr --input rounded.mtx --rhs b.mtx", 1, "the matrix is rank-deficient");
  write_matrix("scaled.mtx", {{1e-30, 2e-30, 0}, {1, 1, 0}, {0, 0, 1e30}});
  EXPECT_GT(report("lu --input scaled.mtx --rhs b.mtx")["rcond"], 0.01);
  expect_failure("lu --input b.mtx", 2, "not square");
}

TEST_F(Factorisations, OutputsThatWouldMisleadOrOverwriteEachOtherAreRefused) {
  expect_failure("lu --n 20 --output a.npy --permutation ./a.npy", 2, "the same file");
  expect_failure("lu --n 20 --output a.npz", 2, "does not write .npz");
  expect_failure("qr --n 20 --nrhs 1 --output a.mtx.gz", 2, "does not write .gz");
  expect_failure("lu --n 20 --output a.h5:x", 2, "takes no :NAME");
}

TEST_F(Factorisations, LuFailsItsCheckIfThePivotsGrowTooLarge) {
  constexpr std::size_t n = 90;
  Rows wilkinson(n, std::vector<double>(n));
  for (std::size_t i = 0; i < n; ++i) {
    std::fill_n(wilkinson[i].begin(), i, -1);
    wilkinson[i][i] = 1;
    wilkinson[i][n - 1] = 1 + 0.1 * std::sin(i);
  }
  write_matrix("a.mtx", wilkinson);
  expect_failure("lu --input a.mtx --nrhs 1", 1, "fails its check");
  report("qr --input a.mtx --nrhs 1");
}

}  // namespace
}  // namespace orrery::cli
