#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "data/failures.hpp"
#include "graph/commute_arbiter.hpp"
#include "graph/graph.hpp"
#include "memory/memories.hpp"
#include "node/thread_state.hpp"
#include "progress/progress_context.hpp"
#include "scheduling/scheduler.hpp"
#include "waiting/waits.hpp"
#include "workers/spiller.hpp"
#include "workers/worker.hpp"

namespace orrery::core {

class KernelThreads;

/// Everything that one rank's engine is made of.
struct EngineParts {
  std::shared_ptr<ProgressContext> progress_context;
  int rank = 0;
  struct Cpu {
    Hardware hardware;
    std::function<void()> place;
  };
  std::vector<Cpu> cpus;
  /// Confines the calling thread to these CPU workers' cores; may be empty.
  std::function<void(std::span<const WorkerId>)> confine;
  /// May be null.
  std::shared_ptr<KernelThreads> kernel_threads;
  /// See `Hardware::reference_flops_per_second`.
  double core_flops_per_second = 1;
  struct Accelerator {
    std::unique_ptr<Device> device;
    std::function<void()> place;
    int sharing_ranks = 1;
  };
  std::vector<Accelerator> accelerators;
  Domains domains;
  std::shared_ptr<Estimator> estimator;
  MakePolicy make_policy;
  std::size_t window = 1;
  /// The rank's share of the host's memory.
  std::size_t host_memory = std::numeric_limits<std::size_t>::max();
  std::optional<double> stall_abort;
  /// Both or neither.
  std::optional<std::size_t> host_limit;
  std::unique_ptr<SpillFile> spill_file;
  /// In virtual time, how long a CPU task takes. Empty in a real run.
  std::function<double(const Node&)> cpu_pace;
  /// See `Machine::is_predicted`.
  bool is_predicted = false;
  bool has_recorder = false;
  /// See `TaskCount`.
  bool counts_tasks = false;
};

/// The node-local runtime: it joins the graph, the data, the policy and the workers.
/// Any thread may call it.
class Engine final : public Dispatcher {
 public:
  /// Starts the workers on the progress context's driver, which must be stopped before the engine is
  /// destroyed.
  explicit Engine(EngineParts parts);
  ~Engine();

  std::span<const Hardware> workers() const { return hardware_; }
  Statistics statistics();

  /// Throws UsageError if the task could never run on this rank; otherwise returns where it can.
  Places check(const detail::Task& task) const;
  /// It does not wait for room in the window, and takes no task that has to be expanded.
  void submit(const detail::Task& task);

  /// Brings an action's operands to the host, and then calls `Action::on_host`.
  void stage(Node& node);
  /// Finishes an action's node from outside.
  void complete(Node& node, const FailurePtr& failure);

  /// Takes a task back from the policy, so that it can run on another rank; see `Policy::take_back`. It gives
  /// none while the workers are paused. The task is then staged as a node of that action.
  Node* take_back(const Policy::Suits& suits, Action& action, Awaited (*awaits)(const Node&));
  /// Undoes that.
  void give_back(Node& task);
  struct Load {
    /// The workers that have nothing to run, and none waiting for them.
    int idle_cpus = 0;
    int idle_accelerators = 0;
    std::uint64_t tasks_run = 0;
  };
  Load load() const;

  /// For `Datum::identity`.
  std::uint64_t new_identity() { return ++identities_; }
  /// In virtual time, how long a CPU task takes. Empty in a real run.
  const std::function<double(const Node&)>& cpu_pace() const { return cpu_pace_; }

  bool must_not_block() const { return waits_.must_not_block(); }

  Waits& waits() { return waits_; }
  /// Null unless the parts have asked for it.
  TaskCount* task_count() const { return task_count_.get(); }
  Failures& failures() { return failures_; }
  Memories& memories() { return memories_; }
  Scheduler& scheduler() { return scheduler_; }
  const CostModel& cost_model() const { return cost_model_; }
  ProgressContext& progress_context() const { return *progress_context_; }
  /// Null if the host's memory has no limit.
  Spiller* spiller() { return spiller_ ? &*spiller_ : nullptr; }
  /// Null unless statistics or a trace have been asked for.
  Recorder* recorder() const { return recorder_.get(); }
  bool is_predicted() const { return is_predicted_; }

 private:
  friend class Submission;

  void start(NodeList& ready, NodeList& finished) override;
  void note_ready(Node& task) override;
  bool take_turns(Node& task) override;
  void give_back_turns(Node& task) override;
  FailurePtr run_on_host(Node& task, const Worker& worker, std::vector<detail::Binding>& bindings,
                         ThreadTeam* thread_team) const override;
  void retire(Node& node, const FailurePtr& failure, WorkerId worker, NodeList& finished,
              Node** kept) override;
  void recycle(NodeList& finished) override;
  void resume(Node& node) override;
  std::uint64_t submitted() const override { return graph_.submitted(); }

  WorkerContext worker_context();
  bool counts(const detail::Kernel* kernel, detail::Role role) const {
    return task_count_ && kernel != nullptr && (role == detail::Role::user || kernel->hooks != nullptr);
  }
  /// Destroys what a finished task has kept.
  void clear(Node& node);
  /// Records the outcome of a node, and lets go of its data's copies.
  void settle(Node& node, const FailurePtr& failure);
  /// For a task with children, these two take the place of `finish`.
  void end_kernel(Node& task, const FailurePtr& failure, NodeList& ready);
  void finish_parent(Node& join, NodeList& ready, NodeList& finished);
  void finish(Node& node, const FailurePtr& failure, NodeList& ready, NodeList& finished);
  void dispatch(NodeList& ready, WorkerId worker, NodeList& finished, Node** kept = nullptr);
  /// Returns false if the task is left to the host.
  bool divert_box_task(Node& task, NodeList& ready, NodeList& finished);
  void start_without_worker(Node& node, NodeList& ready, NodeList& finished);
  void advance(Node& node, NodeList& ready, NodeList& finished);

  bool is_predicted_;
  std::function<double(const Node&)> cpu_pace_;
  std::atomic<std::uint64_t> identities_{0};
  std::shared_ptr<ProgressContext> progress_context_;
  std::vector<EngineParts::Accelerator> accelerators_;
  std::vector<Hardware> hardware_;
  std::size_t cpus_;
  Waits::Workers workers_;
  std::unique_ptr<TaskCount> task_count_;
  Memories memories_;
  CostModel cost_model_;
  std::unique_ptr<Recorder> recorder_;
  Scheduler scheduler_;
  Failures failures_;
  alignas(cache_line) SpinLock submission_lock_;
  /// These two are for submissions; see `Frame`.
  bool has_warned_of_child_ = false;
  std::size_t frames_until_drop_ = 0;
  Graph graph_;
  Waits waits_;
  CommuteArbiter commute_arbiter_;
  std::optional<Spiller> spiller_;
};

}  // namespace orrery::core
