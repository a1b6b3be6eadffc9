#pragma once

#include <limits>

#include <orrery/linalg/blas.hpp>

#include "tile_tasks.hpp"

namespace orrery::linalg {

/// Tasks of an earlier turn go first.
inline TaskOptions in_turn(std::int64_t turn, std::optional<int> rank = {}) {
  return {.priority = static_cast<int>(-std::min<std::int64_t>(turn, std::numeric_limits<int>::max())),
          .rank = rank};
}
/// The turns of solves start here, so that they come after any factorisation that they overlap with.
inline constexpr std::int64_t after_factorisations = std::numeric_limits<int>::max() / 2;

/// The tasks of BLAS and LAPACK, on pieces. With a factor of 0 for its result, a task does not read that.
template <class T>
class BlasTasks : public TileTasks {
 public:
  using TileTasks::TileTasks;
  using Options = TaskOptions;

  /// c = alpha a b + beta c
  void gemm(const Options& options, T alpha, const Piece<T>& a, const Piece<T>& b, T beta, const Piece<T>& c);
  /// c = alpha a a^H + beta c, for a Hermitian c
  void herk(const Options& options, RealOf<T> alpha, const Piece<T>& a, RealOf<T> beta, const Piece<T>& c);
  /// b = alpha a b, for a triangle a
  void trmm(const Options& options, T alpha, const Piece<T>& a, const Piece<T>& b);
  /// b = alpha a^-1 b. If `first` places a in its matrix, the task fails if a is singular.
  void trsm(const Options& options, T alpha, const Piece<T>& a, const Piece<T>& b,
            std::optional<std::int64_t> first = {});
  /// b = alpha a + beta b
  void add(const Options& options, T alpha, const Piece<T>& a, T beta, const Piece<T>& b);
  /// a = beta a + the matrix of those two values
  void fill(const Options& options, T off_diagonal, T on_diagonal, T beta, const Piece<T>& a);

  // These work in place on a triangle, which `first` places in its matrix.

  /// a = l, where a = l l^H
  void potrf(const Options& options, const Piece<T>& a, std::int64_t first);
  /// a = a^-1
  void trtri(const Options& options, const Piece<T>& a, std::int64_t first);
  /// a = the lower triangle of a^H a
  void lauum(const Options& options, const Piece<T>& a);

  /// Collective. The rate at which each rank could update tiles of this side.
  static std::vector<double> speeds(Runtime& runtime, std::int64_t side);
};

}  // namespace orrery::linalg
