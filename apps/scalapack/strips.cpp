#include "strips.hpp"

#include <algorithm>
#include <map>

namespace orrery::scalapack {

std::vector<Strip> cut_into_strips(const linalg::Region& region, std::int64_t tile,
                                   const Distribution& distribution, std::int64_t most_tiles,
                                   const std::vector<int>& hosts) {
  std::vector<Strip> strips;
  std::vector<bool> is_owner(hosts.size());
  for (std::int64_t j = 0; j * tile < region.cols; ++j) {
    // For each owner, its latest strip of this column.
    std::map<int, std::size_t> latest;
    for (std::int64_t i = 0; i * tile < region.rows; ++i) {
      if (i != j && !region.form.stores(i, j)) continue;
      const int owner = distribution.owner({i, j});
      is_owner[owner] = true;
      if (!latest.contains(owner) || std::ssize(strips[latest[owner]].rows) == most_tiles) {
        latest[owner] = strips.size();
        strips.push_back({j, {}, owner, owner});
      }
      strips[latest[owner]].rows.push_back(i);
    }
  }

  std::map<int, std::vector<int>> idle_of_host;
  for (int rank = 0; rank < std::ssize(hosts); ++rank) {
    if (!is_owner[rank]) idle_of_host[hosts[rank]].push_back(rank);
  }
  std::map<int, std::size_t> turns;
  for (Strip& strip : strips) {
    const int host = hosts[strip.owner];
    // A few idle ranks would be slower than many owners.
    const auto& idle = idle_of_host[host];
    if (2 * std::ssize(idle) > std::ranges::count(hosts, host))
      strip.copier = idle[turns[host]++ % idle.size()];
  }
  return strips;
}

Overlay::Overlay(const Submatrix& matrix, std::int64_t tile)
    : tile_{tile},
      form_{matrix.region.form},
      leading_dimension_{matrix.whole.leading_dimension},
      rows_{runs_along(matrix.whole.rows, matrix.region.row, matrix.region.rows)},
      cols_{runs_along(matrix.whole.cols, matrix.region.col, matrix.region.cols)} {}

Overlay::Runs Overlay::runs_along(const linalg::Descriptor::Axis& axis, std::int64_t first,
                                  std::int64_t count) const {
  Runs runs((count - 1) / tile_ + 1, Runs::value_type(axis.processes));
  for (std::int64_t index = 0; index < count;) {
    const auto [process, local, following] = axis.place_of(first + index);
    const std::int64_t in_tile = index % tile_;
    const std::int64_t length = std::min({following, tile_ - in_tile, count - index});
    std::vector<Run>& own = runs[index / tile_][process];
    if (!own.empty() && own.back().in_tile + own.back().length == in_tile) {
      own.back().length += length;
    } else {
      own.push_back({in_tile, local, length});
    }
    index += length;
  }
  return runs;
}

std::int64_t Overlay::entries(const Strip& strip, Process process) const {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  for (const Run& run : cols_[strip.col][process.col]) cols += run.length;
  for (const std::int64_t i : strip.rows) {
    for (const Run& run : rows_[i][process.row]) rows += run.length;
  }
  return rows * cols;
}

void Overlay::for_each_segment(const Strip& strip, Process process,
                               const std::function<void(const Segment&)>& visit) const {
  const std::int64_t skips_diagonal = form_.structure == linalg::Structure::unit ? 1 : 0;
  const auto visit_column = [&](std::int64_t col, std::int64_t local) {
    for (std::size_t tile = 0; tile < strip.rows.size(); ++tile) {
      const bool is_cut = !form_.is_general() && strip.rows[tile] == strip.col;
      const std::int64_t top = is_cut && form_.stores_lower ? col + skips_diagonal : 0;
      const std::int64_t bottom = is_cut && !form_.stores_lower ? col + 1 - skips_diagonal : tile_;
      for (const Run& run : rows_[strip.rows[tile]][process.row]) {
        const std::int64_t first = std::max(run.in_tile, top);
        const std::int64_t end = std::min(run.in_tile + run.length, bottom);
        if (first < end) visit({tile, first, col, local + run.local + first - run.in_tile, end - first});
      }
    }
  };
  for (const Run& run : cols_[strip.col][process.col]) {
    for (std::int64_t j = 0; j < run.length; ++j)
      visit_column(run.in_tile + j, (run.local + j) * leading_dimension_);
  }
}

}  // namespace orrery::scalapack
