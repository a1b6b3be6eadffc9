#pragma once

#include <cstdint>

#include <orrery/export.hpp>
#include <orrery/tiled_matrix.hpp>

/// Matrices that lie in a program's ScaLAPACK arrays. Nothing here calls ScaLAPACK or BLACS.
namespace orrery::linalg {

/// What `Cblacs_gridinfo` says: the grid's size, and this process's place in it. Outside the grid all are -1.
struct GridPosition {
  int rows = -1;
  int cols = -1;
  int row = -1;
  int col = -1;

  bool is_in_grid() const { return rows > 0; }
};

/// A ScaLAPACK array descriptor, as one process of its grid sees it. All indices count from 0.
struct ORRERY_API Descriptor {
  /// How the rows, or the columns, are dealt.
  struct Axis {
    struct Place {
      int process;
      std::int64_t local;
      /// To the end of the block, with this one.
      std::int64_t following;
    };

    Place place_of(std::int64_t index) const;
    std::int64_t count_on(int process) const;
    bool operator==(const Axis&) const = default;

    std::int64_t size = 0;
    std::int64_t first_block = 0;
    std::int64_t block = 0;
    int source = 0;
    int processes = 0;
  };

  /// `entries` are the 9 integers of type 1, or the 11 of type 2.
  Descriptor(const int* entries, GridPosition here);

  /// By what this process can see. A matrix that is replicated along an axis does not count.
  bool is_valid() const;

  int type;
  GridPosition position;
  Axis rows;
  Axis cols;
  std::int64_t leading_dimension = 0;
};

/// Collective. The matrix in the ranks' `local` arrays, which are borrowed: each block is a tile. The runtime
/// must span the grid, and may have more ranks. Throws UsageError on every rank if a descriptor is invalid,
/// if they differ, if the matrix is empty, or if the first block is not like the others.
template <class T>
ORRERY_API TiledMatrix<T> wrap(Runtime& runtime, const Descriptor& descriptor, T* local,
                               Runtime::Site site = Runtime::Site::current());

}  // namespace orrery::linalg
