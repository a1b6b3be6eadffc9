// The choices that a user should not have to make.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <orrery/linalg/mixed.hpp>

namespace orrery::linalg {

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

/// The algorithm for which a layout is chosen. `any` is a compromise among them.
enum class Algorithm : std::uint8_t { cholesky, gemm, lu, qr, any };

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
/// - For `Algorithm::gemm` and `Algorithm::any`, it is cyclic.
/// - For `Algorithm::lu` and `Algorithm::qr`, it is balanced for their flops, on a grid of few rows.
/// - With 3 or more ranks, it is symmetric if `Distribution::has_symmetric` allows that.
/// - Otherwise, it is balanced for equal speeds.
///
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

/// The square tiles of a matrix, and their owners.
struct Layout {
  std::int64_t tile = 0;
  Distribution distribution;
};

/// Chooses both the tile and the distribution for a matrix of any shape. For `Algorithm::gemm`, `size` is
/// that of the product.
/// @param wish,tile What the caller has already chosen.
/// @throws UsageError As `choose_distribution` does.
template <class T>
ORRERY_API Layout choose_layout(Runtime& runtime, Algorithm algorithm, Size size,
                                const DistributionWish& wish = {}, std::optional<std::int64_t> tile = {});

/// Returns an unwritten matrix with the layout that `choose_layout` gives.
template <class T>
TiledMatrix<T> make_matrix(Runtime& runtime, Size size, Algorithm algorithm = Algorithm::any,
                           Site site = Site::current()) {
  const auto [tile, distribution] = choose_layout<T>(runtime, algorithm, size);
  return {runtime, size, {tile, tile}, distribution, {}, site};
}

/// Returns an unwritten matrix of any size that has the tile size and the distribution of A's matrix. Such
/// matrices work fastest together.
template <class T>
TiledMatrix<T> matrix_like(const TiledView<T>& A, Size size, Site site = Site::current()) {
  const TiledMatrix<T>& model = A.matrix();
  return {model.runtime(), size, model.tile_size(), model.distribution(), {}, site};
}

/// Returns the flop/s at which each rank would multiply square tiles of this side on all its workers, by the
/// performance models. It is collective, and all ranks get the same result.
/// @throws UsageError If `tile` is less than 1.
template <class T>
ORRERY_API std::vector<double> gemm_rates(Runtime& runtime, std::int64_t tile);

/// Calls `Runtime::release_memory`, and also frees the GPU memory that the kernels keep for their
/// temporaries. It is not collective.
ORRERY_API void release_memory(Runtime& runtime);

/// Loads the GPU libraries and their kernels for square tiles of side `tile`, so that the first tasks need
/// not. It is collective, and ends with `Runtime::wait`, so it also waits for all earlier tasks.
/// @throws TaskError If any task has failed since the last wait.
template <class T>
ORRERY_API void warm_up(Runtime& runtime, std::int64_t tile, Site site = Site::current());
/// Does the same for the kernels of one algorithm. `warm_up` loads those of Cholesky and GEMM.
template <class T>
ORRERY_API void warm_up_for(Runtime& runtime, Algorithm algorithm, std::int64_t tile,
                            Site site = Site::current());

/// Does what `warm_up` does, for the kernels of `mixed_solve`.
ORRERY_API void warm_up_mixed(Runtime& runtime, std::int64_t tile, Site site = Site::current());
/// Likewise, also for `mixed_lu_solve` and for complex numbers.
template <DoublePrecision T>
ORRERY_API void warm_up_mixed_for(Runtime& runtime, Algorithm algorithm, std::int64_t tile,
                                  Site site = Site::current());

/// Returns the name and version of the BLAS library that CPU workers really call, or if it does not tell
/// them, its path. It is not collective.
ORRERY_API std::string describe_blas();

}  // namespace orrery::linalg
