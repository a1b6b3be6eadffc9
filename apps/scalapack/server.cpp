// Each routine works on a copy in Orrery's own tiles, so until it has succeeded it can still pass the call
// on. That is how every error gets ScaLAPACK's own treatment.

#include "server.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <initializer_list>

#include <orrery/linalg.hpp>

#include "agreement.hpp"
#include "redistribution.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

using linalg::Op;

/// The program's line is not known, and one of this library's would mean nothing in a message.
constexpr Runtime::Site no_site{};

/// Collective. `arguments` are those beside the matrices'.
bool all_can_serve(const Seat& seat, bool is_valid, std::vector<std::int64_t> arguments,
                   std::initializer_list<Submatrix> matrices) {
  for (const Submatrix& matrix : matrices) {
    is_valid = is_valid && matrix.is_valid();
    matrix.list_global_arguments(arguments);
  }
  arguments.push_back(is_valid ? 1 : 0);
  return agree(seat.communicator, std::move(arguments)) && is_valid;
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
    return least_dimension().value || grid.has_accelerator_or(fewest_cores);
  }

  TiledMatrix<T> tiles_for(const Submatrix& matrix) {
    return {grid.runtime(), matrix.size, {tile_, tile_}, distribution_, nullptr, no_site};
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

  /// All ranks get the same answer.
  bool copies_in(const Submatrix& matrix, Entries entries, TiledMatrix<T>& tiles) {
    if (redistribute(grid, matrix, entries, Direction::into_tiles, tiles)) return true;
    wait();
    return false;
  }

  /// Waits for the tasks, and copies their result out if they have succeeded. All ranks get the same answer.
  bool delivers(const Submatrix& matrix, Entries entries, TiledMatrix<T>& tiles) {
    if (const std::optional<TaskError> error = wait()) {
      if (!linalg::failed_minor(*error) && grid.runtime().rank() == 0) explain_passing_on(error->what());
      return false;
    }
    return redistribute(grid, matrix, entries, Direction::out_of_tiles, tiles);
  }

  Grid grid;

 private:
  std::optional<TaskError> wait() {
    try {
      grid.runtime().wait();
      return std::nullopt;
    } catch (const TaskError& error) {
      return error;
    }
  }

  std::int64_t tile_;
  Distribution distribution_;
};

template <class T>
bool serve_potrf(const Call& call, const Seat& seat) {
  const int triangle = std::toupper(call.c.letter);
  const Submatrix a{call.c, seat, {call.n, call.n}};
  const bool is_valid = (triangle == 'L' || triangle == 'U') && a.whole.type == 1 && a.is_valid() &&
                        a.whole.rows.block == a.whole.cols.block && a.first_row % a.whole.rows.block == 0 &&
                        a.first_col % a.whole.cols.block == 0;
  if (!all_can_serve(seat, is_valid, {triangle}, {a})) return false;
  Work<T> work{seat, linalg::Algorithm::cholesky, a.size};
  if (!work.has_enough_workers()) return false;
  TiledMatrix<T> A = work.tiles_for(a);
  const Entries entries = triangle == 'L' ? Entries::lower : Entries::upper_transposed;
  if (!work.has_room_for(Tiles::lower, {&A}) || !work.copies_in(a, entries, A)) return false;
  linalg::cholesky(A, {}, no_site);
  return work.delivers(a, entries, A);
}

/// A factor of a product, which is `used` large once its letter has been applied.
struct Factor {
  Factor(const Call::Operand& operand, const Seat& seat, Size used)
      : is_valid{std::string_view{"NnTtCc"}.find(operand.letter) != std::string_view::npos},
        op{std::toupper(operand.letter) == 'N' ? Op::none : Op::transpose},
        matrix{operand, seat, op == Op::none ? used : Size{used.cols, used.rows}} {}

  bool is_valid;
  Op op;
  Submatrix matrix;
};

template <class T>
bool serve_gemm(const Call& call, const Seat& seat) {
  const Factor a{call.a, seat, {call.m, call.k}};
  const Factor b{call.b, seat, {call.k, call.n}};
  const Submatrix c{call.c, seat, {call.m, call.n}};
  // With alpha 0, the factors must not be read.
  if (!all_can_serve(seat, a.is_valid && b.is_valid && call.alpha != 0,
                     {static_cast<int>(a.op), static_cast<int>(b.op), std::bit_cast<std::int64_t>(call.alpha),
                      std::bit_cast<std::int64_t>(call.beta)},
                     {c, a.matrix, b.matrix}))
    return false;
  Work<T> work{seat, linalg::Algorithm::gemm, c.size};
  if (!work.has_enough_workers()) return false;
  TiledMatrix<T> A = work.tiles_for(a.matrix);
  TiledMatrix<T> B = work.tiles_for(b.matrix);
  TiledMatrix<T> C = work.tiles_for(c);
  if (!work.has_room_for(Tiles::all, {&A, &B, &C}) || !work.copies_in(a.matrix, Entries::all, A) ||
      !work.copies_in(b.matrix, Entries::all, B) || (call.beta != 0 && !work.copies_in(c, Entries::all, C)))
    return false;
  linalg::gemm<T>(static_cast<T>(call.alpha), A, a.op, B, b.op, static_cast<T>(call.beta), C, {}, no_site);
  return work.delivers(c, Entries::all, C);
}

bool serve_routine(const Call& call, const Seat& seat) {
  switch (call.routine) {
    case Routine::pspotrf: return serve_potrf<float>(call, seat);
    case Routine::pdpotrf: return serve_potrf<double>(call, seat);
    case Routine::psgemm: return serve_gemm<float>(call, seat);
    case Routine::pdgemm: return serve_gemm<double>(call, seat);
  }
  return false;
}

}  // namespace
}  // namespace orrery::scalapack

bool orrery_scalapack_serve(const orrery::scalapack::Call& call, const orrery::scalapack::Seat& seat) {
  using namespace orrery::scalapack;
  MPI_Comm grid = seat.communicator;
  // Ranks that differ in what they find large may have come with different calls.
  if (!agree(grid, {static_cast<int>(call.routine), least_dimension().value.value_or(-1)})) return false;
  try {
    return serve_routine(call, seat);
  } catch (const orrery::SettingError& error) {
    // A runtime that cannot start throws this on all ranks.
    if (rank_in(grid) == 0) explain_passing_on(error.what());
  } catch (const std::exception& error) {
    // The other ranks know nothing of this one, and would wait for ever.
    if (size_of(grid) > 1) end_job(error.what());
    explain_passing_on(error.what());
  }
  return false;
}
