#include "submatrix.hpp"

#include <algorithm>

namespace orrery::scalapack {

Submatrix::Submatrix(const int* descriptor, int corner_row, int corner_col, Size extent)
    : seat{descriptor[1]},
      whole{descriptor, seat},
      first_row{std::int64_t{corner_row} - 1},
      first_col{std::int64_t{corner_col} - 1},
      size{extent} {}

bool Submatrix::is_valid() const {
  return whole.is_valid() && std::min({first_row, first_col, size.rows, size.cols}) >= 0 &&
         first_row + size.rows <= whole.rows.size && first_col + size.cols <= whole.cols.size;
}

void Submatrix::list_global_arguments(std::vector<std::int64_t>& arguments) const {
  arguments.insert(arguments.end(), {first_row, first_col, size.rows, size.cols});
  for (const auto& axis : {whole.rows, whole.cols})
    arguments.insert(arguments.end(), {axis.size, axis.first_block, axis.block, axis.source});
}

}  // namespace orrery::scalapack
