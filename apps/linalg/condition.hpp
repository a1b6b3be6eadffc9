#pragma once

#include <vector>

#include "equilibration.hpp"

namespace orrery::linalg {

/// Collective. Estimates the 1-norm of the inverse of the equilibrated product of square triangles. The
/// estimate is a lower bound, and usually within a factor of 3. It is infinite if a solve overflows.
template <class T>
double inverse_norm(const std::vector<TiledView<T>>& factors, const Equilibration& scale, Site site);

}  // namespace orrery::linalg
