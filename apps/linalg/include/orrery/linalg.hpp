#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <orrery/export.hpp>
#include <orrery/tiled_matrix.hpp>

/// Dense linear algebra on tiled matrices of `float` or `double`.
///
/// The algorithms `cholesky`, `cholesky_solve` and `gemm` only submit tasks, so they overlap with each other
/// and with the program's own tasks. Their results and failures arrive with `Runtime::wait`. The matrices of
/// one call may have different distributions.
///
/// Every rank must make the collective calls in the same order, from one thread at a time, and never from
/// inside a task. A `site` parameter is the source location that messages name; leave it at its default.
namespace orrery::linalg {

/// Says whether `gemm` uses a matrix as it is, or its transpose.
enum class Op : std::uint8_t { none, transpose };

/// Selects one step of an algorithm, counted from 0, or the whole algorithm if it is empty. Submitting all
/// the steps in order gives the same result as the whole. Between two steps the matrices hold the algorithm's
/// entire state, so a checkpoint of the matrices is enough to resume it.
using Step = std::optional<std::int64_t>;

/// Submits the Cholesky factorisation A = L L^T. It is collective. If A is not positive definite,
/// `Runtime::wait` throws a `TaskError` that `failed_minor` recognises.
/// @param A A symmetric positive definite matrix, whose lower triangle is overwritten with L. The entries
///   above the diagonal are neither read nor written, so they need not be initialised.
/// @param step If given, only this step is submitted. There is one step for each column of tiles.
/// @param site The caller's source location.
/// @throws UsageError If A or its tiles are not square, or there is no such step. Nothing is then submitted.
template <class T>
ORRERY_API void cholesky(TiledMatrix<T>& A, Step step = {}, Runtime::Site site = Runtime::Site::current());

/// Tells whether an error means that `cholesky` was given a matrix that is not positive definite.
/// @return The order of the first leading minor that is not positive definite, as in LAPACK's `INFO`, or
///   nothing if the error has another cause.
ORRERY_API std::optional<std::int64_t> failed_minor(const TaskError& error);

/// Submits the solution of L L^T X = B. It is collective.
/// @param L The factor that `cholesky` leaves. Only its lower triangle is read.
/// @param B The right-hand sides, which are overwritten with X.
/// @param step If given, only this step is submitted. There are two steps for each row of tiles.
/// @param site The caller's source location.
/// @pre L is square, in square tiles. B is another matrix of the same runtime, with the same number of rows
///   and the same tile height as L.
/// @throws UsageError If the precondition does not hold, or there is no such step. Nothing is then submitted.
template <class T>
ORRERY_API void cholesky_solve(const TiledMatrix<T>& L, TiledMatrix<T>& B, Step step = {},
                               Runtime::Site site = Runtime::Site::current());

/// Tells how `mixed_solve` has found its solution.
struct MixedSolution {
  /// Why it has solved in double precision after all; empty if the refinement has converged.
  std::string fallback;
  /// The number of solves with the factor of lower precision.
  int iterations = 0;
};

/// Solves A X = B to the accuracy of `cholesky` and `cholesky_solve` in double precision, but factors A in a
/// lower one: on a CUDA device's tensor cores, and in single precision elsewhere. It then refines the
/// solution. If that does not converge, it solves in double precision by itself. It is collective, and begins
/// and ends with `Runtime::wait`. It needs half as much memory again as A's lower triangle takes.
/// @param A A symmetric positive definite matrix, of which only the lower triangle is read. It is
///   unchanged if the refinement converges, and is otherwise overwritten as by `cholesky`.
/// @param B The right-hand sides, which are overwritten with X.
/// @param site The caller's source location.
/// @return The same on all ranks.
/// @pre As for `cholesky_solve`.
/// @throws UsageError If the precondition does not hold.
/// @throws TaskError If A is not positive definite, which `failed_minor` recognises, or if an earlier task
///   has failed.
ORRERY_API MixedSolution mixed_solve(TiledMatrix<double>& A, TiledMatrix<double>& B,
                                     Runtime::Site site = Runtime::Site::current());

/// Submits the matrix product C = alpha op(A) op(B) + beta C. It is collective.
/// @param alpha The factor of the product.
/// @param A,op_a The left matrix, and whether to transpose it.
/// @param B,op_b The right matrix, and whether to transpose it.
/// @param beta The factor of C. If it is 0, C is not read, and may be unwritten or contain NaN.
/// @param C The matrix that receives the result.
/// @param step If given, only this step is submitted. There is one step for each column of tiles of op(A).
/// @param site The caller's source location.
/// @pre The matrices belong to one runtime, and C is neither A nor B. The sizes of op(A), op(B) and C
///   conform, and so do their tile sizes.
/// @throws UsageError If the precondition does not hold, or there is no such step. Nothing is then submitted.
template <class T>
ORRERY_API void gemm(std::type_identity_t<T> alpha, const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B,
                     Op op_b, std::type_identity_t<T> beta, TiledMatrix<T>& C, Step step = {},
                     Runtime::Site site = Runtime::Site::current());

/// Returns the grid of exactly `ranks` ranks that is closest to square, with `p >= q`. It is not collective.
/// @throws UsageError If `ranks` is less than 1.
ORRERY_API BlockCyclic choose_grid(int ranks);

/// Returns a good side for the square tiles of a matrix of about this order. The choice depends on the
/// workers and the memory limits of all ranks. It is collective, and all ranks get the same result if they
/// give the same order.
ORRERY_API std::int64_t choose_tile(Runtime& runtime, std::int64_t order);
/// Likewise for `mixed_solve`.
ORRERY_API std::int64_t choose_mixed_tile(Runtime& runtime, std::int64_t order);
/// Returns a good side for the square tiles of all three matrices of a `gemm` whose result has the size
/// `product`. It is collective, like `choose_tile`.
ORRERY_API std::int64_t choose_gemm_tile(Runtime& runtime, Size product);

/// The algorithm for which `choose_distribution` chooses.
enum class Algorithm : std::uint8_t { cholesky, gemm };

/// The choices that the caller of `choose_distribution` has already made.
struct DistributionWish {
  /// The kind of distribution, which must not be `custom`. If only `grid` is given, the kind is `cyclic`.
  std::optional<Distribution::Kind> kind;
  /// The process grid of a cyclic or balanced distribution. The default comes from `choose_grid`.
  std::optional<BlockCyclic> grid;
};

/// Chooses a distribution that suits an algorithm and the ranks' hardware. It is collective: all ranks give
/// the same arguments, and get the same result. The ranks' speeds come from the performance models, and no
/// kernel is run.
///
/// If `wish` is empty, the first of these rules that applies decides:
/// - With one rank, the distribution is cyclic.
/// - Some ranks may get no tiles: those over 20 times slower than the fastest, if together they have under a
///   twentieth of the speed, and those that share another's GPU but not its memory. The rules below then
///   apply to the other ranks, and the result may be a custom distribution.
/// - If the fastest rank is more than 1.2 times as fast as the slowest, it is balanced.
/// - For `Algorithm::gemm`, it is cyclic.
/// - With 3 or more ranks, it is symmetric if `Distribution::has_symmetric` allows that.
/// - Otherwise, it is balanced for equal speeds.
///
/// @tparam T The element type, `float` or `double`.
/// @param runtime The runtime whose ranks will own the tiles.
/// @param algorithm The algorithm that will run on the matrices.
/// @param order The order of the matrices.
/// @param tile The side of their square tiles.
/// @param wish The kind or the grid, if the caller has already chosen them.
/// @throws UsageError If `order` or `tile` is less than 1, or if the wish cannot be met. That is so for a
///   custom distribution, for a symmetric one with a grid or with an unsuitable number of ranks, and for a
///   grid that is invalid or has more ranks than the runtime.
template <class T>
ORRERY_API Distribution choose_distribution(Runtime& runtime, Algorithm algorithm, std::int64_t order,
                                            std::int64_t tile, const DistributionWish& wish = {});

/// Loads the GPU libraries and their kernels for square tiles of side `tile`, so that the first tasks need
/// not. It is collective, and ends with `Runtime::wait`, so it also waits for all earlier tasks.
/// @tparam T The element type, `float` or `double`.
/// @throws TaskError If any task has failed since the last wait.
template <class T>
ORRERY_API void warm_up(Runtime& runtime, std::int64_t tile, Runtime::Site site = Runtime::Site::current());

/// Does what `warm_up` does, for the kernels of `mixed_solve`.
ORRERY_API void warm_up_mixed(Runtime& runtime, std::int64_t tile,
                              Runtime::Site site = Runtime::Site::current());

/// Returns the name, version and kernels of the BLAS library that CPU workers use. It is not collective.
ORRERY_API std::string describe_blas();

}  // namespace orrery::linalg
