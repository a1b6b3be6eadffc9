#include <fmt/format.h>

#include <limits>

#include <orrery/tiled_matrix.hpp>

#include "blocks.hpp"
#include "kernels/instantiate.hpp"
#include "loans.hpp"

namespace orrery {
namespace {

/// A tile that is held cannot go to disk, so a batch leaves most of a memory limit to the runtime.
std::size_t tiles_held_at_once(const Machine& machine, std::size_t tile_bytes) {
  constexpr std::size_t most = 1024;
  if (machine.memory_limit == 0) return most;
  return std::clamp<std::size_t>(machine.memory_limit / 4 / tile_bytes, 1, most);
}

/// Visits the tiles that a distribution gives to a rank. Of the others it looks at only one period.
void for_each_dealt(const Distribution& distribution, int rank, Size tiles, const auto& visit) {
  const Size period = distribution.period();
  for (std::int64_t col = 0; col < std::min(period.cols, tiles.cols); ++col) {
    for (std::int64_t row = 0; row < std::min(period.rows, tiles.rows); ++row) {
      if (distribution.owner({row, col}) != rank) continue;
      for (std::int64_t j = col; j < tiles.cols; j += period.cols) {
        for (std::int64_t i = row; i < tiles.rows; i += period.rows) visit(TileIndex{i, j});
      }
    }
  }
}

std::string describe(const Distribution& distribution) {
  if (const auto grid = distribution.grid()) return fmt::format("a {} x {} grid", grid->p, grid->q);
  return fmt::format("a {} distribution over {} ranks", to_string(distribution.kind()), distribution.ranks());
}

void check_fits(const Distribution& distribution, const Runtime& runtime) {
  if (distribution.ranks() > runtime.ranks())
    throw UsageError{fmt::format("{} does not fit {} ranks", describe(distribution), runtime.ranks())};
}

}  // namespace

template <class T>
TiledMatrix<T>::TiledMatrix(Runtime& runtime, Size size, Size tile, Distribution distribution, Homes homes,
                            Runtime::Site site)
    : TiledView<T>{this, {0, 0, size.rows, size.cols}},
      runtime_{&runtime},
      tile_{tile},
      distribution_{std::move(distribution)},
      homes_{std::move(homes)},
      site_{site} {
  if (std::min({size.rows, size.cols, tile.rows, tile.cols}) < 1) {
    throw UsageError{fmt::format("there can be no {} x {} matrix in tiles of {} x {}", size.rows, size.cols,
                                 tile.rows, tile.cols)};
  }
  // BLAS counts rows and columns in an int.
  if (const std::int64_t side = std::max(std::min(size.rows, tile.rows), std::min(size.cols, tile.cols));
      side > std::numeric_limits<int>::max()) {
    throw UsageError{fmt::format("a tile cannot be {} entries long: the most is {}", side,
                                 std::numeric_limits<int>::max())};
  }
  check_fits(distribution_, runtime);
  Matrix<T>::bytes({size.rows, size.cols});  // Refuses a size that overflows.
  collection_ = runtime.new_collection();
}

template <class T>
TiledMatrix<T>::TiledMatrix(TiledMatrix&& other) noexcept : TiledView<T>{this, other.region()} {
  *this = std::move(other);
}

template <class T>
TiledMatrix<T>& TiledMatrix<T>::operator=(TiledMatrix&& other) noexcept {
  this->region_ = other.region_;
  runtime_ = other.runtime_;
  tile_ = other.tile_;
  distribution_ = std::move(other.distribution_);
  homes_ = std::move(other.homes_);
  site_ = other.site_;
  collection_ = other.collection_;
  handles_ = std::move(other.handles_);
  return *this;
}

template <class T>
auto TiledMatrix<T>::operator()(std::int64_t i, std::int64_t j) const -> const Tile& {
  if (i < 0 || j < 0 || i >= tiles().rows || j >= tiles().cols) {
    throw UsageError{
        fmt::format("there is no tile ({}, {}) among {} x {}", i, j, tiles().rows, tiles().cols)};
  }
  auto made = handles_.find(number({i, j}));
  if (made == handles_.end()) made = handles_.emplace(number({i, j}), make_handle({i, j})).first;
  return made->second;
}

template <class T>
auto TiledMatrix<T>::make_handle(TileIndex tile) const -> Tile {
  const std::int64_t rows = std::min(tile_.rows, this->size().rows - tile.row * tile_.rows);
  const std::int64_t cols = std::min(tile_.cols, this->size().cols - tile.col * tile_.cols);
  const Placement placement{.owner = distribution_.owner(tile),
                            .collection = collection_,
                            .index = number(tile),
                            .host_home = true,
                            .only_owner_lends = static_cast<bool>(homes_)};
  if (!homes_ || placement.owner != runtime_->rank())
    return runtime_->create<Matrix<T>>({rows, cols}, placement, site_);
  const Home home = homes_(tile);
  return runtime_->borrow(MatrixView<T>{home.data, rows, cols, home.ld}, placement, site_);
}

template <class T>
auto TiledMatrix<T>::passing(TileIndex tile) const -> Tile {
  const auto made = handles_.find(number(tile));
  return made != handles_.end() ? made->second : make_handle(tile);
}

template <class T>
int TiledMatrix<T>::owner(TileIndex tile) const {
  const auto made = handles_.find(number(tile));
  return made != handles_.end() ? made->second.owner().value_or(0) : distribution_.owner(tile);
}

template <class T>
bool TiledMatrix<T>::is_here(TileIndex tile) const {
  const auto made = handles_.find(number(tile));
  return made != handles_.end() ? made->second.is_here() : distribution_.owner(tile) == runtime_->rank();
}

template <class T>
std::vector<TileIndex> TiledMatrix<T>::owned_tiles(Tiles which) const {
  std::vector<TileIndex> owned = tiles_here(which);
  std::erase_if(owned, [this](TileIndex tile) { return owner(tile) != runtime_->rank(); });
  return owned;
}

template <class T>
std::vector<TileIndex> TiledMatrix<T>::tiles_here(Tiles which) const {
  std::vector<TileIndex> here;
  const auto add = [&](TileIndex tile) {
    if ((which == Tiles::all || tile.row >= tile.col) && is_here(tile)) here.push_back(tile);
  };
  for_each_dealt(distribution_, runtime_->rank(), tiles(), add);
  for (const auto& [index, handle] : handles_) {
    const TileIndex tile{index % tiles().rows, index / tiles().rows};
    if (distribution_.owner(tile) != runtime_->rank()) add(tile);
  }
  std::ranges::sort(here, {}, [this](TileIndex tile) { return number(tile); });
  return here;
}

template <class T>
void TiledMatrix<T>::require_unsplit(Tiles which) const {
  require_unsplit([which](TileIndex tile) { return which == Tiles::all || tile.row >= tile.col; });
}

template <class T>
void TiledMatrix<T>::require_unsplit(const std::function<bool(TileIndex)>& is_selected) const {
  std::optional<TileIndex> first;
  for (const auto& [index, handle] : handles_) {
    const TileIndex tile{index % tiles().rows, index / tiles().rows};
    if (handle.is_split_across_ranks() && is_selected(tile) && (!first || index < number(*first)))
      first = tile;
  }
  if (!first) return;
  throw UsageError{
      fmt::format("tile ({}, {}) has been split, so only the program's own tasks can use it: split a copy of "
                  "the tile instead",
                  first->row, first->col)};
}

template <class T>
void TiledMatrix<T>::redistribute(Distribution distribution, Runtime::Site site) {
  check_fits(distribution, *runtime_);
  for (std::int64_t j = 0; j < tiles().cols; ++j) {
    for (std::int64_t i = 0; i < tiles().rows; ++i) {
      const int next = distribution.owner({i, j});
      if (next != owner({i, j})) runtime_->migrate((*this)(i, j), next, site);
    }
  }
  distribution_ = std::move(distribution);
}

template <class T>
Rebalancing TiledMatrix<T>::rebalance(Tiles which, Runtime::Site site) {
  HandleSet set;
  for (std::int64_t j = 0; j < tiles().cols; ++j) {
    for (std::int64_t i = which == Tiles::lower ? j : 0; i < tiles().rows; ++i) {
      set.handles.push_back((*this)(i, j));
      set.positions.push_back({i, j});
    }
  }
  return runtime_->rebalance(set, site);
}

template <class T>
void TiledMatrix<T>::drop_copies(Runtime::Site site) const {
  const auto skipping = runtime_->allow_skipping();
  for (const auto& [index, handle] : handles_) runtime_->drop_copies(handle, site);
}

template <class T>
template <class Entry, class Acquire>
void TiledMatrix<T>::visit_owned(const char* call, const std::vector<TileIndex>& owned,
                                 const Visitor<Entry>& visit, Acquire acquire, Runtime::Site site) const {
  const std::size_t most_held = tiles_held_at_once(runtime_->machine(), linalg::tile_bytes(*this));
  for (std::size_t first = 0; first < owned.size(); first += most_held) {
    const auto batch = std::span{owned}.subspan(first, std::min(most_held, owned.size() - first));
    std::vector<Acquired<MatrixView<Entry>>> held;
    held.reserve(batch.size());
    std::vector<double> entries;
    entries.reserve(batch.size());
    for (const auto [i, j] : batch) {
      const MatrixView<Entry>& tile = *held.emplace_back(acquire((*this)(i, j)));
      entries.push_back(static_cast<double>(tile.rows * tile.cols));
    }
    const auto visit_one = [&](std::size_t index) {
      visit(*held[index], batch[index].row * tile_.rows, batch[index].col * tile_.cols);
    };
    runtime_->parallel_for(call, entries, visit_one, site);
  }
}

template <class T>
void TiledMatrix<T>::read_local(Tiles which, const Visitor<const T>& visit, Runtime::Site site) const {
  read_owned(owned_tiles(which), visit, site);
}

template <class T>
void TiledMatrix<T>::read_owned(const std::vector<TileIndex>& owned, const Visitor<const T>& visit,
                                Runtime::Site site) const {
  visit_owned(
      "read of tiles", owned, visit, [&](const Tile& tile) { return runtime_->read(tile, site); }, site);
}

template <class T>
void TiledMatrix<T>::update_local(Tiles which, const Visitor<T>& visit, Runtime::Site site) {
  require_unsplit(which);
  drop_copies(site);
  visit_owned(
      "update of tiles", owned_tiles(which), visit,
      [&](const Tile& tile) { return runtime_->write(tile, site); }, site);
}

template <class T>
void TiledMatrix<T>::fill_local(Tiles which, const Visitor<T>& visit, Runtime::Site site) {
  require_unsplit(which);
  drop_copies(site);
  visit_owned(
      "fill of tiles", owned_tiles(which), visit,
      [&](const Tile& tile) { return runtime_->overwrite(tile, site); }, site);
  // Memory is pinned when it is allocated, so the rank that will copy these tiles to a GPU pins them too.
  linalg::Loans{*runtime_, site}
      .to_drivers(which == Tiles::lower ? this->lower() : TiledView<T>{*this})
      .during([] {});
}

#define ORRERY_INSTANCES(T) template class TiledMatrix<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
ORRERY_INSTANCES(std::int64_t)
#undef ORRERY_INSTANCES

}  // namespace orrery
