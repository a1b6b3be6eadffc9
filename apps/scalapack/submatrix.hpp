#pragma once

#include <cstdint>
#include <vector>

#include <orrery/distribution.hpp>

#include "blacs.hpp"

namespace orrery::scalapack {

/// How the rows, or the columns, of a block-cyclic matrix are dealt. All indices count from 0.
struct Axis {
  struct Place {
    int process;
    std::int64_t local;
    /// To the end of the block, with this one.
    std::int64_t following;
  };

  Place place_of(std::int64_t index) const;
  std::int64_t count_on(int process) const;

  std::int64_t size;
  std::int64_t first_block;
  std::int64_t block;
  int source;
  int processes;
};

/// The part of a distributed matrix that a call names.
struct Submatrix {
  /// From a descriptor of type 1 or 2, and a corner that counts from 1.
  Submatrix(const int* descriptor, int corner_row, int corner_col, Size extent);

  /// By what this process can see. A matrix that is replicated along an axis does not count.
  bool is_valid() const;
  /// Those that all processes must give alike.
  void list_global_arguments(std::vector<std::int64_t>& arguments) const;

  int type;
  Seat seat;
  Axis rows{};
  Axis cols{};
  std::int64_t leading_dimension = 0;
  std::int64_t first_row;
  std::int64_t first_col;
  Size size;
};

}  // namespace orrery::scalapack
