#pragma once

#include <starpu_mpi.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "mpi/introductions.hpp"

namespace orrery::starpu {

/// One of the program's communicators. All traffic goes through the one that was given at the start, whose
/// ranks are called *peers* here.
struct Communicator {
  /// Each has tags of its own.
  enum class Use : std::uint8_t { handles, messages, collectives, barriers };

  Communicator(MPI_Comm given, MPI_Group job, std::uint64_t own_number);

  int size() const { return static_cast<int>(peers.size()); }
  /// Throws UsageError if there is no such rank, or it is no peer.
  mpi::Rank peer(int its_rank) const;
  int rank_of(mpi::Rank peer) const;
  mpi::HandleId id(Use use, starpu_mpi_tag_t tag) const;

  MPI_Comm comm;
  /// See `Introductions`.
  std::uint64_t number;
  int rank = 0;
  std::vector<int> peers;
  /// By rank: this rank has sent it an introduction, and has posted the receive for one from it.
  mutable std::vector<std::atomic<bool>> has_sent_to;
  mutable std::vector<std::atomic<bool>> expects_from;
};

/// Describes each communicator on its first use, and forgets it when the program frees it. Any thread may
/// call it.
class Communicators {
 public:
  Communicators(MPI_Comm job, mpi::ProgressEngine& progress_engine);
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;
  ~Communicators();

  /// The one that was given at the start.
  MPI_Comm of_job() const { return job_comm_; }
  /// Throws UsageError.
  const Communicator& operator[](MPI_Comm comm);
  /// Call it before each transfer with that rank. A receive may have `MPI_ANY_SOURCE`.
  void connect(const Communicator& within, int rank, bool sends);

 private:
  static int on_freed(MPI_Comm comm, int key, void* value, void* self);

  MPI_Comm job_comm_;
  MPI_Group job_ = MPI_GROUP_NULL;
  int attribute_ = MPI_KEYVAL_INVALID;
  Introductions introductions_;
  std::mutex mutex_;
  std::unordered_map<MPI_Comm, Communicator> known_;
  std::uint64_t next_number_ = Introductions::first_own_number;
};

}  // namespace orrery::starpu
