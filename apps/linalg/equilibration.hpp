#pragma once

#include <vector>

#include <orrery/linalg/blas.hpp>

namespace orrery::linalg {

/// Stands for the matrix diag(rows) A diag(cols).
struct Equilibration {
  std::vector<double> rows;
  std::vector<double> cols;
};

/// Collective. Powers of two, which round nothing, and which bring the largest entry of each row and column
/// to about 1. For a Hermitian view, they do that for the diagonal. Where there is no such factor, it is 0.
template <class T>
Equilibration equilibrate(const TiledView<T>& A, Site site);

/// Collective. The sums of the magnitudes in each column of the equilibrated matrix. Empty factors are all
/// ones.
template <class T>
std::vector<double> column_sums(const TiledView<T>& A, const Equilibration& scale, Site site);

}  // namespace orrery::linalg
