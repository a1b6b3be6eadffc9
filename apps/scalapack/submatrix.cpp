#include "submatrix.hpp"

#include <algorithm>

namespace orrery::scalapack {

Submatrix::Submatrix(const Call::Operand& operand, const Seat& seat, Size extent)
    : local{operand.local},
      is_on_grid{operand.descriptor[1] == seat.context},
      whole{operand.descriptor, {seat.rows, seat.cols, seat.row, seat.col}},
      first_row{std::int64_t{operand.row} - 1},
      first_col{std::int64_t{operand.col} - 1},
      size{extent} {}

bool Submatrix::is_valid() const {
  return is_on_grid && whole.is_valid() && std::min({first_row, first_col, size.rows, size.cols}) >= 0 &&
         first_row + size.rows <= whole.rows.size && first_col + size.cols <= whole.cols.size;
}

void Submatrix::list_global_arguments(std::vector<std::int64_t>& arguments) const {
  arguments.insert(arguments.end(), {first_row, first_col, size.rows, size.cols});
  for (const auto& axis : {whole.rows, whole.cols})
    arguments.insert(arguments.end(), {axis.size, axis.first_block, axis.block, axis.source});
}

}  // namespace orrery::scalapack
