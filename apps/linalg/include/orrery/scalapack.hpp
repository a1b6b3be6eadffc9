#pragma once

#include <cstdint>

#include <orrery/export.hpp>
#include <orrery/tiled_matrix.hpp>

namespace orrery::linalg {

/// The size of a BLACS process grid and this process's position in it, as `Cblacs_gridinfo` returns them. For
/// a process outside the grid, all fields are -1.
struct GridPosition {
  /// The number of rows of the grid (`NPROW`).
  int rows = -1;
  /// The number of columns of the grid (`NPCOL`).
  int cols = -1;
  /// The row of this process (`MYROW`).
  int row = -1;
  /// The column of this process (`MYCOL`).
  int col = -1;

  bool is_in_grid() const { return rows > 0; }
};

/// A ScaLAPACK array descriptor, as one process of its grid sees it. All indexes count from 0. No function
/// here calls ScaLAPACK or BLACS, or communicates.
struct ORRERY_API Descriptor {
  /// The block-cyclic distribution of the matrix's rows, or of its columns.
  struct Axis {
    /// Says where one row or column of the matrix is stored.
    struct Place {
      /// The row or column of the grid that stores it.
      int process;
      /// Its index in that process's local array.
      std::int64_t local;
      /// The number of rows or columns from this one to the end of a full block, including this one.
      std::int64_t following;
    };

    /// Returns where the row or column with this global index is stored.
    /// @pre The descriptor is valid, and `0 <= index < size`.
    Place place_of(std::int64_t index) const;
    /// Returns how many of the rows or columns a row or column of the grid stores, as `NUMROC` does.
    /// @pre The descriptor is valid, and `0 <= process < processes`.
    std::int64_t count_on(int process) const;
    bool operator==(const Axis&) const = default;

    /// The global number of rows or columns (`M` or `N`).
    std::int64_t size = 0;
    /// The size of the first block (`IMB` or `INB`). In a descriptor of type 1, it equals `block`.
    std::int64_t first_block = 0;
    /// The size of the other blocks (`MB` or `NB`).
    std::int64_t block = 0;
    /// The row or column of the grid that stores the first block (`RSRC` or `CSRC`).
    int source = 0;
    /// The number of rows or columns of the grid.
    int processes = 0;
  };

  /// Decodes a descriptor without checking it; see `is_valid`.
  /// @param entries The 9 integers of a descriptor of type 1, or the 11 of type 2. For any other type, only
  ///   the first integer is read, and the result is invalid.
  /// @param here The descriptor's grid, and this process's position in it.
  Descriptor(const int* entries, GridPosition here);

  /// Returns whether the descriptor is valid, as far as this process can tell alone. It returns false outside
  /// the grid, and for a matrix that is replicated along an axis (a source of -1).
  bool is_valid() const;

  /// The descriptor's type (`DTYPE`).
  int type;
  /// The process grid, and this process's position in it.
  GridPosition position;
  /// The distribution of the matrix's rows over the rows of the grid.
  Axis rows;
  /// The distribution of the matrix's columns over the columns of the grid.
  Axis cols;
  /// The leading dimension of this process's local array (`LLD`).
  std::int64_t leading_dimension = 0;
};

/// Returns a tiled matrix that works in place on a matrix in ScaLAPACK's layout. Each block becomes a
/// borrowed tile, so nothing is copied, and the local arrays are up to date after each `Runtime::wait`. It is
/// collective over the runtime, including any ranks outside the grid, and calls neither ScaLAPACK nor BLACS.
/// @param runtime A runtime that includes all the processes of the grid, in any order. It may have more.
/// @param descriptor The matrix's descriptor on this rank.
/// @param local This rank's local array. It must outlive the result, and until then may be changed only
///   through the result.
/// @param site The caller's source location.
/// @throws UsageError On every rank, if a descriptor is invalid, the descriptors differ, the matrix is empty,
///   the first block differs in size from the others, or the runtime does not have exactly one rank at each
///   position of the grid.
template <class T>
ORRERY_API TiledMatrix<T> wrap(Runtime& runtime, const Descriptor& descriptor, T* local,
                               Runtime::Site site = Runtime::Site::current());

}  // namespace orrery::linalg
