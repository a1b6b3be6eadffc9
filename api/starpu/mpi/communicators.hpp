#pragma once

#include <starpu_mpi.h>

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "transfer.hpp"

namespace orrery::starpu {

/// One of the program's communicators. All traffic goes through the one that was given at the start, whose
/// ranks are called *peers* here.
struct Communicator {
  /// Each has tags of its own.
  enum class Use : std::uint8_t { handles, messages, collectives, barriers };

  Communicator(MPI_Comm given, MPI_Group job);

  int size() const { return static_cast<int>(peers.size()); }
  /// Throws UsageError if there is no such rank, or it is no peer.
  int peer(int its_rank) const;
  int rank_of(int peer) const;
  mpi::HandleId id(Use use, starpu_mpi_tag_t tag) const;

  MPI_Comm comm;
  int rank = 0;
  std::vector<int> peers;
  /// Of the members, so that they agree on it with no message.
  std::uint64_t digest = 0;
  /// Among those with these members, in the order in which the program has registered them; 0 if it has not.
  int ordinal = 0;
};

/// Describes each communicator on its first use, and forgets it when the program frees it. Any thread may
/// call it.
class Communicators {
 public:
  explicit Communicators(MPI_Comm job);
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;
  ~Communicators();

  /// Throws UsageError.
  const Communicator& operator[](MPI_Comm comm);
  /// Gives its messages tags of their own.
  void add(MPI_Comm comm);

 private:
  static int on_freed(MPI_Comm comm, int key, void* value, void* self);

  MPI_Group job_ = MPI_GROUP_NULL;
  int attribute_ = MPI_KEYVAL_INVALID;
  std::mutex mutex_;
  std::unordered_map<MPI_Comm, Communicator> known_;
  std::unordered_map<std::uint64_t, int> registered_by_digest_;
};

}  // namespace orrery::starpu
