#pragma once

#include <cstdint>
#include <vector>

#include <orrery/scalapack.hpp>

#include "server.hpp"

namespace orrery::scalapack {

/// An operand, with its descriptor decoded.
struct Submatrix : Operand {
  Submatrix(const Operand& operand, const Seat& seat);

  /// The numbers of its stored rows and columns.
  Size size() const { return {region.rows, region.cols}; }

  linalg::Descriptor whole;
};

/// Thrown on all ranks for a matrix whose result only ScaLAPACK can define.
struct UnusualMatrix {};

/// Collective. Whether the operands are valid on every rank, and all ranks have the same problem.
bool all_can_serve(const Problem& problem, const Seat& seat);

/// Collective. Reads `IPIV` for a square matrix, as `linalg::Pivots` takes it.
/// @throws UnusualMatrix If no factorisation could have left it.
std::vector<std::int64_t> read_pivots(Runtime& runtime, const Submatrix& matrix, const int* pivots);
/// Sets the entries of `IPIV` that belong to this process's rows.
void write_pivots(const std::vector<std::int64_t>& interchanges, const Submatrix& matrix, int* pivots);

}  // namespace orrery::scalapack
