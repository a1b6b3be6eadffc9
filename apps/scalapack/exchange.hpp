#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include <orrery/distribution.hpp>

namespace orrery::scalapack {

/// An all-to-all exchange of rectangles, which MPI copies from where they lie to where they belong. Buffers
/// would treble the copying of a rank that gathers a whole matrix for its GPU.
class Exchange {
 public:
  /// Where a rectangle lies in this rank's memory. The steps are in bytes.
  struct Place {
    void* corner;
    std::int64_t row_step;
    std::int64_t col_step;
  };

  Exchange(MPI_Comm communicator, int ranks, MPI_Datatype entry)
      : communicator_{communicator}, entry_{entry}, sent_(ranks), received_(ranks) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Two ranks name their rectangles in the same order. A rank may be its own peer.
  void send(int peer, Place place, Size size) { add(sent_[peer], place, size); }
  void receive(int peer, Place place, Size size) { add(received_[peer], place, size); }
  /// Collective. Moves those named since the last call.
  void run();

 private:
  struct Rectangles {
    std::vector<MPI_Aint> addresses;
    std::vector<MPI_Datatype> shapes;
  };
  class Side;

  void add(Rectangles& rectangles, Place place, Size size);

  MPI_Comm communicator_;
  MPI_Datatype entry_;
  std::vector<Rectangles> sent_;
  std::vector<Rectangles> received_;
  /// By size and steps.
  std::map<std::array<std::int64_t, 4>, MPI_Datatype> shapes_;
};

}  // namespace orrery::scalapack
