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
#include "engine/counting_event.hpp"
#include "flow/children.hpp"
#include "memory/residency.hpp"
#include "placement/partitioner.hpp"
#include "placement/placer.hpp"
#include "run_models.hpp"

namespace orrery::api {

class RunTrace;

/// One rank's untyped runtime, which all front ends share. It puts the layers together, and takes them apart
/// in the right order. Calls reach the graph through its `TaskFlow`.
class Session {
 public:
  /// Collective.
  Session(Platform platform, const Settings& settings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Collective.
  ~Session();

  mpi::Rank rank() const { return position_.rank; }
  int ranks() const { return position_.ranks; }
  const Machine& machine() const { return machine_; }
  const std::vector<SettingInForce>& settings() const { return settings_; }

  Statistics statistics() const;
  const std::shared_ptr<TaskFlow>& flow() const { return flow_; }
  /// For collectives on the program's own values.
  Peers peers() const { return {progress_engine_.get(), position_}; }
  /// Null on a single rank, unless `Platform::sends_messages`.
  mpi::ProgressEngine* progress_engine() const { return progress_engine_.get(); }

  // The parts of the engine that front ends may use.
  core::ProgressContext& progress_context() const { return *progress_context_; }
  core::Waits& waits() const { return engine_->waits(); }
  core::Scheduler& scheduler() const { return engine_->scheduler(); }
  core::Groups& groups() const { return engine_->scheduler().groups(); }
  const core::CostModel& cost_model() const { return engine_->cost_model(); }
  core::Memories& memories() const { return engine_->memories(); }
  core::Residency residency() const { return core::Residency{engine_->memories()}; }
  core::Spiller* spiller() const { return engine_->spiller(); }
  core::Recorder* recorder() const { return engine_->recorder(); }
  /// Only with `Platform::counts_tasks`.
  core::TaskCount& task_count() const { return *engine_->task_count(); }

  // For a cluster that is shorter-lived than its runtime. Both are collective, and need a rank with no
  // transfer pending.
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

  /// Checks the task, waits for room, and passes it to the flow. Throws UsageError.
  void submit(const detail::Task& task, bool waits_for_room = true) {
    if (progress_context_->is_abandoned()) progress_context_->refuse_if_abandoned();
    const auto key =
        reinterpret_cast<std::uintptr_t>(task.kernel) + reinterpret_cast<std::uintptr_t>(task.name);
    if (auto& seen = kernels_seen_[key % kernels_seen_.size()]; seen.load(std::memory_order_relaxed) != key)
      note_new_kernel(seen, key);
    if (task.options.rank == any_rank) return submit_anywhere(task, waits_for_room);
    if (auto children = task.is_local ? std::nullopt : Children::of_caller(*flow_);
        children && children->submit(task))
      return;
    flow_->submit(task, waits_for_room);
  }
  /// Collective.
  std::vector<double> speeds(const detail::Task& task);
  /// Collective.
  void wait();
  /// Collective. See `Runtime::rebalance`; the sets are equally long, and the positions may be absent.
  Rebalancing rebalance(std::span<const std::vector<Datum*>> sets, std::span<const mpi::Position> positions,
                        std::source_location site);

  /// Lets the tasks and the threads that wait for the event's next count go on.
  void reach(core::CountingEvent& event) const { event.reach(*engine_); }
  void wait_for(core::CountingEvent& event, std::uint64_t count, std::string_view call,
                core::Waits::OnTrouble on_trouble) const {
    event.wait(*engine_, count, call, on_trouble);
  }
  /// Blocks until `done()`, reports stalls, and ends the job in a deadlock. Whoever makes `done()` true
  /// notifies the progress context. With nothing `awaited`, it counts as a wait for all.
  void wait_until(std::string_view call, const std::function<bool()>& done, Ticket awaited = {}) const {
    waits().until(done, {call, awaited.node, core::Waits::OnTrouble::end_job});
  }

 private:
  /// For a task that leaves its rank to the models.
  void submit_anywhere(detail::Task task, bool waits_for_room);
  /// Collective.
  void join_cluster(const Peers& peers);
  /// Collective.
  void share_memory(std::span<const mpi::Rank> neighbours);
  /// Collective, once this rank's nodes have finished: see `agree_on_outcome`.
  core::FailurePtr end_period(const core::Failures::Report& report);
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
  /// Waits for all tasks, and for the merges and rejoins that they call for. See
  /// `Waits::for_all`.
  bool complete_all(std::string_view call, core::Waits::OnTrouble on_trouble);
  void end_records();
  /// The one that the rank has, or else had last; null if it never had one.
  const mpi::ProgressEngine* latest_progress_engine() const;

  int exceptions_at_start_ = std::uncaught_exceptions();
  std::unique_ptr<mpi::Transport> transport_;
  mpi::Transport::Position position_;
  std::shared_ptr<core::ProgressContext> progress_context_;
  std::optional<RunModels> models_;
  std::shared_ptr<TaskFlow> flow_;
  core::Engine* engine_ = nullptr;
  std::unique_ptr<RunTrace> trace_;
  std::function<void(const Statistics&)> on_end_;
  /// After the engine, since destroying it stops the workers.
  std::unique_ptr<mpi::ProgressEngine> progress_engine_;
  std::unique_ptr<mpi::Distributor> distributor_;
  std::optional<mpi::Placer> placer_;
  /// Workers may still be looking at a progress engine that has left.
  struct FormerCluster {
    std::unique_ptr<mpi::Transport> transport;
    std::unique_ptr<mpi::ProgressEngine> progress_engine;
    std::unique_ptr<mpi::Distributor> distributor;
  };
  std::vector<FormerCluster> former_clusters_;
  Settings chosen_;

  Machine machine_;
  std::vector<SettingInForce> settings_;
  bool deadlock_ends_job_;
  std::atomic<bool> has_peers_{false};
  std::atomic<bool> has_submitted_{false};
  std::atomic<bool> is_halted_{false};
  /// A wait has told the program that the ranks disagree.
  bool has_disagreed_ = false;
  bool has_own_policies_ = false;
  /// Alike on all ranks.
  bool allows_stealing_ = false;
  std::uint64_t tasks_placed_ = 0;
  bool has_finished_tasks_ = false;
  /// A direct-mapped cache of the kinds of task that `note_new_kernel` has seen.
  std::array<std::atomic<std::uintptr_t>, 61> kernels_seen_{};
};

}  // namespace orrery::api
