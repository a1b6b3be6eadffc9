#include "footprint.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "files/input_error.hpp"

namespace orrery::cli {
namespace {

/// With more tiles a side than this, a triangle is half of the square, near enough.
constexpr std::int64_t most_tiles_counted = 1 << 20;

/// One direction of a block-cyclic matrix, as one row or column of the grid sees it.
struct Axis {
  std::int64_t extent;
  std::int64_t tile;
  int period;
  int position;

  std::int64_t tiles() const { return (extent - 1) / tile + 1; }
  std::int64_t owned_before(std::int64_t end) const {
    return end / period + (end % period > position ? 1 : 0);
  }

  /// What it owns of the tiles from `first` up to `end`.
  Footprint owned(std::int64_t first, std::int64_t end) const {
    const std::int64_t count = owned_before(end) - owned_before(first);
    const bool has_last = end == tiles() && count > 0 && (end - 1) % period == position;
    const std::int64_t length = has_last ? (count - 1) * tile + (extent - 1) % tile + 1 : count * tile;
    return {static_cast<double>(count), static_cast<double>(length)};
  }
};

struct Bytes {
  double needed = 0;
  double available = 0;
};

/// Collective. Ranks that name one place add up their needs, and `pool` combines what is available to them.
void require_fit(Runtime& runtime, const std::string& place, Bytes mine, auto pool) {
  std::map<std::string, std::size_t> places;
  for (const std::string& name : runtime.all_gather(place)) places.try_emplace(name, places.size());
  std::vector<Bytes> bytes(places.size());
  bytes[places.at(place)] = mine;
  runtime.all_reduce(std::span{bytes}, [pool](const Bytes& a, const Bytes& b) {
    return Bytes{a.needed + b.needed, pool(a.available, b.available)};
  });

  for (const auto& [name, index] : places) {
    const auto [needed, available] = bytes[index];
    if (needed <= available) continue;
    constexpr double gibibyte = 1 << 30;
    throw InputError{
        fmt::format("the problem is larger than memory: it needs {:.4g} GiB {}, which has {:.4g} GiB",
                    needed / gibibyte, name, available / gibibyte)};
  }
}

}  // namespace

Footprint footprint(const Stored& stored, std::int64_t tile, BlockCyclic grid, int rank) {
  const Axis rows{stored.size.rows, tile, grid.p, rank / grid.q};
  const Axis cols{stored.size.cols, tile, grid.q, rank % grid.q};
  Footprint total;
  const auto add = [&](Footprint down, Footprint across, double share) {
    total.tiles += stored.count * share * down.tiles * across.tiles;
    total.entries += stored.count * share * down.entries * across.entries;
  };
  if (stored.which == Tiles::all || cols.tiles() > most_tiles_counted) {
    add(rows.owned(0, rows.tiles()), cols.owned(0, cols.tiles()), stored.which == Tiles::all ? 1 : 0.5);
  } else {
    for (std::int64_t j = 0; j < cols.tiles(); ++j) add(rows.owned(j, rows.tiles()), cols.owned(j, j + 1), 1);
  }
  return total;
}

void require_room(Runtime& runtime, Need need) {
  const Machine& machine = runtime.machine();
  const auto limit = static_cast<double>(machine.memory_limit);
  const bool spills = limit > 0 && need.tiles > limit;
  require_fit(runtime, "on " + machine.host,
              {need.bookkeeping + (spills ? limit : need.tiles), static_cast<double>(machine.memory)},
              std::plus{});

  // A tile keeps its place in the file while it is in memory, so the file may come to hold them all.
  const std::string folder =
      std::ranges::find(runtime.settings(), "ORRERY_SPILL_DIR", &SettingInForce::name)->value;
  std::error_code ignored;  // If the free space is unknown, it is given as the largest number.
  const Bytes disk =
      spills ? Bytes{need.tiles, static_cast<double>(std::filesystem::space(folder, ignored).available)}
             : Bytes{};
  require_fit(runtime, fmt::format("in ORRERY_SPILL_DIR={} on {}", folder, machine.host), disk,
              [](double a, double b) { return std::max(a, b); });
}

}  // namespace orrery::cli
