#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <orrery/export.hpp>
#include <orrery/tiled_matrix.hpp>

/// Dense linear algebra on tiled matrices, in float and double. Every rank calls each routine. The algorithms
/// only submit tasks: the results, or the errors, come with `Runtime::wait`. Sizes or tiles that do not match
/// throw UsageError at once.
namespace orrery::linalg {

enum class Op : std::uint8_t { none, transpose };

/// Makes an algorithm submit only this step, counted from 0. The steps in order give the same result as the
/// whole, and between two of them the matrices hold all its state, as a checkpoint needs.
using Step = std::optional<std::int64_t>;

/// Overwrites the lower triangle of a symmetric positive definite A with L, where A = L L^T. The entries
/// above the diagonal are neither read nor written, so those tiles need not exist. It has a step for each
/// column of tiles.
template <class T>
ORRERY_API void cholesky(TiledMatrix<T>& A, Step step = {}, Runtime::Site site = Runtime::Site::current());

/// If `cholesky` caused this error, the order of the leading minor that is not positive definite.
ORRERY_API std::optional<std::int64_t> failed_minor(const TaskError& error);

/// Overwrites B with the solution of L L^T X = B. It has two steps for each row of tiles.
template <class T>
ORRERY_API void cholesky_solve(const TiledMatrix<T>& L, TiledMatrix<T>& B, Step step = {},
                               Runtime::Site site = Runtime::Site::current());

/// C = alpha op(A) op(B) + beta C. If beta is 0, C is not read, and need not have been written. It has a
/// step for each column of tiles of op(A).
template <class T>
ORRERY_API void gemm(std::type_identity_t<T> alpha, const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B,
                     Op op_b, std::type_identity_t<T> beta, TiledMatrix<T>& C, Step step = {},
                     Runtime::Site site = Runtime::Site::current());

/// The grid that is closest to square, with at least as many rows as columns.
ORRERY_API BlockCyclic choose_grid(int ranks);

/// Collective: a good tile size for matrices of about this order, the same on all ranks.
ORRERY_API std::int64_t choose_tile(Runtime& runtime, std::int64_t order);
/// Likewise, for the three matrices of a `gemm` whose result has this size.
ORRERY_API std::int64_t choose_gemm_tile(Runtime& runtime, Size product);

enum class Algorithm : std::uint8_t { cholesky, gemm };

/// What the caller has decided already. A grid alone means cyclic.
struct DistributionWish {
  std::optional<Distribution::Kind> kind;
  std::optional<BlockCyclic> grid;
};

/// Collective: a distribution for matrices of this order, the same on all ranks. Unless the wish says which,
/// it is balanced if the ranks' modelled speeds differ by over 20%. Otherwise a Cholesky's is symmetric if
/// that spares messages, or else balanced, and a product's is cyclic. Throws UsageError for a wish that
/// cannot be met.
template <class T>
ORRERY_API Distribution choose_distribution(Runtime& runtime, Algorithm algorithm, std::int64_t order,
                                            std::int64_t tile, const DistributionWish& wish = {});

/// Collective, and waits. Loads the GPU libraries and their kernels for this tile size, which the first tasks
/// would otherwise do.
template <class T>
ORRERY_API void warm_up(Runtime& runtime, std::int64_t tile, Runtime::Site site = Runtime::Site::current());

/// The name, version and kernels of the BLAS in use.
ORRERY_API std::string describe_blas();

}  // namespace orrery::linalg
