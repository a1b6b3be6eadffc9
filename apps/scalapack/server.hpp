// What the preloaded library asks of the one that it opens when a call is worth serving.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "problem.hpp"
#include "room.hpp"

namespace orrery::scalapack {

/// The BLACS grid of a call, and this process's place in it.
struct Seat {
  int context;
  int rows;
  int cols;
  int row;
  int col;
  MPI_Comm communicator;
};

/// What has become of a call. All but the first are reasons to pass it on.
enum class Outcome : std::uint8_t {
  served,
  small,
  no_gain,
  start_not_earned,
  arguments,
  matrix,
  memory,
  ranks_absent,
  other_thread,
  failure
};

/// What a runtime computes on. The first leaves the GPUs unstarted.
enum class Devices : std::uint8_t { cores, all };

/// The hardware of a grid's ranks, for one type of entries.
struct Hardware {
  int ranks = 1;
  int cores = 1;
  /// The flop/s of one core in a large product.
  double core_rate = 0;
  /// That of all the GPUs, or 0.
  double gpu_rate = 0;
  /// The largest order of an eigenproblem that fits one of them.
  std::int64_t largest_gpu_eigh = 0;
};

/// A runtime on the ranks of a communicator. Between calls it holds no data, and its threads sleep. All its
/// functions are collective, and give every rank the same answer.
class Server {
 public:
  struct Result {
    Outcome outcome;
    /// The number of eigenvalues in the range.
    int eigenvalues = 0;
  };

  Server() = default;
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  virtual ~Server() = default;

  /// Corrects a guess by what the runtime has found, and by its performance models.
  virtual Hardware hardware(Type type, Hardware guess) = 0;
  /// The program's arrays are untouched unless the call is served.
  /// @param seat Its communicator has the server's ranks, in the same order.
  virtual Result serve(const Problem& problem, const Seat& seat) = 0;
};

}  // namespace orrery::scalapack

/// Collective. Returns a new server, or if a rank cannot start one, explains why and returns null on all.
extern "C" orrery::scalapack::Server* orrery_scalapack_start(MPI_Comm communicator,
                                                             const orrery::scalapack::Hosts& hosts,
                                                             orrery::scalapack::Devices devices);
