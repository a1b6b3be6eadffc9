#pragma once

#include <gmock/gmock.h>

#include <string>

#include "apps/linalg/reference.hpp"

namespace orrery::testing {

/// Collective. Spoils one pivot of a matrix, expects every rank to name its minor in the same words, and then
/// factors and solves with the mended matrix in the same tiles.
template <class T>
void expect_failure_and_recovery(Runtime& runtime, const Distribution& distribution, std::int64_t n,
                                 std::int64_t tile, std::int64_t minor, double pivot) {
  const Dense good = positive_definite_matrix(n);
  const Dense rhs = random_matrix({n, 1}, 2);
  Dense bad = good;
  bad(minor - 1, minor - 1) = pivot;
  auto A = tiled<T>(runtime, bad, {tile, tile}, distribution, Tiles::lower);
  auto X = tiled<T>(runtime, rhs, {tile, tile}, distribution);
  const auto solve = [&] {
    linalg::cholesky(A);
    linalg::cholesky_solve(A, X);
    runtime.wait();
  };

  std::string message = "(nothing was thrown)";
  try {
    solve();
  } catch (const TaskError& error) {
    message = error.what();
    EXPECT_THAT(error.failure().file, ::testing::EndsWith("not_positive_definite.hpp"));
    EXPECT_EQ(linalg::failed_minor(error), minor);
    const int owner = A.owner({(minor - 1) / tile, (minor - 1) / tile});
    const Machine& machine = runtime.machine();
    const bool is_lent = machine.shares_memory && !machine.gpu_drivers.empty();
    EXPECT_EQ(error.failure().rank, is_lent ? machine.gpu_drivers[owner] : owner);
  }
  EXPECT_THAT(message,
              ::testing::EndsWith("leading minor " + std::to_string(minor) + " is not positive definite"));
  EXPECT_THAT(runtime.all_gather(message), ::testing::Each(message));

  A.generate(good, Tiles::lower);
  X.generate(rhs);
  solve();
  const Dense L = reference_cholesky(good);
  EXPECT_TRUE(agrees(A, L, n, Tiles::lower));
  EXPECT_TRUE(agrees(X, reference_solve(L, rhs), n));
}

}  // namespace orrery::testing
