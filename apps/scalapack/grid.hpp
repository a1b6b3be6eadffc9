#pragma once

#include <cstdint>
#include <vector>

#include <orrery/orrery.hpp>

#include "blacs.hpp"

namespace orrery::scalapack {

/// Collective over the grid. Whether all its processes have given the same values.
bool agree(const Seat& seat, std::vector<std::int64_t> values);

/// The runtime of a BLACS grid. Its ranks are those of the grid's communicator.
class Grid {
 public:
  /// Collective over the grid. It lives from the first call until the program frees the grid or finalises
  /// MPI.
  static Grid& of(const Seat& seat);
  explicit Grid(const Seat& seat);

  MPI_Comm communicator() const { return communicator_; }
  Runtime& runtime() { return runtime_; }
  int rank_at(int row, int col) const { return ranks_[row * cols_ + col]; }
  /// Collective. Whether each rank could have so many bytes of tiles beside the program's own memory.
  bool has_room_for(std::size_t bytes);

 private:
  MPI_Comm communicator_;
  Runtime runtime_;
  int cols_;
  std::vector<int> ranks_;
};

}  // namespace orrery::scalapack
