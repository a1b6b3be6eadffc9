#pragma once

#include <vector>

#include <orrery/tiled_matrix.hpp>

namespace orrery::linalg {

/// Collective. Estimates the 1-norm of the inverse of S L L^T S, where S has `scale` on its diagonal, by the
/// method of Hager and Higham. The estimate is a lower bound, and usually within a factor of 3. It is
/// infinite if a solve overflows. It takes about five solves with one right-hand side.
template <class T>
double scaled_inverse_norm(const TiledMatrix<T>& L, const std::vector<double>& scale);

}  // namespace orrery::linalg
