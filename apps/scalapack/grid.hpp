#pragma once

#include <vector>

#include <orrery/orrery.hpp>

#include "server.hpp"

namespace orrery::scalapack {

/// A runtime on the ranks of a BLACS grid's communicator. Its start and its end are collective, so it lasts
/// for one call: programs free their grids in any order, or never.
class Grid {
 public:
  explicit Grid(const Seat& seat);

  MPI_Comm communicator() const { return seat_.communicator; }
  Runtime& runtime() { return runtime_; }
  int rank_at(int row, int col) const { return ranks_[row * seat_.cols + col]; }
  /// Collective. Whether every rank has room for so many bytes of tiles, beside the program's own memory.
  bool has_room_for(std::size_t bytes);
  /// Collective. Whether the ranks together have an accelerator, or so many CPU workers.
  bool has_accelerator_or(int cores);

 private:
  Seat seat_;
  Runtime runtime_;
  std::vector<int> ranks_;
};

}  // namespace orrery::scalapack
