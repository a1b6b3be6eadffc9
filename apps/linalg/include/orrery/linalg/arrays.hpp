// Between a tiled matrix and a plain column-major array.
#pragma once

#include <orrery/linalg/blas.hpp>

namespace orrery::linalg {

/// Copies the matrix that a view stands for to an array of its size. It waits for the tasks that write A.
/// @param array It is used only on the ranks that receive the entries.
/// @param root The one rank that receives them. By default, all do.
/// @throws TaskError On every rank, if one of those tasks has failed.
template <class T>
ORRERY_API void gather(const TiledView<T>& A, std::type_identity_t<MatrixView<T>> array,
                       std::optional<int> root = {}, Site site = Site::current());

/// Copies an array to the entries that a view of its size stores. When it returns, the array may be changed.
/// @param array It is used only on the ranks that have the entries.
/// @param root The one rank that has them. By default, every rank has the same array.
template <class T>
ORRERY_API void scatter(std::type_identity_t<MatrixView<const T>> array, const TiledView<T>& A,
                        std::optional<int> root = {}, Site site = Site::current());

}  // namespace orrery::linalg
