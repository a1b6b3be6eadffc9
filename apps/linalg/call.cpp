#include "call.hpp"

#include <fmt/format.h>

#include "algorithms.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"

namespace orrery::linalg {
namespace {

template <class T>
TiledMatrix<T> workspace_matrix(const TileTasks& tasks, const TiledView<T>& like, Cuts rows, Cuts cols) {
  const Region& region = like.region();
  if (region.form.is_transposed()) std::swap(rows, cols);
  const TiledMatrix<T>& model = like.matrix();
  const Distribution& given = model.distribution();
  std::vector pattern(given.period().rows, std::vector<int>(given.period().cols));
  for (std::int64_t i = 0; i < given.period().rows; ++i) {
    for (std::int64_t j = 0; j < given.period().cols; ++j) {
      const TileIndex tile{i + region.row / model.tile_size().rows, j + region.col / model.tile_size().cols};
      pattern[i][j] = borrower_of(model, given.owner(tile));
    }
  }
  return {tasks.runtime(),
          {rows.offset() + rows.size(), cols.offset() + cols.size()},
          {rows.tile(), cols.tile()},
          Distribution::custom(pattern),
          {},
          tasks.site()};
}

}  // namespace

std::string to_text(Size size) { return fmt::format("{} x {}", size.rows, size.cols); }

void require_size(const char* what, Size size, Size wanted) {
  if (size != wanted)
    throw UsageError{fmt::format("{} must be {}, not {}", what, to_text(wanted), to_text(size))};
}

void require_square(const char* what, Size size) {
  if (size.rows != size.cols) throw UsageError{fmt::format("{} must be square, not {}", what, to_text(size))};
}

void require_general(const char* what, const Region& region) {
  if (!region.form.is_general())
    throw UsageError{fmt::format("{} must be a whole matrix or block, not a triangle", what)};
}

void require_triangle(const char* what, const Region& region) {
  if (!region.form.is_triangular())
    throw UsageError{fmt::format("{} must be a triangle, such as A.lower() or A.upper()", what)};
  require_square(what, {region.height(), region.width()});
}

void require_system(Size matrix, const Region& sides) {
  require_square("the matrix", matrix);
  require_general("the right-hand sides", sides);
  require_size("the right-hand sides", {sides.height(), sides.width()}, {matrix.rows, sides.width()});
}

bool overlap(const Region& a, const Region& b) {
  if (a.row >= b.row + b.rows || b.row >= a.row + a.rows || a.col >= b.col + b.cols ||
      b.col >= a.col + a.cols)
    return false;
  return a.form.is_general() || b.form.is_general() || a.form.stores_lower == b.form.stores_lower ||
         a.row - a.col != b.row - b.col ||
         (a.form.structure != Structure::unit && b.form.structure != Structure::unit);
}

template <class T>
Call<T>::Call(std::vector<TiledView<T>> read, const TiledView<T>& written, Site call_site)
    : inputs{std::move(read)}, result{written}, site{call_site} {
  check(inputs, result);
}

template <class T>
void Call<T>::check(const std::vector<TiledView<T>>& inputs, const TiledView<T>& result) {
  TileAccess<T>::require_unsplit(result);
  for (const TiledView<T>& input : inputs) {
    if (&input.matrix().runtime() != &result.matrix().runtime())
      throw UsageError{"the matrices must belong to one runtime"};
    if (&input.matrix() == &result.matrix() && overlap(input.region(), result.region()))
      throw UsageError{"the result overlaps an input: write it to another matrix, or to another block"};
    TileAccess<T>::require_unsplit(input);
  }
}

template <class T>
void Call<T>::submit(const std::function<void(BlasTasks<T>&)>& algorithm, Step step) const {
  Runtime& runtime = result.matrix().runtime();
  Loans loans{runtime, site};
  if (!step) {
    for (const TiledView<T>& input : inputs) loans.to_drivers(input);
    loans.to_drivers(result);
  }
  loans.during([&] {
    BlasTasks<T> tasks{runtime, site};
    algorithm(tasks);
  });
}

template <class T>
Workspace<T>::Workspace(TileTasks& tasks, const TiledView<T>& like, const Cuts& rows, const Cuts& cols)
    : tasks_{tasks},
      matrix_{workspace_matrix(tasks, like, rows, cols)},
      view_{
          matrix_.with(like.region().form.op).block(rows.offset(), cols.offset(), rows.size(), cols.size())} {
}

template <class T>
void with_rows_cut(BlasTasks<T>& tasks, const TiledView<T>& B, const Cuts& rows,
                   const std::type_identity_t<std::function<void(const Tiling<T>&)>>& algorithm) {
  if (rows.refines(row_cuts(B))) return algorithm({B, rows, col_cuts(B)});
  const Workspace<T> copy{tasks, B, rows, col_cuts(B)};
  submit_add(tasks, 1, B, 0, copy.view());
  algorithm({copy.view(), rows, col_cuts(B)});
  submit_add(tasks, 1, copy.view(), 0, B);
}

#define ORRERY_INSTANCES(T)                                                    \
  template struct Call<T>;                                                     \
  template class Workspace<T>;                                                 \
  template void with_rows_cut(BlasTasks<T>&, const TiledView<T>&, const Cuts&, \
                              const std::function<void(const Tiling<T>&)>&);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
