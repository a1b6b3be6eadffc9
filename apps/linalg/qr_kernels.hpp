// The kernels of QR. A block reflector is H = I - V T V^H, where T is an upper triangle.
#pragma once

#include <cmath>
#include <limits>

#include "panel.hpp"
#include "tile_codelet.hpp"

namespace orrery::linalg {

/// leaf = H R. The slot receives T, and below that the top of V. So the updates need not read the first
/// piece, whose R the merges change.
template <class T>
struct FactorLeaf : TileKernel {
  using Number = T;
  using Pieces = std::vector<Operand<T>>;
  using Signature = linalg::Signature<Many<InOut<Matrix<T>>>, Out<Matrix<T>>, Scratch<Vector<T>>>;
  static constexpr bool is_urgent = true;

  static void run(Blas<T>& blas, const Pieces& leaf, Operand<T> slot, VectorView<T> room) {
    on_stacked(blas, leaf, room, [&](Operand<T> stack) {
      blas.geqrt(stack.entries(), slot.entries());
      Operations<T>::copy(blas, stack.block(0, 0, slot.rows(), slot.cols()), slot.unit_lower());
    });
  }
  static double flops(const Pieces& leaf, const auto&... /*rest*/) {
    const auto n = static_cast<double>(leaf.front().cols());
    return 2 * n * n * (static_cast<double>(total_rows(leaf)) - n / 3);
  }
};

/// [upper; lower] = H [R; 0], for two triangles. V is the identity above a triangle.
template <class T>
struct MergeTriangles : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<InOut<Matrix<T>>, In<Matrix<T>>, Out<Matrix<T>>, Out<Matrix<T>>>;
  static constexpr bool is_urgent = true;

  static void run(Blas<T>& blas, Operand<T> upper, Input<T> lower, Operand<T> t, Operand<T> v) {
    const std::int64_t n = upper.cols();
    const auto stack = blas.temporary(2 * n, n);
    Operations<T>::copy(blas, upper.upper(), stack.block(0, 0, n, n));
    Operations<T>::copy(blas, lower.upper(), stack.block(n, 0, n, n));
    blas.geqrt(stack.entries(), t.entries());
    Operations<T>::copy(blas, stack.block(0, 0, n, n), upper.upper());
    Operations<T>::copy(blas, stack.block(n, 0, n, n), v);
  }
  static double flops(Operand<T> upper, const auto&... /*rest*/) {
    return 2.0 / 3 * std::pow(upper.cols(), 3);
  }
};

/// c = op(H) c, for the rows of a leaf: those of its triangle, and the rest
template <class T>
struct ReflectLeaf : TileKernel {
  using Number = T;
  using Signature =
      linalg::Signature<Op, In<Matrix<T>>, Many<In<Matrix<T>>>, InOut<Matrix<T>>, Many<InOut<Matrix<T>>>>;

  static void run(Blas<T>& blas, Op op, Input<T> slot, const std::vector<Input<T>>& v, Operand<T> top,
                  const std::vector<Operand<T>>& rest) {
    using Do = Operations<T>;
    // W = V^H C
    const auto room = blas.temporary(top.cols(), top.rows());
    const Operand<T> w = room.adjoint();
    Do::copy(blas, top, w);
    Do::multiply_in_place(blas, 1, slot.unit_lower().adjoint(), w);
    for (std::size_t i = 0; i < v.size(); ++i) Do::multiply(blas, {1, v[i].adjoint(), rest[i], 1, w});
    // W = op(T) W
    Do::multiply_in_place(blas, 1, slot.upper().with(op), w);
    // C -= V W
    std::vector<Product<T>> updates;
    updates.reserve(v.size());
    for (std::size_t i = 0; i < v.size(); ++i) updates.push_back({-1, v[i], w, 1, rest[i]});
    Do::multiply(blas, updates);
    Do::multiply_in_place(blas, 1, slot.unit_lower(), w);
    Do::add(blas, -1, w, 1, top);
  }
  static double flops(Op, Input<T>, const std::vector<Input<T>>& v, Operand<T> top, const auto& /*rest*/) {
    return 1.0 * top.rows() * top.cols() * (4 * total_rows(v) + 3 * top.rows());
  }
};

/// [upper; lower] = op(H) [upper; lower], for the reflector of a merge
template <class T>
struct ReflectPair : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<Op, In<Matrix<T>>, In<Matrix<T>>, InOut<Matrix<T>>, InOut<Matrix<T>>>;

  static void run(Blas<T>& blas, Op op, Input<T> t, Input<T> v, Operand<T> lower, Operand<T> upper) {
    using Do = Operations<T>;
    // W = op(T) (upper + V^H lower)
    const auto w = blas.temporary(upper.rows(), upper.cols());
    Do::copy(blas, lower, w);
    Do::multiply_in_place(blas, 1, v.upper().adjoint(), w);
    Do::add(blas, 1, upper, 1, w);
    Do::multiply_in_place(blas, 1, t.upper().with(op), w);
    // upper -= W, and lower -= V W
    Do::add(blas, -1, Operand<T>{w}, 1, upper);
    Do::multiply_in_place(blas, 1, v.upper(), w);
    Do::add(blas, -1, Operand<T>{w}, 1, lower);
  }
  static double flops(Op, Input<T> t, Input<T>, Operand<T> lower, Operand<T>) {
    return 3.0 * t.rows() * t.rows() * lower.cols();
  }
};

/// Sets row j of the probes to random multiples of the size of column j of R. The second parameter places the
/// columns in R.
template <class T>
struct ProbeColumns : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<Many<In<Matrix<T>>>, std::int64_t, PartlyOut<Matrix<T>>>;

  static void run(Blas<T>& blas, const std::vector<Input<T>>& column, std::int64_t first, Operand<T> probes) {
    Operations<T>::fill(blas, 0, 0, 0, probes);
    for (const Input<T>& block : column) blas.probe_columns({block.stored(), first, probes.entries()});
  }
  static double flops(const std::vector<Input<T>>& column, std::int64_t, Operand<T> probes) {
    return 4.0 * total_rows(column) * probes.rows() * probes.cols();
  }
};

/// Fails if R^-H has made a probe as large as only rounding errors in R can. The task writes a piece of the
/// solution, so that a failure poisons that.
template <class T>
struct CheckRank : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<In<Matrix<T>>, std::int64_t, InOut<Matrix<T>>>;

  static void run(Blas<T>& blas, Input<T> probes, std::int64_t first, Operand<T> /*solution*/) {
    blas.check_entries(
        {probes.entries(), 1 / (16 * static_cast<double>(std::numeric_limits<RealOf<T>>::epsilon()))}, first);
  }
  static double flops(Input<T> probes, const auto&... /*rest*/) {
    return 1.0 * probes.rows() * probes.cols();
  }
};

}  // namespace orrery::linalg
