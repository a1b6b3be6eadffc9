#pragma once

#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include <orrery/placement.hpp>
#include <orrery/settings.hpp>

#include "assembly.hpp"
#include "placement/distributor.hpp"
#include "run_models.hpp"

namespace orrery::api {

class RunTrace;

/// One rank's layers, put together and taken apart in the right order. Front ends are thin views of it.
class Session final : public core::Router {
 public:
  /// Collective.
  Session(Platform platform, const Settings& settings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Collective.
  ~Session() override;

  int rank() const { return position_.rank; }
  int ranks() const { return position_.ranks; }
  const Machine& machine() const { return machine_; }
  const std::vector<SettingInForce>& settings() const { return settings_; }

  const std::shared_ptr<core::Engine>& engine() const { return engine_; }
  Statistics statistics() const;
  /// Both are null on a single rank, unless it keeps its tasks local and has a transport.
  mpi::ProgressEngine* progress_engine() const { return progress_engine_.get(); }
  mpi::Distributor* distributor() const { return distributor_.get(); }

  // For a front end that keeps its tasks local, and whose cluster may be shorter-lived than its runtime. Both
  // are collective, and need a rank with no transfer pending.
  void join(std::unique_ptr<mpi::Transport> transport);
  /// Ends the job if something that was sent here has never been received.
  void leave();

  /// Whether it is among other ranks that it has not left. Any thread may ask.
  bool has_peers() const { return has_peers_; }
  /// For a process that exits without destroying the session: starts no more kernels, and gives those that
  /// run a moment to end before their libraries are unloaded.
  void halt();
  /// Likewise, as the process begins to exit, since statics may hold what kernels use. If one of their
  /// destructors waits for tasks, the workers go on.
  void pause_for_exit();
  /// For a session that leaves in the background: blocks until every rank is leaving.
  void await_peers() const { progress_engine_->meet_to_leave(HUGE_VAL); }
  /// Destroys the session, unless its runtime is abandoned. Collective. The pointer stays valid meanwhile,
  /// since the last tasks may still submit through it.
  static void end(std::unique_ptr<Session>&& session);

  std::uint64_t new_collection() { return ++collections_; }

  // These throw UsageError.
  core::Datum& checked(core::Datum* datum) const;
  void check_rank(int rank) const override;
  void check_collective(std::string_view call) const override;

  std::shared_ptr<core::Datum> create(std::unique_ptr<detail::Layout> layout, const Placement& placement,
                                      std::source_location site);
  /// Checks the task, waits for room, and expands and routes it.
  void submit(const detail::Task& task, bool waits_for_room = true);
  /// Collective.
  std::vector<double> speeds(const detail::Task& task);
  /// Collective for distributed data. The task expander must have prepared for it.
  void discard(core::Datum& datum, std::source_location site);
  void set_skipping(bool may_skip);
  void wait();

  bool route(const detail::Task& task) override;
  std::shared_ptr<core::Datum> create(std::unique_ptr<detail::Layout> layout,
                                      std::optional<int> owner) override;
  void destroy(core::Datum& datum) override;
  void free_contents(core::Datum& datum, std::source_location site) override;
  void drop_copies(core::Datum& datum, std::source_location site) override;
  std::optional<int> owner(const core::Datum& datum) const override;
  int rank_for(const detail::Task& task) const override;
  std::size_t widest_rank() const override { return widest_rank_; }

 private:
  /// The task with a rank, for one that leaves it to the models.
  detail::Task placed(detail::Task task);
  /// Collective.
  void join_cluster(const Peers& peers);
  /// Collective: the last exchange with the other ranks, after `ProgressEngine::leave`. It ends the job if
  /// they have made different calls, unless one `is_excused`.
  void part_from_peers(bool is_excused);
  /// Leaves the other ranks as the destructor would, for a program that exits or finalises MPI first. It
  /// waits for no task of its own, but runs them while the other ranks go on.
  void leave_early();
  /// Finishes the tasks, and waits a while for the other ranks. If they are late, it leaves the rest of the
  /// destruction to another thread, and returns true.
  bool leaves_in_background();
  void await_running_kernels() const;
  bool is_unwinding() const { return std::uncaught_exceptions() > exceptions_at_start_; }
  void finish_tasks();
  void finish();
  /// For a kind of task that has not been submitted since the last wait: looks for a newly loaded BLAS.
  void note_new_kernel(std::atomic<std::uintptr_t>& seen, std::uintptr_t key);
  /// Waits for all tasks, and for the merges and rejoins that they call for. See `Waits::for_all`.
  bool complete_all(std::string_view call, core::Waits::OnTrouble on_trouble);
  void end_records();
  /// The one that the rank has, or else had last; null if it never had one.
  const mpi::ProgressEngine* latest_progress_engine() const;
  bool spans_ranks(const detail::Task& task) const;

  int exceptions_at_start_ = std::uncaught_exceptions();
  std::unique_ptr<mpi::Transport> transport_;
  mpi::Transport::Position position_;
  std::shared_ptr<core::ProgressContext> progress_context_;
  std::optional<RunModels> models_;
  std::shared_ptr<core::Engine> engine_;
  std::unique_ptr<RunTrace> trace_;
  std::function<void(const Statistics&)> on_end_;
  /// After the engine, since destroying it stops the workers.
  std::unique_ptr<mpi::ProgressEngine> progress_engine_;
  std::unique_ptr<mpi::Distributor> distributor_;
  /// Workers may still be looking at a progress engine that has left.
  struct FormerCluster {
    std::unique_ptr<mpi::Transport> transport;
    std::unique_ptr<mpi::ProgressEngine> progress_engine;
    std::unique_ptr<mpi::Distributor> distributor;
  };
  std::vector<FormerCluster> former_clusters_;
  Settings chosen_;

  Machine machine_;
  std::size_t widest_rank_ = 0;
  std::vector<SettingInForce> settings_;
  std::atomic<std::uint64_t> collections_{0};
  bool keeps_tasks_local_;
  std::atomic<bool> has_peers_{false};
  std::atomic<bool> has_submitted_{false};
  std::atomic<bool> is_halted_{false};
  /// A wait has told the program that the ranks disagree.
  bool has_disagreed_ = false;
  bool has_own_policies_ = false;
  bool has_finished_tasks_ = false;
  /// A direct-mapped cache of the kinds of task that `note_new_kernel` has seen.
  std::array<std::atomic<std::uintptr_t>, 61> kernels_seen_{};
};

}  // namespace orrery::api
