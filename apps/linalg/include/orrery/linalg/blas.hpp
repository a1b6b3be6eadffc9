// Products, triangular solves, and operations on each entry.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include <orrery/tiled_matrix.hpp>

namespace orrery::linalg {

using Site = Runtime::Site;

/// Selects one step of an algorithm, counted from 0, or the whole algorithm if it is empty. Submitting all
/// the steps in order gives the same result as the whole, up to the order of the sums in a product. Between
/// two steps the matrices hold the algorithm's entire state, so a checkpoint of the matrices is enough to
/// resume it.
using Step = std::optional<std::int64_t>;

/// A factor for matrices of `T`. Any number that converts to `T` will do.
template <class T>
using Factor = std::type_identity_t<T>;

/// Submits the matrix product C = alpha A B + beta C. A and B may have any structure. If C is a triangle,
/// only that is computed.
/// @param beta If it is 0, C is not read, and may be unwritten or contain NaN.
/// @param step If given, only this step is submitted. There is one step for each column of tiles of A.
template <class T>
ORRERY_API void gemm(Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, Factor<T> beta,
                     const TiledView<T>& C, Step step = {}, Site site = Site::current());
/// Submits C = alpha op_a(A) op_b(B) + beta C.
template <class T>
void gemm(Factor<T> alpha, const TiledView<T>& A, Op op_a, const TiledView<T>& B, Op op_b, Factor<T> beta,
          const TiledView<T>& C, Step step = {}, Site site = Site::current()) {
  gemm<T>(alpha, A.with(op_a), B.with(op_b), beta, C, step, site);
}

/// Submits C = alpha A B + beta C from the left, or C = alpha B A + beta C from the right.
/// @param A A triangle of a Hermitian matrix. Of a general view, the lower triangle is used.
template <class T>
void hemm(Side side, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, Factor<T> beta,
          const TiledView<T>& C, Site site = Site::current()) {
  side == Side::left ? gemm<T>(alpha, A.hermitian(), B, beta, C, {}, site)
                     : gemm<T>(alpha, B, A.hermitian(), beta, C, {}, site);
}

/// Submits C = alpha A A^H + beta C. Pass `A.adjoint()` for A^H A.
/// @param C A triangle of a Hermitian matrix. Of a general view, the lower triangle is used.
template <class T>
void herk(RealOf<T> alpha, const TiledView<T>& A, RealOf<T> beta, const TiledView<T>& C,
          Site site = Site::current()) {
  gemm<T>(alpha, A, A.adjoint(), beta, C.hermitian(), {}, site);
}

/// Submits C = alpha A B^H + conj(alpha) B A^H + beta C, where C is as for `herk`.
template <class T>
ORRERY_API void her2k(Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B, RealOf<T> beta,
                      const TiledView<T>& C, Site site = Site::current());

/// Submits B = alpha A B from the left, or B = alpha B A from the right.
/// @param A A square triangle, such as `L.lower().adjoint()`.
template <class T>
ORRERY_API void trmm(Side side, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B,
                     Site site = Site::current());

/// Submits B = alpha A^-1 B from the left, or B = alpha B A^-1 from the right. If the diagonal has a zero,
/// `Runtime::wait` throws a `TaskError` that `failed_pivot` recognises.
/// @param A A square triangle, such as `L.lower().adjoint()`.
template <class T>
ORRERY_API void trsm(Side side, Factor<T> alpha, const TiledView<T>& A, const TiledView<T>& B,
                     Site site = Site::current());

/// Submits the inversion of a square triangle in place. It fails as `trsm` does.
template <class T>
ORRERY_API void triangular_inverse(const TiledView<T>& A, Site site = Site::current());

/// Tells whether an error means that a matrix is singular or rank-deficient.
/// @return The number of the pivot, diagonal entry or column that shows it, counted from 1 as in LAPACK's
///   `INFO`, or nothing if the error has another cause.
ORRERY_API std::optional<std::int64_t> failed_pivot(const TaskError& error);

/// Submits B = alpha A + beta B. If beta is 0, B is not read, and may be unwritten or contain NaN. A and B
/// may be opposite triangles of one matrix.
template <class T>
ORRERY_API void add(Factor<T> alpha, const TiledView<T>& A, Factor<T> beta, const TiledView<T>& B,
                    Site site = Site::current());
/// Submits B = A. `copy(L.lower(), B)` also writes the zeros above the diagonal of B.
template <class T>
void copy(const TiledView<T>& A, const TiledView<T>& B, Site site = Site::current()) {
  add<T>(1, A, 0, B, site);
}
/// Submits B = A^T.
template <class T>
void transpose(const TiledView<T>& A, const TiledView<T>& B, Site site = Site::current()) {
  add<T>(1, A.transposed(), 0, B, site);
}
/// Submits B = A, where B has the other precision, or is complex in the same precision.
template <class From, class To>
  requires(is_complex<From> == is_complex<To> ? !std::is_same_v<From, To> : std::is_same_v<From, RealOf<To>>)
ORRERY_API void convert(const TiledView<From>& A, const TiledView<To>& B, Site site = Site::current());

/// Submits A = alpha A. If alpha is 0, A is not read.
template <class T>
ORRERY_API void scale(Factor<T> alpha, const TiledView<T>& A, Site site = Site::current());
/// Submits A = A + shift I.
template <class T>
ORRERY_API void add_to_diagonal(Factor<T> shift, const TiledView<T>& A, Site site = Site::current());
/// Submits setting the entries of A to `off_diagonal`, and those of its diagonal to `on_diagonal`. So
/// `fill(A, 0, 1)` makes the identity.
template <class T>
ORRERY_API void fill(const TiledView<T>& A, Factor<T> off_diagonal, Factor<T> on_diagonal,
                     Site site = Site::current());

}  // namespace orrery::linalg
