#include "checks/sums.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>

namespace orrery::linalg {
namespace {

using Reals = std::vector<double>;

/// y -= tile x, or with the tile's transpose.
template <class T>
void subtract_product(MatrixView<const T> tile, bool transposed, const double* x, double* y) {
  for (std::int64_t j = 0; j < tile.cols; ++j) {
    const T* column = &tile(0, j);
    if (transposed) {
      y[j] -= std::transform_reduce(column, column + tile.rows, x, 0.0);
    } else {
      const double factor = x[j];
      for (std::int64_t i = 0; i < tile.rows; ++i) y[i] -= column[i] * factor;
    }
  }
}

/// x = tile^-1 x for the tile's lower triangle, or with its transpose.
template <class T>
void substitute(MatrixView<const T> tile, bool transposed, double* x) {
  for (std::int64_t turn = 0; turn < tile.cols; ++turn) {
    const std::int64_t j = transposed ? tile.cols - 1 - turn : turn;
    const MatrixView<const T> below{&tile(j, j) + 1, tile.rows - j - 1, 1, tile.ld};
    if (transposed) subtract_product(below, true, x + j + 1, x + j);
    x[j] /= tile(j, j);
    if (!transposed) subtract_product(below, false, x + j, x + j + 1);
  }
}

/// Solves with a distributed factor and one vector, which every rank has. It uses loops on the host, in
/// double precision: as tasks, such thin products would distort the stored models of the factorisation's
/// kernels.
template <class T>
class VectorSolver {
 public:
  explicit VectorSolver(const TiledMatrix<T>& L)
      : factor_{L}, runtime_{L.runtime()}, in_column_(L.tiles().rows), in_row_(L.tiles().rows) {
    for (const TileIndex tile : L.owned_tiles(Tiles::lower)) {
      if (tile.row == tile.col) continue;
      in_column_[tile.col].push_back(tile);
      in_row_[tile.row].push_back(tile);
    }
  }

  /// Collective. x = (L L^T)^-1 x
  void solve(Reals& x) {
    sweep(x, false);
    sweep(x, true);
    runtime_.together([&] {
      if (failure_) std::rethrow_exception(failure_);
    });
  }

 private:
  /// Until its step, a block of x is the sum of what the ranks have there.
  void sweep(Reals& x, bool transposed) {
    if (runtime_.rank() != 0) std::ranges::fill(x, 0);
    const std::int64_t tiles = factor_.tiles().rows;
    for (std::int64_t step = 0; step < tiles; ++step) {
      const std::int64_t k = transposed ? tiles - 1 - step : step;
      const std::span block{x.data() + start(k), x.data() + std::min(start(k + 1), factor_.size().rows)};
      runtime_.all_reduce(block);
      if (factor_.owner({k, k}) == runtime_.rank()) {
        attempt([&] { substitute(*runtime_.read(factor_(k, k), {}), transposed, block.data()); });
      } else {
        std::ranges::fill(block, 0);
      }
      runtime_.all_reduce(block);
      attempt([&] { update(transposed ? in_row_[k] : in_column_[k], transposed, block.data(), x); });
    }
  }

  /// Each tile changes another block of x, so threads can share them out.
  void update(std::span<const TileIndex> tiles, bool transposed, const double* solved, Reals& x) const {
    constexpr std::int64_t entries_worth_a_thread = 1 << 19;
    // A tile that is held cannot go to disk.
    const std::size_t most_held = runtime_.machine().memory_limit != 0 ? 1 : tiles.size();
    for (; !tiles.empty(); tiles = tiles.subspan(most_held)) {
      std::vector<Acquired<MatrixView<const T>>> held;
      for (const auto [i, j] : tiles.first(most_held)) held.push_back(runtime_.read(factor_(i, j), {}));
      const std::int64_t entries = std::ssize(held) * held.front()->rows * held.front()->cols;
      const std::int64_t threads = std::min({entries / entries_worth_a_thread + 1, std::ssize(held),
                                             std::int64_t{std::max(runtime_.machine().cores, 1)}});
      const auto take_share = [&](std::int64_t thread) {
        for (std::int64_t at = thread; at < std::ssize(held); at += threads)
          subtract_product(*held[at], transposed, solved,
                           &x[start(transposed ? tiles[at].col : tiles[at].row)]);
      };
      std::vector<std::future<void>> others;
      for (std::int64_t thread = 1; thread < threads; ++thread)
        others.push_back(std::async(std::launch::async | std::launch::deferred, take_share, thread));
      take_share(0);
      for (auto& other : others) other.get();
    }
  }

  /// A rank that cannot read a tile must still take part in the other ranks' sums.
  void attempt(const auto& step) {
    try {
      if (!failure_) step();
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
  }

  std::int64_t start(std::int64_t tile) const { return tile * factor_.tile_size().rows; }

  const TiledMatrix<T>& factor_;
  Runtime& runtime_;
  /// This rank's tiles below the diagonal.
  std::vector<std::vector<TileIndex>> in_column_;
  std::vector<std::vector<TileIndex>> in_row_;
  std::exception_ptr failure_;
};

double one_norm(const Reals& x) {
  double sum = 0;
  for (const double entry : x) sum += std::abs(entry);
  return std::isnan(sum) ? HUGE_VAL : sum;
}

}  // namespace

template <class T>
double scaled_inverse_norm(const TiledMatrix<T>& L, const std::vector<double>& scale) {
  const std::size_t n = scale.size();
  VectorSolver<T> solver{L};
  // Applies the inverse, and returns by how much the 1-norm has grown.
  const auto apply = [&](Reals& x) {
    const double before = one_norm(x);
    std::ranges::transform(x, scale, x.begin(), std::divides{});
    solver.solve(x);
    std::ranges::transform(x, scale, x.begin(), std::divides{});
    return one_norm(x) / before;
  };

  Reals x(n, 1);
  double estimate = apply(x);
  if (n == 1) return estimate;
  // The gradient of the norm points to the column of the inverse to try next.
  constexpr int most_columns = 4;
  std::size_t column = n;
  for (int tried = 0; tried < most_columns && std::isfinite(estimate); ++tried) {
    for (double& entry : x) entry = std::copysign(1, entry);
    apply(x);
    const auto steepest = std::ranges::max_element(x, {}, [](double entry) { return std::abs(entry); });
    if (column != n && x[column] >= std::abs(*steepest)) break;
    column = steepest - x.begin();
    std::ranges::fill(x, 0);
    x[column] = 1;
    const double growth = apply(x);
    if (growth <= estimate) break;
    estimate = growth;
  }
  // This vector catches the matrices on which that search is known to stall.
  for (std::size_t i = 0; i < n; ++i)
    x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / static_cast<double>(n - 1));
  return std::max(estimate, apply(x));
}

template double scaled_inverse_norm(const TiledMatrix<float>&, const std::vector<double>&);
template double scaled_inverse_norm(const TiledMatrix<double>&, const std::vector<double>&);

}  // namespace orrery::linalg
