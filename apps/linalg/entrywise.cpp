// The operations on each entry.

#include "algorithms.hpp"
#include "call.hpp"
#include "conversion.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// Calls `submit(A, B, i, j)` with the tilings of two views of one size, for each piece that B stores.
template <class From, class To>
void for_each_piece_of(const TiledView<From>& A, const TiledView<To>& B, const auto& submit) {
  Panels cuts{row_cuts(A).merge(row_cuts(B)), col_cuts(A).merge(col_cuts(B))};
  if (!A.region().form.is_general() || !B.region().form.is_general()) align(cuts.rows, cuts.cols);
  const Tiling<From> from{A, cuts};
  const Tiling<To> to{B, cuts};
  for (std::int64_t j = 0; j < cuts.cols.count(); ++j) {
    for (std::int64_t i = 0; i < cuts.rows.count(); ++i) {
      if (to.stores(i, j)) submit(from, to, i, j);
    }
  }
}

}  // namespace

template <class T>
void submit_add(BlasTasks<T>& tasks, Factor<T> alpha, const TiledView<T>& A, Factor<T> beta,
                const TiledView<T>& B) {
  // B(i,j) = alpha A(i,j) + beta B(i,j)
  for_each_piece_of(A, B, [&](const Tiling<T>& from, const Tiling<T>& to, auto i, auto j) {
    if (alpha == T{0} || from.is_zero(i, j)) {
      if (beta != T{1}) tasks.fill({}, 0, 0, beta, to(i, j));
      return;
    }
    tasks.add({}, alpha, from(i, j), beta, to(i, j));
    tasks.done_with(from(i, j));
  });
}

template <class T>
void submit_fill(BlasTasks<T>& tasks, Factor<T> off_diagonal, Factor<T> on_diagonal, Factor<T> beta,
                 const TiledView<T>& A) {
  const Tiling<T> to{A, panels_of(A)};
  for (std::int64_t j = 0; j < to.cols.count(); ++j) {
    for (std::int64_t i = 0; i < to.rows.count(); ++i) {
      const T diagonal = i == j ? on_diagonal : off_diagonal;
      const bool changes = beta != T{1} || off_diagonal != T{0} || diagonal != T{0};
      if (to.stores(i, j) && changes) tasks.fill({}, off_diagonal, diagonal, beta, to(i, j));
    }
  }
}

template <class T>
void add(Factor<T> alpha, const TiledView<T>& A, Factor<T> beta, const TiledView<T>& B, Site site) {
  require_size("the result", B.size(), A.size());
  // Opposite triangles may share their diagonal, since each entry there depends only on itself.
  const Region& from = A.region();
  const bool shares_diagonal =
      !from.form.is_general() && from.row == B.region().row && from.col == B.region().col;
  Call<T>{{shares_diagonal ? A.unit() : A}, B, site}.submit(
      [&](BlasTasks<T>& tasks) { submit_add(tasks, alpha, A, beta, B); });
}

template <class T>
void scale(Factor<T> alpha, const TiledView<T>& A, Site site) {
  Call<T>{{}, A, site}.submit([&](BlasTasks<T>& tasks) { submit_fill(tasks, 0, 0, alpha, A); });
}

template <class T>
void add_to_diagonal(Factor<T> shift, const TiledView<T>& A, Site site) {
  Call<T>{{}, A, site}.submit([&](BlasTasks<T>& tasks) { submit_fill(tasks, 0, shift, 1, A); });
}

template <class T>
void fill(const TiledView<T>& A, Factor<T> off_diagonal, Factor<T> on_diagonal, Site site) {
  Call<T>{{}, A, site}.submit(
      [&](BlasTasks<T>& tasks) { submit_fill(tasks, off_diagonal, on_diagonal, 0, A); });
}

template <class From, class To>
  requires(is_complex<From> == is_complex<To> ? !std::is_same_v<From, To> : std::is_same_v<From, RealOf<To>>)
void convert(const TiledView<From>& A, const TiledView<To>& B, Site site) {
  require_size("the result", B.size(), A.size());
  if (&A.matrix().runtime() != &B.matrix().runtime())
    throw UsageError{"the matrices must belong to one runtime"};
  TileAccess<From>::require_unsplit(A);
  TileAccess<To>::require_unsplit(B);
  BlasTasks<To> tasks{B.matrix().runtime(), site};
  for_each_piece_of(A, B, [&](const Tiling<From>& from, const Tiling<To>& to, auto i, auto j) {
    if (from.is_zero(i, j)) return tasks.fill({}, 0, 0, 0, to(i, j));
    submit_conversion(tasks, {}, from(i, j), {}, to(i, j));
    tasks.done_with(from(i, j));
  });
}

#define ORRERY_INSTANCES(T)                                                                \
  template void submit_add(BlasTasks<T>&, T, const TiledView<T>&, T, const TiledView<T>&); \
  template void submit_fill(BlasTasks<T>&, T, T, T, const TiledView<T>&);                  \
  template void add(T, const TiledView<T>&, T, const TiledView<T>&, Site);                 \
  template void scale(T, const TiledView<T>&, Site);                                       \
  template void add_to_diagonal(T, const TiledView<T>&, Site);                             \
  template void fill(const TiledView<T>&, T, T, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES
#define ORRERY_INSTANCES(From, To) template void convert(const TiledView<From>&, const TiledView<To>&, Site);
ORRERY_FOR_EACH_CONVERSION(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
