#include "checks/sums.hpp"

#include <mutex>

#include "host_reads.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// The complex product is written out, since the library's is a call that also handles infinities.
template <class T>
void add_term(Terms<T>& terms, T entry, bool conjugates, const Terms<T>& factor) {
  const Wide real = std::real(entry);
  if constexpr (is_complex<T>) {
    const Wide imaginary = conjugates ? -entry.imag() : entry.imag();
    terms.sum += std::complex{real * factor.sum.real() - imaginary * factor.sum.imag(),
                              real * factor.sum.imag() + imaginary * factor.sum.real()};
    terms.squares += (real * real + imaginary * imaginary) * factor.squares;
  } else {
    terms.sum += real * factor.sum;
    terms.squares += real * real * factor.squares;
  }
}

/// The block times x. Sums run in a register, since storing a long double is slow. Eight columns stay in the
/// cache meanwhile.
template <class T>
Column<T> sums_of_rows(const StoredBlock<T>& block, bool conjugates, const Column<T>& x) {
  Column<T> sums(block.entries.rows);
  for (std::int64_t first = 0; first < block.entries.cols; first += 8) {
    const std::int64_t end = std::min(first + 8, block.entries.cols);
    for (std::int64_t i = 0; i < block.entries.rows; ++i) {
      const bool is_inside = block.form.stores(block.row + i, block.col + first) &&
                             block.form.stores(block.row + i, block.col + end - 1) &&
                             !block.is_diagonal(i, first) && !block.is_diagonal(i, end - 1);
      Terms<T> terms = sums[i];
      for (std::int64_t j = first; j < end; ++j) {
        if (is_inside) {
          add_term(terms, block.entries(i, j), conjugates, x[block.col + j]);
        } else if (block.rows_in(j).has(i)) {
          add_term(terms, block.value(i, j), conjugates, x[block.col + j]);
        }
      }
      sums[i] = terms;
    }
  }
  return sums;
}

/// The block's transpose times x. A mirror image has no diagonal.
template <class T>
Column<T> sums_of_columns(const StoredBlock<T>& block, bool conjugates, const Column<T>& x) {
  Column<T> sums(block.entries.cols);
  for (std::int64_t j = 0; j < block.entries.cols; ++j) {
    Terms<T> terms;
    for (auto [i, end] = block.rows_in(j); i < end; ++i) {
      if (!block.is_diagonal(i, j)) {
        add_term(terms, block.entries(i, j), conjugates, x[block.row + i]);
      } else if (!block.form.is_mirrored()) {
        add_term(terms, block.value(i, j), conjugates, x[block.row + i]);
      }
    }
    sums[j] = terms;
  }
  return sums;
}

}  // namespace

template <class T>
Column<T> multiply(const TiledView<T>& A, const Column<T>& x) {
  detail::require(std::ssize(x) == A.size().cols, sizes_differ);
  const Form& form = A.region().form;
  const bool as_stored = form.is_mirrored() || !form.is_transposed();
  const bool as_transposed = form.is_mirrored() || form.is_transposed();
  const bool is_hermitian = form.structure == Structure::hermitian;
  // The transpose of a Hermitian matrix is its conjugate.
  const bool conjugates = form.is_conjugated() != (is_hermitian && form.is_transposed());
  Column<T> y(A.size().rows);
  std::mutex mutex;
  const auto visit = [&](const StoredBlock<T>& block) {
    const Column<T> by_row = as_stored ? sums_of_rows(block, conjugates, x) : Column<T>{};
    const Column<T> by_col =
        as_transposed ? sums_of_columns(block, conjugates != is_hermitian, x) : Column<T>{};
    const std::scoped_lock lock{mutex};
    if (as_stored) add_at(y, block.row, by_row);
    if (as_transposed) add_at(y, block.col, by_col);
  };
  read_blocks(A, visit, {});
  A.matrix().runtime().all_reduce(std::span{y});
  return y;
}

template <class T>
std::vector<TiledDot<T>> dot_with_columns(const Column<T>& x, const TiledView<T>& A) {
  std::vector<TiledDot<T>> dots(A.size().cols);
  std::mutex mutex;
  const auto visit = [&](const StoredBlock<T>& block) {
    const std::int64_t first = block.form.is_transposed() ? block.row : block.col;
    std::vector<TiledDot<T>> of_tile(block.form.is_transposed() ? block.entries.rows : block.entries.cols);
    block.for_each([&](std::int64_t i, std::int64_t j, T entry) {
      const auto term = WithPrecision<T, Wide>{entry} * x[i].sum;
      of_tile[j - first].sum += term;
      of_tile[j - first].of_terms += std::abs(term);
    });
    for (TiledDot<T>& dot : of_tile) dot.of_tiles = std::abs(dot.sum);
    const std::scoped_lock lock{mutex};
    add_at(dots, first, of_tile);
  };
  read_blocks(A, visit, {});
  A.matrix().runtime().all_reduce(std::span{dots});
  return dots;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define ORRERY_INSTANCES(T)                                           \
  template Column<T> multiply(const TiledView<T>&, const Column<T>&); \
  template std::vector<TiledDot<T>> dot_with_columns(const Column<T>&, const TiledView<T>&);
// NOLINTEND(bugprone-macro-parentheses)
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
