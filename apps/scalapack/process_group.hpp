#pragma once

#include <memory>
#include <optional>

#include "forecast.hpp"
#include "room.hpp"

namespace orrery::scalapack {

/// What lasts between the calls of a set of ranks: their runtime, and what they have learnt. Programs make
/// and free many grids on the same ranks, so it belongs to none of those, and lives until `MPI_Finalize`.
///
/// All functions but `note_duration` are collective, and only one thread of a process may use groups at a
/// time.
class ProcessGroup {
 public:
  /// The group that has the ranks of this communicator, in the same order.
  static ProcessGroup& of(MPI_Comm grid);

  explicit ProcessGroup(MPI_Comm grid);

  /// Decides whether to serve a call, and if so starts the runtime and returns `Outcome::served`.
  Outcome prepare(const Problem& problem, MPI_Comm grid, bool is_demanded);
  /// Follows a successful `prepare`. With `is_wanted` false, it only tidies up.
  Server::Result serve(const Problem& problem, const Seat& seat, bool is_wanted);
  /// The ranks share their durations in the next `prepare`, so that none waits for that.
  void note_duration(const Problem& problem, Party party, double seconds);

 private:
  struct Duration {
    Forecast::Work work;
    Party party;
    double seconds;
  };

  /// Returns the seconds for which the oldest process has run.
  double share_duration(MPI_Comm grid);
  Hardware hardware(Type type) const;
  Outcome start(const Problem& problem, MPI_Comm grid);
  void stop();

  MPI_Group group_ = MPI_GROUP_NULL;
  Hosts hosts_;
  Forecast forecast_;
  std::optional<Duration> unshared_;
  std::unique_ptr<Server> server_;
  /// Whether the server stays after the call.
  bool is_kept_ = false;
  /// The first call of a runtime loads kernels, so it is not typical.
  bool has_served_ = false;
  /// A start that has failed is not tried again, unless the user demands it.
  bool has_failed_ = false;
  /// For each type, once a runtime has looked.
  std::map<Type, Hardware> found_;
};

}  // namespace orrery::scalapack
