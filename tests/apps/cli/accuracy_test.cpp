// Speed must not cost accuracy: on hard matrices the factor is about as good as LAPACK's. Where there is a
// CUDA device, it does all the work.

#include <cblas.h>

#include <cmath>
#include <numbers>
#include <random>

#include "apps/cli/command.hpp"

extern "C" void dpotrf_(const char* triangle, const blasint* n, double* a, const blasint* lda, blasint* info,
                        std::size_t);
extern "C" void dposv_(const char* triangle, const blasint* n, const blasint* sides, double* a,
                       const blasint* lda, double* b, const blasint* ldb, blasint* info, std::size_t);

namespace orrery::cli {
namespace {

std::vector<double> lower_by_columns(const Rows& matrix) {
  const std::size_t n = matrix.size();
  std::vector<double> entries(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) entries[i + j * n] = matrix[i][j];
  }
  return entries;
}

Rows lapack_factor(Rows matrix) {
  const auto n = static_cast<blasint>(matrix.size());
  std::vector<double> by_columns = lower_by_columns(matrix);
  blasint info = 0;
  dpotrf_("L", &n, by_columns.data(), &n, &info, 1);
  EXPECT_EQ(info, 0);
  for (blasint i = 0; i < n; ++i) {
    for (blasint j = 0; j <= i; ++j) matrix[i][j] = by_columns[i + j * n];
  }
  return matrix;
}

/// `b` has one column.
Rows lapack_solve(const Rows& A, Rows b) {
  const auto n = static_cast<blasint>(A.size());
  const blasint one = 1;
  std::vector<double> factor = lower_by_columns(A);
  std::vector<double> x;
  for (const auto& row : b) x.push_back(row[0]);
  blasint info = 0;
  dposv_("L", &n, &one, factor.data(), &n, x.data(), &n, &info, 1);
  EXPECT_EQ(info, 0);
  for (blasint i = 0; i < n; ++i) b[i][0] = x[i];
  return b;
}

/// The norm of b - A x, for one column.
double residual(const Rows& A, const Rows& x, const Rows& b) {
  long double squares = 0;
  for (std::size_t i = 0; i < A.size(); ++i) {
    long double rest = b[i][0];
    for (std::size_t j = 0; j < A.size(); ++j)
      rest -= static_cast<long double>(A[std::max(i, j)][std::min(i, j)]) * x[j][0];
    squares += rest * rest;
  }
  return std::sqrt(static_cast<double>(squares));
}

/// Estimates the Frobenius norm of A - L L^T from random vectors. It reads only the lower triangles.
double residual(const Rows& A, const Rows& L) {
  const std::size_t n = A.size();
  std::mt19937 random{1};
  long double squares = 0;
  for (int probe = 0; probe < 4; ++probe) {
    std::vector<long double> x(n);
    std::vector<long double> halfway(n);
    std::vector<long double> difference(n);
    for (long double& entry : x) entry = random() % 2 != 0 ? 1 : -1;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= i; ++j) halfway[j] += L[i][j] * x[i];
    }
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        difference[i] += A[i][j] * x[j] - L[i][j] * halfway[j];
        if (j != i) difference[j] += A[i][j] * x[i];
      }
    }
    for (const long double entry : difference) squares += entry * entry;
  }
  return std::sqrt(static_cast<double>(squares) / 4);
}

/// Dense, with the sine waves as eigenvectors. `exponent` maps [0, 1] onto itself.
Rows of_condition_1e12(int n, double (*exponent)(double)) {
  std::vector<double> scaled(static_cast<std::size_t>(n) * n);
  for (int k = 0; k < n; ++k) {
    const double root = std::pow(1e-6, exponent(k / (n - 1.0)));
    for (int i = 0; i < n; ++i)
      scaled[i + k * n] = root * std::sin(std::numbers::pi * (i + 1) * (k + 1) / (n + 1));
  }
  std::vector<double> lower(scaled.size());
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, scaled.data(), n, 0, lower.data(), n);
  Rows matrix(n, std::vector<double>(n));
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) matrix[i][j] = matrix[j][i] = lower[i + j * n];
  }
  return matrix;
}

class Accuracy : public RanksTest {
 protected:
  bool has_gpu() const { return run("info").out.find("\n  cuda ") != std::string::npos; }

  void expect_like_lapack(const std::string& name) const {
    const Rows A = read_matrix(name);
    // Or the cores would take such small tasks.
    const Words workers = has_gpu() ? Words{"ORRERY_CPUS=0"} : Words{};
    const double of_lapack = residual(A, lapack_factor(A));
    for (const char* tile : {"", " --tile 200"}) {
      report("cholesky --output L.npy --input " + name + tile, launch(workers));
      const double ratio = residual(A, read_matrix("L.npy")) / of_lapack;
      EXPECT_LT(ratio, 10) << name << tile;
      std::printf("%s%s: %.2f times LAPACK's residual\n", name.c_str(), tile, ratio);
    }

    Rows b;
    for (std::size_t i = 0; i < A.size(); ++i) b.push_back({std::cos(static_cast<double>(i * i))});
    write_matrix("b.mtx", b);
    const Outcome solve =
        run("cholesky --precision mixed --rhs b.mtx --output x.npy --input " + name, launch(workers));
    ASSERT_EQ(solve.status, 0) << solve.err;
    const double ratio = residual(A, read_matrix("x.npy"), b) / residual(A, lapack_solve(A, b), b);
    EXPECT_LT(ratio, 10) << name;
    std::printf("%s, a mixed solve: %.2f times LAPACK's residual\n%s", name.c_str(), ratio,
                solve.err.c_str());
  }
};

TEST_P(Accuracy, IsLikeLapacksAtCondition1e12) {
  write_matrix("graded.mtx", of_condition_1e12(700, [](double place) { return place; }));
  expect_like_lapack("graded.mtx");
  write_matrix("clustered.mtx", of_condition_1e12(700, [](double place) { return place < 0.1 ? 0.0 : 1.0; }));
  expect_like_lapack("clustered.mtx");
}

TEST_P(Accuracy, IsLikeLapacksOnAStiffnessMatrix) {
  const std::filesystem::path file = real_matrices() / "bcsstk13.mtx";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << "there is no " << file;
  std::filesystem::create_symlink(file, folder / file.filename());
  expect_like_lapack(file.filename());
}

TEST_P(Accuracy, OfCudasSolveHoldsForAnyWidthInBothPrecisions) {
  if (!has_gpu()) GTEST_SKIP() << "there is no CUDA device";
  for (const std::string sizes : {"--n 40 --tile 7", "--n 700 --tile 33", "--n 1001 --tile 333"}) {
    for (const char* precision : {"single", "double"}) {
      EXPECT_LT(
          report("cholesky " + sizes + " --precision " + precision, launch({"ORRERY_CPUS=0"}))["residual"],
          1);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Command, Accuracy, testing::Values(0, 2), RanksTest::name_of);

using MixedCommand = RanksTest;

TEST_P(MixedCommand, RefinesOrSaysThatItHasSolvedInDouble) {
  const Json refined = report("cholesky --n 300 --tile 64 --nrhs 2 --precision mixed --repeat 2", launch());
  EXPECT_EQ(refined["precision"], "mixed");
  EXPECT_EQ(refined["refined"], true);

  write_matrix("A.mtx", {{1, 1}, {1, 1 + 0x1p-40}});
  write_matrix("b.mtx", {{2}, {2 + 0x1p-40}});
  const Outcome outcome =
      run("cholesky --input A.mtx --rhs b.mtx --output x.mtx --precision mixed", launch());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_NE(outcome.err.find("solved in double precision, since"), std::string::npos) << outcome.err;
  EXPECT_TRUE(are_close(read_matrix("x.mtx"), {{1}, {1}}, 1e-3));

  expect_failure("cholesky --n 8 --precision mixed", 2, "give --rhs or --nrhs", launch());
}

INSTANTIATE_TEST_SUITE_P(, MixedCommand, testing::Values(0, 3), RanksTest::name_of);

}  // namespace
}  // namespace orrery::cli
