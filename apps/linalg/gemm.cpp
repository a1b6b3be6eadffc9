#include <fmt/format.h>

#include <orrery/linalg.hpp>

#include "algorithms.hpp"
#include "blocks.hpp"
#include "codelets.hpp"
#include "loans.hpp"
#include "sweep.hpp"

namespace orrery::linalg {
namespace {

Size oriented(Size size, Op op) { return op == Op::none ? size : Size{size.cols, size.rows}; }

void require_conforming(const char* what, Size a, Size b, Size c) {
  if (a.cols != b.rows || c != Size{a.rows, b.cols}) {
    throw UsageError{fmt::format("the {} do not match: {} x {} times {} x {} into {} x {}", what, a.rows,
                                 a.cols, b.rows, b.cols, c.rows, c.cols)};
  }
}

template <class T>
void require_one_runtime(const TiledMatrix<T>& A, const TiledMatrix<T>& B, const TiledMatrix<T>& C) {
  if (&C == &A || &C == &B || &C.runtime() != &A.runtime() || &C.runtime() != &B.runtime()) {
    throw UsageError{"the product must go to another matrix of the same runtime"};
  }
}

/// A tile of op(M).
template <class T>
TileRef<T> oriented_at(const TiledMatrix<T>& M, Op op, std::int64_t row, std::int64_t col) {
  return op == Op::none ? at(M, row, col) : at(M, col, row);
}

}  // namespace

template <class T>
Effort submit_gemm(T alpha, const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b, T beta,
                   TiledMatrix<T>& C, Step only, Runtime::Site site) {
  require_conforming("sizes", oriented(A.size(), op_a), oriented(B.size(), op_b), C.size());
  require_conforming("tiles", oriented(A.tile_size(), op_a), oriented(B.tile_size(), op_b), C.tile_size());

  const auto [rows, cols] = C.tiles();
  const Range steps = steps_of(only, oriented(A.tiles(), op_a).cols);
  TileTasks tasks{C.runtime(), site};
  // C(i,j) = alpha op(A)(i,k) op(B)(k,j) + (beta or 1) C(i,j)
  const auto update = [&](std::int64_t i, std::int64_t j, std::int64_t k) {
    const auto submit = [&](const auto& codelet) {
      tasks.submit({.priority = static_cast<int>(-only.value_or(0))}, codelet, alpha,
                   oriented_at(A, op_a, i, k), op_a, oriented_at(B, op_b, k, j), op_b, k == 0 ? beta : T{1},
                   at(C, i, j));
    };
    k == 0 && beta == 0 ? submit(Codelets<T>::template gemm<Out>) : submit(Codelets<T>::template gemm<InOut>);
  };

  // Alone, each block of C is finished in turn, so that it can leave a GPU while the next is computed. A few
  // tiles a side keep it busy while the factors arrive.
  if (const auto owner = sole_owner(C, Tiles::all);
      owner && owner == sole_owner(A, Tiles::all) && owner == sole_owner(B, Tiles::all)) {
    if (owner != C.runtime().rank() && C.tiles_here(Tiles::all).empty()) return tasks.effort();
    constexpr double usual_side = 4;
    const std::size_t bytes = std::max({tile_bytes(A), tile_bytes(B), tile_bytes(C)});
    const double side = std::min(block_side(room_in_tiles(C.runtime().machine(), bytes)), usual_side);
    for (const Block& block : blocks_of(C.tiles(), Tiles::all, static_cast<std::int64_t>(side))) {
      for (std::int64_t k = steps.first; k < steps.end; ++k) {
        for (std::int64_t j = block.cols.first; j < block.cols.end; ++j) {
          for (std::int64_t i = block.rows.first; i < block.rows.end; ++i) update(i, j, k);
        }
      }
    }
    return tasks.effort();
  }

  // Across ranks the sum goes a panel at a time, so that a rank holds few of the others' tiles.
  const Lines columns{C.tiles_here(Tiles::all), Lines::Along::columns};
  for (std::int64_t k = steps.first; k < steps.end; ++k) {
    const Sweep sweep{columns, 0, rows,
                      [&](std::int64_t i) { return oriented_at(A, op_a, i, k).is_owned(); }};
    for (std::int64_t j = 0; j < cols; ++j)
      sweep.along(j, 0, oriented_at(B, op_b, k, j), [&](std::int64_t i) { update(i, j, k); });
    for (std::int64_t i = 0; i < rows; ++i) tasks.done_with(oriented_at(A, op_a, i, k));
    for (std::int64_t j = 0; j < cols; ++j) tasks.done_with(oriented_at(B, op_b, k, j));
  }
  return tasks.effort();
}

template <class T>
void gemm(std::type_identity_t<T> alpha, const TiledMatrix<T>& A, Op op_a, const TiledMatrix<T>& B, Op op_b,
          std::type_identity_t<T> beta, TiledMatrix<T>& C, Step step, Runtime::Site site) {
  require_one_runtime(A, B, C);
  for (const auto* matrix : {&A, &B, &std::as_const(C)}) matrix->require_unsplit(Tiles::all);
  Loans loans{C.runtime(), site};
  if (!step) loans.to_drivers(A, Tiles::all).to_drivers(B, Tiles::all).to_drivers(C, Tiles::all);
  loans.during([&] { submit_gemm(alpha, A, op_a, B, op_b, beta, C, step, site); });
}

template Effort submit_gemm(double, const TiledMatrix<double>&, Op, const TiledMatrix<double>&, Op, double,
                            TiledMatrix<double>&, Step, Runtime::Site);
template void gemm<float>(float, const TiledMatrix<float>&, Op, const TiledMatrix<float>&, Op, float,
                          TiledMatrix<float>&, Step, Runtime::Site);
template void gemm<double>(double, const TiledMatrix<double>&, Op, const TiledMatrix<double>&, Op, double,
                           TiledMatrix<double>&, Step, Runtime::Site);

}  // namespace orrery::linalg
