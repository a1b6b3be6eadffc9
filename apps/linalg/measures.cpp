#include <orrery/linalg/measures.hpp>

#include <array>
#include <cmath>
#include <mutex>
#include <numeric>

#include <orrery/residuals.hpp>

#include "algorithms.hpp"
#include "call.hpp"
#include "equilibration.hpp"
#include "host_reads.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// A NaN wins.
double larger(double a, double b) { return std::isnan(a) || a > b ? a : b; }

double largest(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0, larger);
}

/// Collective. Each block starts from 0 and takes in its runs by `add(so_far, run, times)`. The blocks'
/// results are then combined.
template <class Result, class T>
Result fold(const TiledView<T>& A, const auto& add, const auto& combine, Site site) {
  // In the order of the blocks, so that the result does not depend on the threads.
  std::map<std::pair<std::int64_t, std::int64_t>, Result> of_blocks;
  std::mutex mutex;
  const auto visit = [&](const StoredBlock<T>& block) {
    Result own = 0;
    block.for_each_run([&](std::span<const T> run, int times) { own = add(own, run, times); });
    const std::scoped_lock lock{mutex};
    of_blocks[{block.col, block.row}] = own;
  };
  read_blocks(A, visit, site);
  Result total = 0;
  for (const auto& [place, own] : of_blocks) total = combine(total, own);
  A.matrix().runtime().all_reduce(std::span{&total, 1}, combine);
  return total;
}

template <class Sum, class Real>
Sum sum_of_squares(std::span<const Real> numbers) {
  // Separate sums can share a vector register.
  std::array<Sum, 8> sums{};
  const std::size_t whole = numbers.size() - numbers.size() % sums.size();
  for (std::size_t at = 0; at < whole; at += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += Sum{numbers[at + lane]} * numbers[at + lane];
  }
  for (const Sum number : numbers.subspan(whole)) sums[0] += number * number;
  return std::reduce(sums.begin(), sums.end());
}

template <class T>
Wide root_of_squares(const TiledView<T>& A, Site site) {
  const auto add = [](Wide so_far, std::span<const T> run, int times) {
    const std::span parts{reinterpret_cast<const RealOf<T>*>(run.data()),
                          run.size() * (is_complex<T> ? 2 : 1)};
    // Extended precision is slow, so it is only for squares that have overflowed, or may have underflowed.
    const auto quick = sum_of_squares<double>(parts);
    return so_far + times * (quick > 1e-280 && std::isfinite(quick) ? quick : sum_of_squares<Wide>(parts));
  };
  return std::sqrt(fold<Wide>(A, add, std::plus{}, site));
}

template <class T>
double largest_magnitude(const TiledView<T>& A, Site site) {
  const auto add = [](double so_far, std::span<const T> run, int /*times*/) {
    for (const WithPrecision<T, double> entry : run) {
      // This bound rules out most entries, and costs far less than a complex magnitude.
      const double bound = std::abs(std::real(entry)) + (is_complex<T> ? std::abs(std::imag(entry)) : 0);
      if (!(bound <= so_far)) [[unlikely]]
        so_far = larger(so_far, std::abs(entry));
    }
    return so_far;
  };
  return fold<double>(A, add, larger, site);
}

}  // namespace

template <class T>
std::vector<double> column_sums(const TiledView<T>& A, const Equilibration& scale, Site site) {
  std::vector<double> sums(A.size().cols);
  std::mutex mutex;
  const auto visit = [&](const StoredBlock<T>& block) {
    const auto [form, row, col, entries] = block;
    const auto& of_rows = form.is_transposed() ? scale.cols : scale.rows;
    const auto& of_cols = form.is_transposed() ? scale.rows : scale.cols;
    std::vector<double> by_row(entries.rows);
    std::vector<double> by_col(entries.cols);
    for (std::int64_t j = 0; j < entries.cols; ++j) {
      for (auto [i, end] = block.rows_in(j); i < end; ++i) {
        const double size = std::abs(WithPrecision<T, double>{block.value(i, j)});
        const double term = of_rows.empty() ? size : size * of_rows[row + i] * of_cols[col + j];
        by_col[j] += term;
        if (!form.is_mirrored() || !block.is_diagonal(i, j)) by_row[i] += term;
      }
    }
    const std::scoped_lock lock{mutex};
    if (form.is_mirrored() || form.is_transposed()) add_at(sums, row, by_row);
    if (form.is_mirrored() || !form.is_transposed()) add_at(sums, col, by_col);
  };
  read_blocks(A, visit, site);
  A.matrix().runtime().all_reduce(std::span{sums});
  return sums;
}

template <class T>
double norm(const TiledView<T>& A, Norm which, Site site) {
  if (which == Norm::frobenius) return static_cast<double>(root_of_squares(A, site));
  if (which == Norm::max) return largest_magnitude(A, site);
  return largest(column_sums(which == Norm::one ? A : A.transposed(), {}, site));
}

template <class T>
Wide frobenius_norm(const TiledView<T>& A) {
  return root_of_squares(A, {});
}

template <class T>
std::vector<WithPrecision<T, double>> diagonal(const TiledView<T>& A, Site site) {
  const Region& region = A.region();
  std::vector<WithPrecision<T, double>> values(std::min(region.rows, region.cols));
  const auto visit = [&](const StoredBlock<T>& block) {
    const std::int64_t end = std::min(block.row + block.entries.rows, block.col + block.entries.cols);
    for (std::int64_t at = std::max(block.row, block.col); at < end; ++at) {
      const T value = region.form.structure == Structure::unit ? T{1}
                      : region.form.structure == Structure::hermitian
                          ? without_imaginary(block.entries(at - block.row, at - block.col))
                          : block.entries(at - block.row, at - block.col);
      values[at] = region.form.is_conjugated() ? conjugate_of(value) : value;
    }
  };
  // Only the tiles on the diagonal are in both triangles.
  const TiledView<T> stored = A.matrix().block(region.row, region.col, region.rows, region.cols);
  read_blocks(stored.lower(), stored.upper(), visit, site);
  A.matrix().runtime().all_reduce(std::span{values});
  return values;
}

template <class T>
WithPrecision<T, double> trace(const TiledView<T>& A, Site site) {
  const auto values = diagonal(A, site);
  return std::accumulate(values.begin(), values.end(), WithPrecision<T, double>{});
}

template <class T>
LogDeterminant<T> triangular_log_determinant(const TiledView<T>& A, Site site) {
  require_triangle("the matrix", A.region());
  WithPrecision<T, double> sign = 1;
  Wide sum = 0;
  for (const auto entry : diagonal(A, site)) {
    sign *= entry == 0.0 ? entry : entry / std::abs(entry);
    sum += std::log(Wide{std::abs(entry)});
  }
  return {static_cast<T>(sign == 0.0 ? sign : sign / std::abs(sign)), static_cast<double>(sum)};
}

template <class T>
double cholesky_log_determinant(const TiledView<T>& factor, Site site) {
  return 2 * triangular_log_determinant(lower_factor(factor), site).log_magnitude;
}

template <class T>
LogDeterminant<T> lu_log_determinant(const TiledView<T>& factors, const Pivots& pivots, Site site) {
  require_size("the matrix of these pivots", factors.size(),
               {pivots.panels().rows.size(), pivots.panels().cols.size()});
  LogDeterminant<T> result = triangular_log_determinant(factors.upper(), site);
  std::int64_t row = 0;
  for (const std::int64_t other : pivots.interchanges(site)) {
    if (other != row++) result.sign = -result.sign;
  }
  return result;
}

#define ORRERY_INSTANCES(T)                                                                  \
  template std::vector<double> column_sums(const TiledView<T>&, const Equilibration&, Site); \
  template double norm(const TiledView<T>&, Norm, Site);                                     \
  template Wide frobenius_norm(const TiledView<T>&);                                         \
  template std::vector<WithPrecision<T, double>> diagonal(const TiledView<T>&, Site);        \
  template WithPrecision<T, double> trace(const TiledView<T>&, Site);                        \
  template LogDeterminant<T> triangular_log_determinant(const TiledView<T>&, Site);          \
  template double cholesky_log_determinant(const TiledView<T>&, Site);                       \
  template LogDeterminant<T> lu_log_determinant(const TiledView<T>&, const Pivots&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
