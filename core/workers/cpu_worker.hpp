#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "node/action.hpp"
#include "scheduling/thread_team.hpp"
#include "workers/kernel_threads.hpp"
#include "workers/preemption_timer.hpp"
#include "workers/sampler.hpp"
#include "workers/worker.hpp"
#include "workers/worker_context.hpp"

namespace orrery::core {

/// Runs one task at each step, or its share of a parallel one, on the host's memory.
class CpuWorker final : public EngineWorker {
 public:
  /// If given, the virtual time that a task takes.
  using Pace = std::function<double(const Node&)>;
  /// If given, confines the calling thread to these workers' cores.
  using Confine = std::function<void(std::span<const WorkerId>)>;

  CpuWorker(const WorkerContext& context, WorkerId id, std::size_t recycle_batch, Pace pace, Confine confine,
            std::shared_ptr<KernelThreads> threads)
      : context_{context},
        id_{id},
        recycle_batch_{recycle_batch},
        pace_{std::move(pace)},
        confine_{std::move(confine)},
        threads_{std::move(threads)} {}

  Step step() override;
  bool has_work() const override;
  std::optional<std::uint64_t> caught_up_with() const override;

 private:
  Step step_tasks();
  bool join_thread_team();
  Step start_when_complete();
  void stage(Node& task);
  void start(Node& task);
  void run(Node& task);
  FailurePtr lead(ThreadTeam& thread_team);
  void note_time(const Node& task, const ThreadTeam* thread_team, bool has_succeeded);
  void retire(Node& task, const FailurePtr& failure);

  WorkerContext context_;
  WorkerId id_;
  std::size_t recycle_batch_;
  Pace pace_;
  Confine confine_;
  /// May be null.
  std::shared_ptr<KernelThreads> threads_;

  /// A successor of the last task, which no other worker will see.
  Node* next_ = nullptr;
  bool has_caught_up_ = false;
  /// In virtual time, the task that occupies the core until `paced_until_`.
  Node* paced_ = nullptr;
  double paced_until_ = 0;
  std::shared_ptr<ThreadTeam> thread_team_;
  /// Whether it leads that thread team, and waits for the other members.
  bool is_gathering_ = false;
  /// Of a task that is being timed, and whether that is for the models.
  std::optional<double> started_;
  bool is_sample_ = false;
  Sampler sampler_;
  /// Only for a trace.
  PreemptionTimer preemption_timer_;
  NodeList finished_;
  std::vector<detail::Binding> bindings_;
};

}  // namespace orrery::core
