#pragma once

#include <span>
#include <string>
#include <vector>

#include "mpi/selection.hpp"
#include "mpi/world.hpp"

namespace orrery::starpu {

/// This rank's transfers for one distributed task: those before it, and those after. A rank that does not run
/// the task need know only its own operands. All calls throw UsageError.
class TaskExchange {
 public:
  struct Task {
    const char* name;  ///< Static lifetime.
    Site site;
    int priority = 0;
    std::span<starpu_data_descr> operands;
  };

  TaskExchange(MPI_Comm comm, const Task& task, const InsertExtras& extras);

  /// In the communicator: see `select_rank`.
  int rank() const { return rank_; }
  bool runs_here() const { return rank_ == within_.rank || rank_ == STARPU_MPI_PER_NODE; }

  void begin();
  void end();

 private:
  void check() const;
  /// Null for a guest, and for an operand that has no one owner, or that this rank knows nothing of.
  static Registration* distributed(const starpu_data_descr& operand);
  bool travels(const Registration& registration) const {
    return runs_here() != (registration.given_rank == within_.rank);
  }
  /// The accesses that cause a transfer here, or outdate a copy that this rank knows of; one for each handle.
  std::vector<core::Access> concerns();
  /// The rank at the other end of the handle's transfers.
  int partner_for(const Registration& registration) const {
    return runs_here() ? registration.given_rank : rank_;
  }
  mpi::Rank runner() const;
  std::string label() const;
  [[noreturn]] void refuse(std::string_view reason) const;

  World& ranks_ = world();
  const Communicator& within_;
  Task task_;
  mpi::Origin origin_ = ranks_.distributor.uncompared({task_.name, task_.site, task_.priority});
  int rank_;
};

}  // namespace orrery::starpu
