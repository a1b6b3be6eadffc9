#include "loans.hpp"

#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// Column by column, until `visit` returns false. Returns whether it never did.
template <class T>
bool all_tiles(const TiledView<T>& view, const std::function<bool(TileIndex)>& visit) {
  const Region& region = view.region();
  const auto [height, width] = view.matrix().tile_size();
  for (std::int64_t j = region.col / width; j <= (region.col + region.cols - 1) / width; ++j) {
    for (std::int64_t i = region.row / height; i <= (region.row + region.rows - 1) / height; ++i) {
      if (view.uses({i, j}) && !visit({i, j})) return false;
    }
  }
  return true;
}

}  // namespace

void Loans::add(const AnyHandle& tile, int borrower) {
  if (const int owner = tile.owner().value_or(0); owner != borrower)
    loans_.push_back({tile, owner, borrower});
}

template <class T>
Loans& Loans::to_drivers(const TiledView<T>& view) {
  const TiledMatrix<T>& matrix = view.matrix();
  if (!goes_to_drivers(matrix)) return *this;
  all_tiles(view, [&](TileIndex tile) {
    const int owner = matrix.owner(tile);
    if (const int driver = runtime_.machine().gpu_drivers[owner]; driver != owner)
      add(matrix(tile.row, tile.col), driver);
    return true;
  });
  return *this;
}

void Loans::during(const std::function<void()>& submit) {
  const auto move_all = [this](int Loan::* rank) {
    for (const Loan& loan : loans_) runtime_.migrate(loan.tile, loan.*rank, site_);
  };
  move_all(&Loan::borrower);
  try {
    submit();
  } catch (...) {
    move_all(&Loan::owner);
    throw;
  }
  move_all(&Loan::owner);
}

Distribution with_owners(const Distribution& given, const std::function<int(int)>& owner) {
  const Size period = given.period();
  std::vector pattern(period.rows, std::vector<int>(period.cols));
  bool is_same = true;
  bool is_all_first = true;
  for (std::int64_t j = 0; j < period.cols; ++j) {
    for (std::int64_t i = 0; i < period.rows; ++i) {
      const int rank = pattern[i][j] = owner(given.owner({i, j}));
      is_same &= rank == given.owner({i, j});
      is_all_first &= rank == 0;
    }
  }
  if (is_all_first) return {};
  return is_same ? given : Distribution::custom(pattern);
}

template <class T>
std::optional<int> sole_owner(const TiledView<T>& view) {
  if (view.matrix().runtime().ranks() == 1) return 0;
  std::optional<int> first;
  const bool is_sole = all_tiles(view, [&](TileIndex tile) {
    const int owner = view.matrix().owner(tile);
    return owner == std::exchange(first, owner).value_or(owner);
  });
  return is_sole ? first : std::nullopt;
}

#define ORRERY_INSTANCES(T)                               \
  template Loans& Loans::to_drivers(const TiledView<T>&); \
  template std::optional<int> sole_owner(const TiledView<T>&);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
ORRERY_INSTANCES(std::int64_t)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
