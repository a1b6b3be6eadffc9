#include "submatrix.hpp"

#include <algorithm>

namespace orrery::scalapack {
namespace {

bool holds(const Axis& axis, std::int64_t first, std::int64_t count) {
  return axis.first_block >= 1 && axis.block >= 1 && axis.source >= 0 && axis.source < axis.processes &&
         first >= 0 && count >= 0 && first + count <= axis.size;
}

}  // namespace

Axis::Place Axis::place_of(std::int64_t index) const {
  if (index < first_block) return {source, index, first_block - index};
  const std::int64_t number = 1 + (index - first_block) / block;
  const std::int64_t within = (index - first_block) % block;
  const auto process = static_cast<int>((source + number) % processes);
  const std::int64_t before = number / processes * block + (process == source ? first_block - block : 0);
  return {process, before + within, block - within};
}

std::int64_t Axis::count_on(int process) const {
  const std::int64_t first = std::min(size, first_block);
  const std::int64_t round = block * processes;
  const std::int64_t ahead = (process - source - 1 + processes) % processes * block;
  return (process == source ? first : 0) + (size - first) / round * block +
         std::clamp<std::int64_t>((size - first) % round - ahead, 0, block);
}

Submatrix::Submatrix(const int* descriptor, int corner_row, int corner_col, Size extent)
    : type{descriptor[0]},
      seat{descriptor[1]},
      first_row{std::int64_t{corner_row} - 1},
      first_col{std::int64_t{corner_col} - 1},
      size{extent} {
  if (type != 1 && type != 2) return;
  // Type 2 has the sizes of the first blocks ahead of the rest.
  const int* rest = descriptor + (type == 2 ? 6 : 4);
  rows = {descriptor[2], descriptor[4], rest[0], rest[2], seat.rows};
  cols = {descriptor[3], descriptor[5], rest[1], rest[3], seat.cols};
  leading_dimension = rest[4];
}

bool Submatrix::is_valid() const {
  return holds(rows, first_row, size.rows) && holds(cols, first_col, size.cols) && leading_dimension >= 1 &&
         (leading_dimension >= rows.count_on(seat.row) || cols.count_on(seat.col) == 0);
}

void Submatrix::list_global_arguments(std::vector<std::int64_t>& arguments) const {
  arguments.insert(arguments.end(), {first_row, first_col, size.rows, size.cols});
  for (const Axis& axis : {rows, cols})
    arguments.insert(arguments.end(), {axis.size, axis.first_block, axis.block, axis.source});
}

}  // namespace orrery::scalapack
