// Each operation in the terms of `linalg`.
#pragma once

#include <vector>

#include <orrery/linalg.hpp>

#include "problem.hpp"

namespace orrery::scalapack {

/// The results that are not matrices.
struct Extras {
  /// They are an input to `getrs` and `getri`.
  std::vector<std::int64_t> interchanges;
  /// Those in the range.
  std::vector<double> eigenvalues;
};

/// Collective. The tiles and owners for all the matrices of a problem.
template <class T>
linalg::Layout layout_for(Runtime& runtime, const Problem& problem);

/// Collective. Submits the operation on a matrix for each operand. The eigenvectors in a range go to the
/// first columns of Z.
template <class T>
void submit_operation(const Problem& problem, const std::vector<TiledMatrix<T>>& matrices, Extras& extras);

}  // namespace orrery::scalapack
