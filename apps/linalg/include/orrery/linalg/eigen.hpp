// Eigenvalues and eigenvectors of Hermitian matrices.
//
// The reduction to tridiagonal form and the eigenvectors are not distributed. They are one task, on one rank,
// which calls cuSOLVER if `eigh_memory` fits a GPU, and otherwise LAPACK on all of that rank's cores.
#pragma once

#include <cstddef>
#include <vector>

#include <orrery/linalg/blas.hpp>

namespace orrery::linalg {

/// The largest order of an eigenproblem. LAPACK counts its workspace in 32 bits.
inline constexpr std::int64_t largest_eigh_order = 32766;

/// Returns the bytes that a GPU needs to solve an eigenproblem of this order. A host needs half as many.
template <class T>
constexpr std::size_t eigh_memory(std::int64_t order) {
  return 6 * sizeof(T) * order * order;
}

/// Returns the eigenvalues of A in ascending order, on every rank. It waits for them, and submits copying the
/// orthonormal eigenvectors to the columns of Z.
/// @param A A triangle of a Hermitian matrix, which is left unchanged. Of a general view, the lower triangle
///   is used.
/// @param Z It has the size of A, and may be unwritten.
/// @throws UsageError On every rank, if an entry of A is not finite or its order is too large.
/// @throws TaskError On every rank, if a task that writes A has failed, or the solver does not converge.
template <class T>
ORRERY_API std::vector<double> eigh(const TiledView<T>& A, const TiledView<T>& Z,
                                    Site site = Site::current());
/// Returns the eigenvalues alone.
template <class T>
ORRERY_API std::vector<double> eigvalsh(const TiledView<T>& A, Site site = Site::current());

/// The form of a generalised eigenproblem, numbered as by LAPACK's `ITYPE`.
enum class Pencil : std::uint8_t {
  ax_lbx = 1,  ///< A x = lambda B x, with Z^H B Z = I.
  abx_lx = 2,  ///< A B x = lambda x, with Z^H B Z = I.
  bax_lx = 3   ///< B A x = lambda x, with Z^H B^-1 Z = I.
};

/// Solves a generalised eigenproblem. Its reduction to a standard one is distributed.
/// @param B A triangle of a positive definite matrix, which `cholesky` overwrites. If that fails, this call
///   throws the `TaskError` that `failed_minor` recognises.
template <class T>
ORRERY_API std::vector<double> eigh(const TiledView<T>& A, const TiledView<T>& B, const TiledView<T>& Z,
                                    Pencil pencil = Pencil::ax_lbx, Site site = Site::current());
/// Returns the eigenvalues alone.
template <class T>
ORRERY_API std::vector<double> eigvalsh(const TiledView<T>& A, const TiledView<T>& B,
                                        Pencil pencil = Pencil::ax_lbx, Site site = Site::current());

}  // namespace orrery::linalg
