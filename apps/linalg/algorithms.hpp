// The loops of tasks that other algorithms build on. They do not check their arguments.
#pragma once

#include <orrery/linalg/lu.hpp>

#include "blas_tasks.hpp"

namespace orrery::linalg {

enum class Singular : std::uint8_t { fails, unchecked };

/// B = alpha A + beta B
template <class T>
void submit_add(BlasTasks<T>& tasks, Factor<T> alpha, const TiledView<T>& A, Factor<T> beta,
                const TiledView<T>& B);
/// A = beta A + the matrix of those two values
template <class T>
void submit_fill(BlasTasks<T>& tasks, Factor<T> off_diagonal, Factor<T> on_diagonal, Factor<T> beta,
                 const TiledView<T>& A);

/// C = alpha A B + beta C
template <class T>
void submit_gemm(BlasTasks<T>& tasks, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B,
                 Factor<T> beta, const TiledView<T>& C, Step only = {});

/// The cuts of a triangle that multiplies B from the left.
template <class T>
Cuts triangle_cuts(const TiledView<T>& A, const TiledView<T>& B) {
  return row_cuts(A).merge(col_cuts(A)).merge(row_cuts(B));
}
/// With few right-hand sides it is cheaper to take them to a factor's tiles, and back, than the reverse.
inline bool factor_stays(const Cuts& of_factor, const Cuts& of_sides) {
  return 2 * of_sides.size() < of_factor.tile();
}
/// sides = alpha triangle^-1 sides, with a step for each of the `triangle_cuts`
template <class T>
void submit_trsm(BlasTasks<T>& tasks, Factor<T> alpha, const TiledView<T>& triangle,
                 const TiledView<T>& sides, Singular singular, Step only = {});
template <class T>
void submit_triangular_inverse(BlasTasks<T>& tasks, const TiledView<T>& triangle);

/// The lower triangle L of A = L L^H, in a view of either triangle or of all of A.
template <class T>
TiledView<T> lower_factor(const TiledView<T>& A) {
  const Form& form = A.region().form;
  return form.is_general() || form.is_lower() ? A.lower() : A.adjoint().lower();
}
template <class T>
void submit_cholesky(BlasTasks<T>& tasks, const TiledView<T>& matrix, Step only = {});
template <class T>
void submit_cholesky_solve(BlasTasks<T>& tasks, const TiledView<T>& factor, const TiledView<T>& B,
                           Step only = {});

template <class T>
void submit_lu(BlasTasks<T>& tasks, const TiledView<T>& matrix, const Pivots& pivots, Step only = {});
template <class T>
void submit_lu_solve(BlasTasks<T>& tasks, const TiledView<T>& factors, const Pivots& pivots,
                     const TiledView<T>& B, Op op);

/// The turn of the tasks of step k of a factorisation that write column j. Only the nearest columns overtake
/// the rest of a step, so that a rank keeps the panels of only a few steps.
inline std::int64_t turn_with_lookahead(std::int64_t j, std::int64_t k, std::int64_t ahead) {
  return std::min(j, k + ahead);
}

}  // namespace orrery::linalg
