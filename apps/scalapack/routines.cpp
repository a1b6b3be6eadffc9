// The routines that stand in for ScaLAPACK's. Each works on a copy in Orrery's own tiles, so until it has
// succeeded it can still pass the call on. That is how every error gets ScaLAPACK's own treatment.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <initializer_list>

#include <orrery/linalg.hpp>

#include "calls.hpp"
#include "redistribution.hpp"

namespace orrery::scalapack {
namespace {

using enum Direction;
using linalg::Op;

/// Collective over the grid. `arguments` are those beside the matrices'.
bool all_can_serve(bool is_valid, std::vector<std::int64_t> arguments,
                   std::initializer_list<Submatrix> matrices) {
  const Seat& seat = matrices.begin()->seat;
  for (const Submatrix& matrix : matrices) {
    is_valid = is_valid && matrix.seat.context == seat.context && matrix.is_valid();
    matrix.list_global_arguments(arguments);
  }
  arguments.insert(arguments.end(), {is_valid ? 1 : 0, least_dimension_set() ? 1 : 0});
  return seat.is_in_grid() && agree(seat, std::move(arguments)) && is_valid;
}

/// Chooses the tiles for one call, and makes its matrices.
template <class T>
class Work {
 public:
  Work(const Seat& seat, linalg::Algorithm algorithm, Size result)
      : grid{seat},
        tile_{algorithm == linalg::Algorithm::gemm ? linalg::choose_gemm_tile(grid.runtime(), result)
                                                   : linalg::choose_tile(grid.runtime(), result.rows)},
        distribution_{linalg::choose_distribution<T>(grid.runtime(), algorithm,
                                                     std::max(result.rows, result.cols), tile_)} {}

  /// On a few cores, ScaLAPACK may leave too little idle time to pay for the copies.
  bool has_enough_workers() {
    constexpr int fewest_cores = 4;
    return least_dimension_set() || grid.has_accelerator_or(fewest_cores);
  }

  TiledMatrix<T> tiles_for(const Submatrix& matrix) {
    return {grid.runtime(), matrix.size, {tile_, tile_}, distribution_};
  }

  bool has_room_for(Tiles which, std::initializer_list<const TiledMatrix<T>*> matrices) {
    std::size_t bytes = 0;
    for (const TiledMatrix<T>* matrix : matrices) {
      const Size size = matrix->size();
      bytes += matrix->owned_tiles(which).size() * sizeof(T) * std::min(tile_, size.rows) *
               std::min(tile_, size.cols);
    }
    return grid.has_room_for(bytes);
  }

  /// Waits for the tasks. All ranks get the same answer.
  bool succeeds() {
    try {
      grid.runtime().wait();
      return true;
    } catch (const TaskError& error) {
      if (!linalg::failed_minor(error) && grid.runtime().rank() == 0)
        fmt::print(stderr, "orrery: a call goes on to ScaLAPACK: {}\n", error.what());
      return false;
    }
  }

  Grid grid;

 private:
  std::int64_t tile_;
  Distribution distribution_;
};

template <class T>
bool serve_potrf(int triangle, T* local, const Submatrix& a) {
  // Small calls meet too, since ScaLAPACK answers sizes that differ between ranks with a code.
  const bool is_valid = is_worth_serving(a.size.rows, a.seat.rows * a.seat.cols) &&
                        (triangle == 'L' || triangle == 'U') && a.whole.type == 1 && a.is_valid() &&
                        a.whole.rows.block == a.whole.cols.block && a.first_row % a.whole.rows.block == 0 &&
                        a.first_col % a.whole.cols.block == 0;
  if (!all_can_serve(is_valid, {triangle}, {a})) return false;
  Work<T> work{a.seat, linalg::Algorithm::cholesky, a.size};
  if (!work.has_enough_workers()) return false;
  TiledMatrix<T> A = work.tiles_for(a);
  if (!work.has_room_for(Tiles::lower, {&A})) return false;
  const Entries entries = triangle == 'L' ? Entries::lower : Entries::upper_transposed;
  redistribute(work.grid, a, local, entries, into_tiles, A);
  linalg::cholesky(A);
  if (!work.succeeds()) return false;
  redistribute(work.grid, a, local, entries, out_of_tiles, A);
  return true;
}

/// A factor of a product, which is `used` large once its letter has been applied.
template <class T>
struct Factor {
  Factor(const char* letter, T* array, const int* descriptor, int row, int col, Size used)
      : is_valid{std::string_view{"NnTtCc"}.find(*letter) != std::string_view::npos},
        op{std::toupper(*letter) == 'N' ? Op::none : Op::transpose},
        local{array},
        matrix{descriptor, row, col, op == Op::none ? used : Size{used.cols, used.rows}} {}

  bool is_valid;
  Op op;
  T* local;
  Submatrix matrix;
};

template <class T>
bool serve_gemm(T alpha, const Factor<T>& a, const Factor<T>& b, T beta, T* local, const Submatrix& c) {
  // With alpha 0, the factors must not be read.
  if (!all_can_serve(a.is_valid && b.is_valid && alpha != 0,
                     {static_cast<int>(a.op), static_cast<int>(b.op),
                      std::bit_cast<std::int64_t>(double{alpha}), std::bit_cast<std::int64_t>(double{beta})},
                     {a.matrix, b.matrix, c}))
    return false;
  Work<T> work{c.seat, linalg::Algorithm::gemm, c.size};
  if (!work.has_enough_workers()) return false;
  TiledMatrix<T> A = work.tiles_for(a.matrix);
  TiledMatrix<T> B = work.tiles_for(b.matrix);
  TiledMatrix<T> C = work.tiles_for(c);
  if (!work.has_room_for(Tiles::all, {&A, &B, &C})) return false;
  redistribute(work.grid, a.matrix, a.local, Entries::all, into_tiles, A);
  redistribute(work.grid, b.matrix, b.local, Entries::all, into_tiles, B);
  if (beta != 0) redistribute(work.grid, c, local, Entries::all, into_tiles, C);
  linalg::gemm<T>(alpha, A, a.op, B, b.op, beta, C);
  if (!work.succeeds()) return false;
  redistribute(work.grid, c, local, Entries::all, out_of_tiles, C);
  return true;
}

/// Gives the call to ScaLAPACK unless `serve()` has done it.
template <Routine routine, class Serve, class... Arguments>
void serve_or_pass_on(Serve serve, Arguments... arguments) {
  static const auto next = reinterpret_cast<void (*)(Arguments...)>(original(routine));
  bool is_served = false;
  try {
    is_served = serve();
  } catch (const std::exception& error) {
    end_job(error.what());
  }
  count_call(routine, is_served);
  if (!is_served) next(arguments...);
}

using Int = const int*;

template <Routine routine, class T>
void potrf(const char* uplo, Int n, T* a, Int ia, Int ja, Int desc_a, int* info) {
  *info = 0;
  const auto serve = [&] { return serve_potrf(std::toupper(*uplo), a, {desc_a, *ia, *ja, {*n, *n}}); };
  // The last is Fortran's length of `uplo`.
  serve_or_pass_on<routine>(serve, uplo, n, a, ia, ja, desc_a, info, std::size_t{1});
}

template <Routine routine, class T>
void gemm(const char* trans_a, const char* trans_b, Int m, Int n, Int k, const T* alpha, T* a, Int ia, Int ja,
          Int desc_a, T* b, Int ib, Int jb, Int desc_b, const T* beta, T* c, Int ic, Int jc, Int desc_c) {
  const auto serve = [&] {
    const Submatrix result{desc_c, *ic, *jc, {*m, *n}};
    // Small products are the inner steps of other routines, which a meeting of all ranks would slow down.
    return is_worth_serving(std::min({*m, *n, *k}), result.seat.rows * result.seat.cols) &&
           serve_gemm<T>(*alpha, {trans_a, a, desc_a, *ia, *ja, {*m, *k}},
                         {trans_b, b, desc_b, *ib, *jb, {*k, *n}}, *beta, c, result);
  };
  serve_or_pass_on<routine>(serve, trans_a, trans_b, m, n, k, alpha, a, ia, ja, desc_a, b, ib, jb, desc_b,
                            beta, c, ic, jc, desc_c);
}

}  // namespace

extern "C" {

void pspotrf_(const char* uplo, Int n, float* a, Int ia, Int ja, Int desc_a, int* info) {
  potrf<Routine::pspotrf>(uplo, n, a, ia, ja, desc_a, info);
}

void pdpotrf_(const char* uplo, Int n, double* a, Int ia, Int ja, Int desc_a, int* info) {
  potrf<Routine::pdpotrf>(uplo, n, a, ia, ja, desc_a, info);
}

void psgemm_(const char* trans_a, const char* trans_b, Int m, Int n, Int k, const float* alpha, float* a,
             Int ia, Int ja, Int desc_a, float* b, Int ib, Int jb, Int desc_b, const float* beta, float* c,
             Int ic, Int jc, Int desc_c) {
  gemm<Routine::psgemm>(trans_a, trans_b, m, n, k, alpha, a, ia, ja, desc_a, b, ib, jb, desc_b, beta, c, ic,
                        jc, desc_c);
}

void pdgemm_(const char* trans_a, const char* trans_b, Int m, Int n, Int k, const double* alpha, double* a,
             Int ia, Int ja, Int desc_a, double* b, Int ib, Int jb, Int desc_b, const double* beta, double* c,
             Int ic, Int jc, Int desc_c) {
  gemm<Routine::pdgemm>(trans_a, trans_b, m, n, k, alpha, a, ia, ja, desc_a, b, ib, jb, desc_b, beta, c, ic,
                        jc, desc_c);
}
}

}  // namespace orrery::scalapack
