#include "footprint.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <vector>

#include "io/input_error.hpp"

namespace orrery::cli {
namespace {

/// With more tiles a side than this, a triangle is half of the square, near enough.
constexpr std::int64_t most_tiles_counted = 1 << 20;

/// One direction of a matrix, and which places in each period of it are wanted.
class Axis {
 public:
  Axis(std::int64_t extent, std::int64_t tile, std::int64_t period, auto is_wanted)
      : extent_{extent}, tile_{tile}, period_{period} {
    for (std::int64_t place = 0; place < period; ++place)
      before_.push_back(before_.back() + (is_wanted(place) ? 1 : 0));
  }

  std::int64_t tiles() const { return (extent_ - 1) / tile_ + 1; }

  /// The wanted tiles from `first` up to `end`.
  Footprint wanted(std::int64_t first, std::int64_t end) const {
    const std::int64_t count = wanted_before(end) - wanted_before(first);
    const bool has_last = end == tiles() && count > 0 && wanted_before(end - 1) != wanted_before(end);
    const std::int64_t length = has_last ? (count - 1) * tile_ + (extent_ - 1) % tile_ + 1 : count * tile_;
    return {static_cast<double>(count), static_cast<double>(length)};
  }

 private:
  std::int64_t wanted_before(std::int64_t end) const {
    return end / period_ * before_.back() + before_[end % period_];
  }

  std::int64_t extent_;
  std::int64_t tile_;
  std::int64_t period_;
  std::vector<std::int64_t> before_{0};  ///< For each place, how many are wanted before it.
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
    throw io::InputError{
        fmt::format("the problem is larger than memory: it needs {:.4g} GiB {}, which has {:.4g} GiB",
                    needed / gibibyte, name, available / gibibyte)};
  }
}

}  // namespace

Footprint footprint(const Stored& stored, std::int64_t tile, const Distribution& distribution, int rank) {
  const Size period = distribution.period();
  Footprint total;
  const auto add = [&](Footprint down, Footprint across, double share) {
    total.tiles += stored.count * share * down.tiles * across.tiles;
    total.entries += stored.count * share * down.entries * across.entries;
  };
  for (std::int64_t col = 0; col < period.cols; ++col) {
    const Axis rows{stored.size.rows, tile, period.rows,
                    [&](std::int64_t row) { return distribution.owner({row, col}) == rank; }};
    const Axis cols{stored.size.cols, tile, period.cols, [&](std::int64_t place) { return place == col; }};
    if (stored.which == Tiles::all || cols.tiles() > most_tiles_counted) {
      add(rows.wanted(0, rows.tiles()), cols.wanted(0, cols.tiles()), stored.which == Tiles::all ? 1 : 0.5);
    } else {
      for (std::int64_t j = col; j < cols.tiles(); j += period.cols)
        add(rows.wanted(j, rows.tiles()), cols.wanted(j, j + 1), 1);
    }
  }
  return total;
}

void require_room(Runtime& runtime, Need need) {
  const Machine& machine = runtime.machine();
  const auto limit = static_cast<double>(machine.memory_limit);
  const bool spills = limit > 0 && need.tiles > limit - need.reserve;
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
