#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <orrery/linalg.hpp>

namespace orrery::cli {

// Plain loops over a distributed matrix, independent of the kernels that they check. They take time in
// proportion to its entries. All are collective, and give every rank the same result.

/// Its range holds the square of any double, so that checks neither overflow nor underflow before the result
/// does.
using Wide = long double;
using Column = std::vector<Wide>;

/// What the stored entries stand for.
enum class Structure : std::uint8_t { general, lower_triangular, symmetric };

/// op(A) x
template <class T>
Column multiply(const TiledMatrix<T>& A, Structure structure, linalg::Op op, const Column& x);

template <class T>
Wide frobenius_norm(const TiledMatrix<T>& A, Structure structure);

template <class T>
std::vector<double> diagonal(const TiledMatrix<T>& A);

}  // namespace orrery::cli
