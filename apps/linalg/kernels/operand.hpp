#pragma once

#include <cstdint>
#include <type_traits>

#include <orrery/linalg/numbers.hpp>

#include "kernels/entries.hpp"

namespace orrery::linalg {

/// What a kernel works on: a region of a tile in some device's memory. Sizes and indexes are those of the
/// matrix that it stands for. An operand of real numbers is never conjugated.
template <class T>
class Operand {
 public:
  Operand(MatrixView<T> tile, const Region& region) : tile_{tile}, region_{region} {
    if constexpr (!is_complex<std::remove_const_t<T>>)
      region_.form.op = region.form.is_transposed() ? Op::transpose : Op::none;
  }
  Operand(MatrixView<T> all) : Operand{all, {0, 0, all.rows, all.cols}} {}
  template <class Mutable>
    requires std::is_same_v<const Mutable, T>
  Operand(const Operand<Mutable>& other) : Operand{other.tile_, other.region_} {}

  std::int64_t rows() const { return region_.height(); }
  std::int64_t cols() const { return region_.width(); }
  const Form& form() const { return region_.form; }
  Op op() const { return form().op; }
  /// As they lie in memory.
  MatrixView<T> entries() const { return tile_.block(region_.row, region_.col, region_.rows, region_.cols); }
  Stored<T> stored() const { return {entries(), form()}; }
  /// The steps in memory to the next row and the next column.
  std::int64_t down() const { return form().is_transposed() ? tile_.ld : 1; }
  std::int64_t across() const { return form().is_transposed() ? 1 : tile_.ld; }
  /// Whether BLAS takes it as a factor of a product.
  bool is_plain() const { return form().is_general() && op() != Op::conjugate; }

  Operand with(Op op) const { return {tile_, region_.with(op)}; }
  Operand adjoint() const { return with(Op::adjoint); }
  Operand block(std::int64_t i, std::int64_t j, std::int64_t m, std::int64_t n) const {
    return {tile_, region_.block(i, j, m, n)};
  }
  Operand as(Structure structure, bool is_lower) const { return {tile_, region_.as(structure, is_lower)}; }
  Operand upper() const { return as(Structure::triangular, false); }
  Operand unit_lower() const { return as(Structure::unit, true); }

 private:
  template <class>
  friend class Operand;

  MatrixView<T> tile_;
  Region region_;
};

template <class T>
using Input = Operand<const T>;

}  // namespace orrery::linalg
