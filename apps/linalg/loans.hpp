#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <orrery/tiled_matrix.hpp>

namespace orrery::linalg {

/// Tiles that belong to other ranks while an algorithm is submitted, and then migrate back. Within a host
/// that shares memory, neither move copies them. All calls are collective.
class Loans {
 public:
  Loans(Runtime& runtime, Runtime::Site site) : runtime_{runtime}, site_{site} {}

  void add(const AnyHandle& tile, int borrower);
  /// Lends each tile to the rank that drives its owner's GPU, unless that would copy it.
  template <class T>
  Loans& to_drivers(const TiledView<T>& view);
  /// The tiles also return if `submit` throws.
  void during(const std::function<void()>& submit);

 private:
  struct Loan {
    AnyHandle tile;
    int owner;
    int borrower;
  };

  Runtime& runtime_;
  Runtime::Site site_;
  std::vector<Loan> loans_;
};

/// Whether `Loans::to_drivers` lends this matrix's tiles.
template <class T>
bool goes_to_drivers(const TiledMatrix<T>& matrix) {
  const Machine& machine = matrix.runtime().machine();
  return !machine.gpu_drivers.empty() && machine.shares_memory && !matrix.is_borrowed();
}

/// The distribution in which each tile is owned by `owner(rank)`, where `given` has `rank`.
Distribution with_owners(const Distribution& given, const std::function<int(int)>& owner);

/// The rank that has the tiles of this owner while they are lent.
template <class T>
int borrower_of(const TiledMatrix<T>& matrix, int owner) {
  return goes_to_drivers(matrix) ? matrix.runtime().machine().gpu_drivers[owner] : owner;
}

/// The rank that owns all the view's tiles, if there is one. All ranks find the same.
template <class T>
std::optional<int> sole_owner(const TiledView<T>& view);

}  // namespace orrery::linalg
