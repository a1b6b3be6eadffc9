#include <algorithm>

#include <orrery/scalapack.hpp>

namespace orrery::linalg {
namespace {

bool deals_to(const Descriptor::Axis& axis, int process) {
  const auto is_process = [&](int number) { return number >= 0 && number < axis.processes; };
  return axis.size >= 0 && axis.first_block >= 1 && axis.block >= 1 && is_process(axis.source) &&
         is_process(process);
}

}  // namespace

auto Descriptor::Axis::place_of(std::int64_t index) const -> Place {
  if (index < first_block) return {source, index, first_block - index};
  const std::int64_t number = 1 + (index - first_block) / block;
  const std::int64_t within = (index - first_block) % block;
  const auto process = static_cast<int>((source + number) % processes);
  const std::int64_t before = number / processes * block + (process == source ? first_block - block : 0);
  return {process, before + within, block - within};
}

std::int64_t Descriptor::Axis::count_on(int process) const {
  const std::int64_t first = std::min(size, first_block);
  const std::int64_t round = block * processes;
  const std::int64_t ahead = (process - source - 1 + processes) % processes * block;
  return (process == source ? first : 0) + (size - first) / round * block +
         std::clamp<std::int64_t>((size - first) % round - ahead, 0, block);
}

Descriptor::Descriptor(const int* entries, GridPosition here) : type{entries[0]}, position{here} {
  if (type != 1 && type != 2) return;
  // Type 2 has the sizes of the first blocks ahead of the rest.
  const int* rest = entries + (type == 2 ? 6 : 4);
  rows = {entries[2], entries[4], rest[0], rest[2], here.rows};
  cols = {entries[3], entries[5], rest[1], rest[3], here.cols};
  leading_dimension = rest[4];
}

bool Descriptor::is_valid() const {
  return deals_to(rows, position.row) && deals_to(cols, position.col) && leading_dimension >= 1 &&
         (leading_dimension >= rows.count_on(position.row) || cols.count_on(position.col) == 0);
}

}  // namespace orrery::linalg
