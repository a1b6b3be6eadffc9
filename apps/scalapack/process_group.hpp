#pragma once

#include <memory>
#include <optional>
#include <set>

#include "forecast.hpp"
#include "room.hpp"

namespace orrery::scalapack {

/// What lasts between the calls of a set of ranks: their runtime, and what they have learnt. Programs make
/// and free many grids on the same ranks, so it belongs to none of those, and lives until `MPI_Finalize`.
///
/// A runtime starts only if that is earned back. A GPU takes far longer to start than the cores, so a
/// runtime on the cores alone may serve the first calls, and give way to one with the GPUs later.
///
/// All functions but `note_duration` are collective, and only one thread of a process may use groups at a
/// time.
class ProcessGroup {
 public:
  /// The group that has the ranks of this communicator, in the same order.
  static ProcessGroup& of(MPI_Comm grid);

  /// A group that has started a runtime must live until `MPI_Finalize`.
  /// @param hosts If it has no `neighbours`, it is a guess, which stands until a start could be earned.
  ProcessGroup(MPI_Comm grid, const Hosts& hosts);

  /// Decides whether to serve a call, and if so starts the runtime and returns `Outcome::served`.
  Outcome prepare(const Problem& problem, MPI_Comm grid, bool is_demanded);
  /// Follows a successful `prepare`. With `is_wanted` false, it only tidies up.
  Server::Result serve(const Problem& problem, const Seat& seat, bool is_wanted);
  /// The ranks share their durations in the next `prepare`, so that none waits for that.
  void note_duration(const Problem& problem, Party party, double seconds);
  /// Ends the runtime, if there is one.
  void stop();

 private:
  struct Duration {
    Forecast::Work work;
    Party party;
    Hardware hardware;
    double seconds;
  };

  void share_duration(MPI_Comm grid);
  Hardware hardware(Type type, Devices devices) const;
  /// Whether this call's gain and the savings pay for a cost.
  bool is_earned(MPI_Comm grid, double gain, double cost) const;
  double loading_seconds(const Problem& problem) const;
  /// Starts the best runtime that is earned, unless it runs already. Any outcome but `Outcome::served` says
  /// why none has started, and one on the cores may then still be there.
  Outcome provide_server(const Problem& problem, MPI_Comm grid, bool is_demanded);
  /// Starts a runtime for these devices, if the call would gain most on them and the start is earned. Returns
  /// `Outcome::served` if it has.
  Outcome start_if_earned(const Problem& problem, MPI_Comm grid, Devices devices);
  /// It replaces any runtime that there is.
  Outcome start(const Problem& problem, MPI_Comm grid, Devices devices);

  MPI_Group group_ = MPI_GROUP_NULL;
  Hosts hosts_;
  Forecast forecast_;
  std::optional<Duration> unshared_;
  std::unique_ptr<Server> server_;
  Devices devices_ = Devices::all;
  /// The seconds for which the oldest process had run at the latest call.
  double age_ = 0;
  /// What serving has gained so far, less the starts and the calls that failed. A gain is only a forecast, so
  /// half of it counts.
  double savings_ = 0;
  /// Whether the server stays after the call.
  bool is_kept_ = false;
  /// What this runtime has served. Its first call is not typical. Nor is the first of each kind on a GPU,
  /// which loads kernels.
  std::set<std::pair<Operation, Type>> served_;
  /// A start that has failed is not tried again, unless the user demands it.
  std::set<Devices> failed_;
  /// What runtimes have found when they looked.
  std::map<std::pair<Type, Devices>, Hardware> found_;
};

}  // namespace orrery::scalapack
