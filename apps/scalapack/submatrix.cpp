#include "submatrix.hpp"

#include <algorithm>
#include <bit>

#include "agreement.hpp"

namespace orrery::scalapack {
namespace {

bool is_inside(const Submatrix& matrix) {
  const auto& [row, col, rows, cols, form] = matrix.region;
  return matrix.whole.is_valid() && std::min({row, col, rows - 1, cols - 1}) >= 0 &&
         row + rows <= matrix.whole.rows.size && col + cols <= matrix.whole.cols.size;
}

/// @pre Both are inside their matrices.
bool is_aligned(const Submatrix& matrix, const Submatrix& first) {
  const std::int64_t block = first.whole.cols.block;
  const auto first_process = [](const Submatrix& one) {
    return one.whole.rows.place_of(one.region.row).process;
  };
  return matrix.whole.rows.block == block && matrix.region.row % block == 0 &&
         first.region.col % block == 0 && first_process(matrix) == first_process(first);
}

/// Calls `visit(i, local)` for each of the first rows that this process stores.
void for_own_rows(const Submatrix& matrix, std::int64_t count, const auto& visit) {
  for (std::int64_t i = 0; i < count; ++i) {
    const auto place = matrix.whole.rows.place_of(matrix.region.row + i);
    if (place.process == matrix.whole.position.row) visit(i, place.local);
  }
}

}  // namespace

Submatrix::Submatrix(const Operand& operand, const Seat& seat)
    : Operand{operand}, whole{operand.descriptor, {seat.rows, seat.cols, seat.row, seat.col}} {}

bool all_can_serve(const Problem& problem, const Seat& seat) {
  const Spectrum& spectrum = problem.spectrum;
  std::vector<std::int64_t> arguments{static_cast<int>(problem.side), static_cast<int>(problem.op),
                                      static_cast<int>(spectrum.range), spectrum.pencil,
                                      std::ssize(problem.operands())};
  for (const double number : {problem.alpha.real(), problem.alpha.imag(), problem.beta.real(),
                              problem.beta.imag(), spectrum.low, spectrum.high})
    arguments.push_back(std::bit_cast<std::int64_t>(number));

  const bool is_pblas = problem.operation <= Operation::trsm;
  const Submatrix first{problem.matrices[0], seat};
  bool is_valid = true;
  for (const Operand& operand : problem.operands()) {
    const Submatrix matrix{operand, seat};
    is_valid = is_valid && operand.descriptor[1] == seat.context && is_inside(matrix) &&
               (is_pblas || matrix.whole.type == 1) &&
               (!problem.must_be_aligned || is_aligned(matrix, first));
    const auto& [row, col, rows, cols, form] = operand.region;
    arguments.insert(arguments.end(), {row, col, rows, cols, static_cast<int>(form.op),
                                       static_cast<int>(form.structure), form.stores_lower ? 1 : 0});
    for (const auto& axis : {matrix.whole.rows, matrix.whole.cols})
      arguments.insert(arguments.end(), {axis.size, axis.first_block, axis.block, axis.source});
  }
  // All ranks must give equally many.
  constexpr std::size_t most = 64;
  arguments.resize(most);
  return agree(seat.communicator, std::move(arguments)) && all_find(seat.communicator, is_valid);
}

std::vector<std::int64_t> read_pivots(Runtime& runtime, const Submatrix& matrix, const int* pivots) {
  std::vector<std::int64_t> interchanges(matrix.region.rows);
  if (matrix.whole.position.col == matrix.whole.cols.place_of(matrix.region.col).process) {
    for_own_rows(matrix, matrix.region.rows, [&](std::int64_t i, std::int64_t local) {
      interchanges[i] = pivots[local] - (matrix.region.row + 1);
    });
  }
  runtime.all_reduce(std::span{interchanges});
  for (std::int64_t i = 0; i < matrix.region.rows; ++i) {
    if (interchanges[i] < i || interchanges[i] >= matrix.region.rows) throw UnusualMatrix{};
  }
  return interchanges;
}

void write_pivots(const std::vector<std::int64_t>& interchanges, const Submatrix& matrix, int* pivots) {
  for_own_rows(matrix, std::ssize(interchanges), [&](std::int64_t i, std::int64_t local) {
    pivots[local] = static_cast<int>(matrix.region.row + 1 + interchanges[i]);
  });
}

}  // namespace orrery::scalapack
