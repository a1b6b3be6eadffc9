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

/// Random signs. The 2-norm of a matrix times them estimates its Frobenius norm.
Column probe(std::int64_t size);

/// op(A) x
template <class T>
Column multiply(const TiledMatrix<T>& A, Structure structure, linalg::Op op, const Column& x);

template <class T>
Wide frobenius_norm(const TiledMatrix<T>& A, Structure structure);

template <class T>
std::vector<double> diagonal(const TiledMatrix<T>& A);

/// The 2-norm of a - b, over sqrt(terms) * epsilon * scale: of order 1 or less if a sum of so many terms of
/// that scale has only rounding errors.
double scaled_difference(const Column& a, const Column& b, std::int64_t terms, double epsilon, Wide scale);

}  // namespace orrery::cli
