#include <orrery/linalg/arrays.hpp>

#include <fmt/format.h>

#include "algorithms.hpp"
#include "call.hpp"
#include "host_reads.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// Collective. Returns whether this rank uses its array, and throws on all ranks if one's does not fit.
template <class T>
bool uses_array(const TiledView<T>& A, MatrixView<const T> array, std::optional<int> root) {
  Runtime& runtime = A.matrix().runtime();
  if (root && (*root < 0 || *root >= runtime.ranks()))
    throw UsageError{fmt::format("there is no rank {} among {}", *root, runtime.ranks())};
  const bool uses = root.value_or(runtime.rank()) == runtime.rank();
  runtime.together<UsageError>([&] {
    if (!uses) return;
    require_size("the array", {array.rows, array.cols}, A.size());
    if (array.data == nullptr || array.ld < array.rows)
      throw UsageError{"the array needs an address, and a leading dimension of at least its number of rows"};
  });
  TileAccess<T>::require_unsplit(A);
  return uses;
}

}  // namespace

template <class T>
void gather(const TiledView<T>& A, std::type_identity_t<MatrixView<T>> array, std::optional<int> root,
            Site site) {
  const bool receives = uses_array<T>(A, array, root);
  const TiledMatrix<T>& matrix = A.matrix();
  Runtime& runtime = matrix.runtime();
  for (std::int64_t j = 0; receives && A.region().form.is_triangular() && j < array.cols; ++j)
    std::fill_n(&array(0, j), array.rows, T{0});

  // A column of tiles at a time, so that a rank holds few copies.
  const auto skipping = runtime.allow_skipping();
  std::exception_ptr failure;
  for (std::int64_t j = 0; j < matrix.tiles().cols; ++j) {
    std::vector<TileIndex> tiles;
    for (std::int64_t i = 0; i < matrix.tiles().rows; ++i) {
      if (!A.uses({i, j}) || (!receives && !matrix.is_here({i, j}))) continue;
      tiles.push_back({i, j});
      root ? runtime.fetch(matrix(i, j), *root, site) : runtime.broadcast(matrix(i, j), site);
    }
    const auto copy = [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
      StoredBlock<T>{A.region(), tile, row, col}.for_each(
          [&](auto i, auto k, T value) { array(i, k) = value; });
    };
    try {
      if (receives && !failure) TileAccess<T>::read_owned(matrix, tiles, copy, site);
    } catch (const Error&) {
      failure = std::current_exception();  // The other ranks still need this one's tiles.
    }
    for (const auto [row, col] : tiles) runtime.drop_copies(matrix(row, col), site);
  }
  runtime.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

template <class T>
void scatter(std::type_identity_t<MatrixView<const T>> array, const TiledView<T>& A, std::optional<int> root,
             Site site) {
  uses_array<T>(A, array, root);
  Runtime& runtime = A.matrix().runtime();
  const Size tile{row_cuts(A).tile(), col_cuts(A).tile()};
  const auto home_of = [&](TileIndex index) -> typename TiledMatrix<T>::Home {
    return {const_cast<T*>(&array(index.row * tile.rows, index.col * tile.cols)), array.ld};
  };
  // Its destructor waits for the tasks that read it.
  const TiledMatrix<T> source{runtime, A.size(),
                              tile,    root ? Distribution::custom({{*root}}) : A.matrix().distribution(),
                              home_of, site};
  BlasTasks<T> tasks{runtime, site};
  submit_add(tasks, 1, source, 0, A);
}

#define ORRERY_INSTANCES(T)                                                           \
  template void gather(const TiledView<T>&, MatrixView<T>, std::optional<int>, Site); \
  template void scatter(MatrixView<const T>, const TiledView<T>&, std::optional<int>, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
