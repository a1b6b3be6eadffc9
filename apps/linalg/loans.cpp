#include "loans.hpp"

namespace orrery::linalg {
namespace {

/// Column by column, until `visit` returns false. Returns whether it never did.
bool all_tiles(Size tiles, Tiles which, const std::function<bool(TileIndex)>& visit) {
  for (std::int64_t j = 0; j < tiles.cols; ++j) {
    for (std::int64_t i = which == Tiles::lower ? j : 0; i < tiles.rows; ++i) {
      if (!visit({i, j})) return false;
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
Loans& Loans::to_drivers(const TiledMatrix<T>& matrix, Tiles which) {
  if (!goes_to_drivers(matrix)) return *this;
  all_tiles(matrix.tiles(), which, [&](TileIndex tile) {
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
  all_tiles(period, Tiles::all, [&](TileIndex tile) {
    const int rank = pattern[tile.row][tile.col] = owner(given.owner(tile));
    is_same &= rank == given.owner(tile);
    is_all_first &= rank == 0;
    return true;
  });
  if (is_all_first) return {};
  return is_same ? given : Distribution::custom(pattern);
}

template <class T>
std::optional<int> sole_owner(const TiledMatrix<T>& matrix, Tiles which) {
  if (matrix.runtime().ranks() == 1) return 0;
  const int first = matrix.owner({0, 0});
  const bool is_sole =
      all_tiles(matrix.tiles(), which, [&](TileIndex tile) { return matrix.owner(tile) == first; });
  return is_sole ? std::optional{first} : std::nullopt;
}

template Loans& Loans::to_drivers(const TiledMatrix<float>&, Tiles);
template Loans& Loans::to_drivers(const TiledMatrix<double>&, Tiles);
template std::optional<int> sole_owner(const TiledMatrix<float>&, Tiles);
template std::optional<int> sole_owner(const TiledMatrix<double>&, Tiles);

}  // namespace orrery::linalg
