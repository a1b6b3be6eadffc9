// What a kernel does for one entry, on the host and on a CUDA device alike. It is C++17.
#pragma once

#include <cstdint>
#include <type_traits>

#include <orrery/linalg/form.hpp>

namespace orrery::linalg {

/// Stored entries, and the form in which they stand for a matrix.
template <class T>
struct Stored {
  MatrixView<T> entries;
  Form form;
};

template <class T>
ORRERY_ANYWHERE T conjugate_of(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return {value.real(), -value.imag()};
  }
}

template <class T>
ORRERY_ANYWHERE T without_imaginary(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return {value.real(), 0};
  }
}

/// Entry (i, j) of the matrix that `x` stands for.
template <class T>
ORRERY_ANYWHERE T entry_of(const Stored<const T>& x, std::int64_t i, std::int64_t j) {
  const std::int64_t row = x.form.is_transposed() ? j : i;
  const std::int64_t col = x.form.is_transposed() ? i : j;
  const bool is_stored = x.form.stores(row, col);
  if (!is_stored && x.form.is_triangular()) return row == col ? T{1} : T{0};
  const bool is_hermitian = x.form.structure == Structure::hermitian;
  const T value = is_stored ? x.entries(row, col) : x.entries(col, row);
  if (is_hermitian && row == col) return without_imaginary(value);
  return x.form.is_conjugated() != (is_hermitian && !is_stored) ? conjugate_of(value) : value;
}

/// y = alpha x + beta y + shift I. A term whose factor is 0 is not read, and a factor of 1 changes no bit.
/// Where x has no entries, it is all ones. The op of y is none.
template <class T>
struct Combination {
  T alpha;
  Stored<const T> x;
  T beta;
  Stored<T> y;
  /// In place of alpha on the diagonal, where x has no entries.
  T on_diagonal;

  ORRERY_ANYWHERE void compute(std::int64_t i, std::int64_t j) const {
    if (!y.form.stores(i, j)) return;
    T& target = y.entries(i, j);
    T value = x.entries.data != nullptr ? times(alpha, entry_of(x, i, j)) : i == j ? on_diagonal : alpha;
    if (!(beta == T{0})) value = value + times(beta, target);
    target = i == j && y.form.structure == Structure::hermitian ? without_imaginary(value) : value;
  }
  ORRERY_ANYWHERE static T times(T factor, T value) { return factor == T{1} ? value : factor * value; }
};

/// y = diag(of_rows) x diag(of_cols), in another type. Null factors are all ones. The op of y is none.
template <class From, class To>
struct Conversion {
  Stored<const From> x;
  const double* of_rows;
  const double* of_cols;
  Stored<To> y;

  ORRERY_ANYWHERE void compute(std::int64_t i, std::int64_t j) const {
    if (!y.form.stores(i, j)) return;
    const From value = entry_of(x, i, j);
    const auto scaled = [&](double part) {
      return of_rows != nullptr ? of_rows[i] * part * of_cols[j] : part;
    };
    if constexpr (std::is_arithmetic_v<To>) {
      y.entries(i, j) = static_cast<To>(scaled(value));
    } else if constexpr (std::is_arithmetic_v<From>) {
      y.entries(i, j) = To(static_cast<typename To::value_type>(scaled(value)), 0);
    } else {
      y.entries(i, j) = To(static_cast<typename To::value_type>(scaled(value.real())),
                           static_cast<typename To::value_type>(scaled(value.imag())));
    }
  }
};

/// The sum of the magnitudes of the parts.
template <class T>
ORRERY_ANYWHERE double magnitude_of(T value) {
  const auto absolute = [](double part) { return part < 0 ? -part : part; };
  if constexpr (std::is_arithmetic_v<T>) {
    return absolute(value);
  } else {
    return absolute(value.real()) + absolute(value.imag());
  }
}

/// Tells which rows of a matrix show a singularity. With no bound, those have a zero on the diagonal.
/// Otherwise they have an entry that is not below the bound.
template <class T>
struct EntryCheck {
  MatrixView<const T> entries;
  double bound = 0;

  ORRERY_ANYWHERE std::int64_t rows() const {
    return bound == 0 && entries.cols < entries.rows ? entries.cols : entries.rows;
  }
  ORRERY_ANYWHERE bool fails(std::int64_t i) const {
    if (bound == 0) return entries(i, i) == T{0};
    for (std::int64_t j = 0; j < entries.cols; ++j) {
      if (!(magnitude_of(entries(i, j)) < bound)) return true;
    }
    return false;
  }
};

/// Raises each entry in row j of `probes` to the largest magnitude in column j of a block, times a weight
/// between 1 and 2 whose size and sign look random. `first` places the block's columns in their matrix.
template <class T>
struct ColumnProbe {
  Stored<const T> block;
  std::int64_t first;
  MatrixView<T> probes;

  ORRERY_ANYWHERE void compute(std::int64_t j, std::int64_t probe) const {
    double largest = 0;
    for (std::int64_t i = 0; i < (block.form.is_transposed() ? block.entries.cols : block.entries.rows);
         ++i) {
      const double size = magnitude_of(entry_of(block, i, j));
      largest = size > largest ? size : largest;
    }
    auto bits = static_cast<std::uint64_t>((first + j) * probes.cols + probe + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9 >> 53;
    const double weighted = (1 + static_cast<double>(bits >> 1) / 1024) * largest;
    if (weighted > magnitude_of(probes(j, probe))) probes(j, probe) = T(bits % 2 == 0 ? weighted : -weighted);
  }
};

/// The columns of the tile that holds a panel's pivots. Rows count from the top of the panel.
enum PivotColumn : std::uint8_t {
  pivot_interchange,  ///< As in LAPACK, counted from 1.
  pivot_source,       ///< The row that all the interchanges together bring to this one.
  pivot_target,       ///< The row that they take this one to.
  pivot_columns
};

/// Fills in row i of the other columns from the interchanges.
ORRERY_ANYWHERE inline void compose_interchanges(MatrixView<std::int64_t> pivots, std::int64_t i) {
  const auto after = [&](std::int64_t step, std::int64_t row) {
    const std::int64_t other = pivots(step, pivot_interchange) - 1;
    return row == step ? other : row == other ? step : row;
  };
  std::int64_t source = i;
  std::int64_t target = i;
  for (std::int64_t step = 0; step < pivots.rows; ++step) {
    source = after(pivots.rows - 1 - step, source);
    target = after(step, target);
  }
  pivots(i, pivot_source) = source;
  pivots(i, pivot_target) = target;
}

/// Some consecutive rows of a column of tiles. Entry (i, j) is at `data[(i - first) * down + j * across]`.
template <class T>
struct RowRun {
  T* data;
  std::int64_t first;
  std::int64_t count;
  std::int64_t down;
  std::int64_t across;

  ORRERY_ANYWHERE bool has(std::int64_t i) const { return first <= i && i < first + count; }
  ORRERY_ANYWHERE T& operator()(std::int64_t i, std::int64_t j) const {
    return data[(i - first) * down + j * across];
  }
};

/// A solve t x = alpha x in place for many vectors x, where t is lower triangular, in terms of steps between
/// entries, which may be negative.
struct Substitution {
  std::int64_t order;
  std::int64_t vectors;
  bool is_unit;
  /// The offset of t's first entry from the first that is stored, and the steps to the next row and column.
  std::int64_t t_first;
  std::int64_t t_down;
  std::int64_t t_across;
  /// Likewise for the first vector's first entry, its next entry, and the next vector.
  std::int64_t x_first;
  std::int64_t x_along;
  std::int64_t x_between;
};

}  // namespace orrery::linalg
