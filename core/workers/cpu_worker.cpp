#include "workers/cpu_worker.hpp"

#include <thread>
#include <utility>

#include "graph/frame.hpp"
#include "trace/recorder.hpp"

namespace orrery::core {

bool CpuWorker::has_work() const {
  const ProgressHook* progress_hook = pace_ ? nullptr : context_.progress_context.progress_hook();
  return context_.scheduler.has_work(id_) || (progress_hook != nullptr && progress_hook->has_new_work());
}

std::optional<std::uint64_t> CpuWorker::caught_up_with() const {
  return has_caught_up_ ? std::optional{context_.dispatcher.submitted()} : std::nullopt;
}

Step CpuWorker::step() {
  const Step own = step_tasks();
  ProgressHook* progress_hook = context_.progress_context.progress_hook();
  // In virtual time its helper never naps, so that is enough.
  return progress_hook != nullptr && !pace_ ? std::max(own, progress_hook->step()) : own;
}

Step CpuWorker::step_tasks() {
  if (paced_ != nullptr) {
    if (context_.now() < paced_until_) return Step::waiting;
    run(*std::exchange(paced_, nullptr));
    return Step::progressed;
  }
  if (thread_team_) {
    if (is_gathering_) return start_when_complete();
    if (!thread_team_->is_disbanded()) return Step::waiting;
    thread_team_.reset();
  }
  if (context_.scheduler.gang_scheduler().is_calling(id_) && join_thread_team()) return Step::progressed;

  Node* task = next_ != nullptr ? std::exchange(next_, nullptr) : context_.scheduler.pop(id_);
  has_caught_up_ &= is_busy();
  set_busy(task != nullptr);
  if (task == nullptr) {
    context_.dispatcher.recycle(finished_);
    return Step::idle;
  }
  stage(*task);
  return Step::progressed;
}

bool CpuWorker::join_thread_team() {
  auto seat = context_.scheduler.join_thread_team(id_);
  if (!seat) return false;
  set_busy(true);
  context_.dispatcher.recycle(finished_);
  if (next_ != nullptr) context_.scheduler.resume(*std::exchange(next_, nullptr));
  thread_team_ = std::move(seat->thread_team);
  if (seat->member == 0) {
    start_when_complete();
  } else if (!pace_) {
    if (threads_) threads_->assist(id_);
    thread_team_->serve(seat->member);
  }
  return true;
}

Step CpuWorker::start_when_complete() {
  is_gathering_ = !thread_team_->is_complete();
  if (is_gathering_) return Step::waiting;
  start(thread_team_->task);
  return Step::progressed;
}

void CpuWorker::stage(Node& task) {
  FailurePtr failure = context_.failures.check_inputs(task);
  try {
    if (!failure && !context_.memories.host.stage(task, id_)) return;
    if (!failure) failure = context_.failures.check_copies(task);
  } catch (...) {
    failure = context_.failures.make(task, std::current_exception());
  }
  if (failure) return retire(task, failure);
  if (task.width == 1 || !context_.scheduler.call_thread_team(task, id_)) start(task);
}

void CpuWorker::start(Node& task) {
  Clock& clock = context_.progress_context.driver();
  if (context_.scheduler.is_modelled(task)) context_.scheduler.choose_variant(task, id_);
  is_sample_ = task.role == detail::Role::user && !sampler_.skips(task);
  if (context_.recorder != nullptr && !pace_ && context_.recorder->is_tracing()) preemption_timer_.start();
  if (is_sample_ || task.weighed_operand != 0 || context_.recorder != nullptr) started_ = clock.now();
  if (!pace_) return run(task);
  paced_ = &task;
  paced_until_ = clock.now() + pace_(task);
  clock.set_alarm(paced_until_);
}

void CpuWorker::run(Node& task) {
  const std::shared_ptr<ThreadTeam> thread_team = std::move(thread_team_);
  __builtin_prefetch(task.successors.load(std::memory_order_relaxed));  // It arrives while the kernel runs.
  if (threads_) threads_->enter(id_);
  const FailurePtr failure =
      thread_team ? lead(*thread_team)
                  : context_.dispatcher.run_on_host(task, context_.worker(id_), bindings_, nullptr);
  if (threads_) threads_->leave(id_);
  count(task);
  if (started_) note_time(task, thread_team.get(), !failure);
  retire(task, failure);
}

void CpuWorker::note_time(const Node& task, const ThreadTeam* thread_team, bool has_succeeded) {
  Scheduler& scheduler = context_.scheduler;
  const double start = std::exchange(started_, std::nullopt).value_or(0);
  const double end = context_.now();
  if (Recorder* recorder = context_.recorder) {
    recorder->ran(task,
                  {.worker = id_,
                   .start = start,
                   .end = end,
                   .seconds = end - start,
                   .thread_team = thread_team != nullptr ? thread_team->workers : std::vector<WorkerId>{},
                   .preempted = preemption_timer_.stop(end - start)},
                  has_succeeded && scheduler.is_modelled(task));
  }
  if (Datum* weighed = weighed_by(task)) weighed->weight += (end - start) * task.width;
  if (!std::exchange(is_sample_, false) || !has_succeeded) return;
  const bool is_modelled = scheduler.is_modelled(task);
  if (is_modelled || end - start >= Sampler::brief) scheduler.record(task, id_, end - start);
  if (!scheduler.needs_every_time(task)) sampler_.note(task, end - start, is_modelled);
}

FailurePtr CpuWorker::lead(ThreadTeam& thread_team) {
  Node& task = thread_team.task;
  // In virtual time all workers are one thread, so the members need threads to meet at a barrier.
  std::vector<std::jthread> stand_ins;
  for (int member = 1; pace_ && member < thread_team.size(); ++member)
    stand_ins.emplace_back([&thread_team, member] { thread_team.serve(member); });
  // The threads that a fork-join kernel starts inherit this one's cores.
  const bool widens = confine_ && task.parallelism == detail::Parallelism::fork_join;
  if (widens) confine_(thread_team.workers);
  if (threads_ && task.parallelism == detail::Parallelism::fork_join) {
    thread_team.set_leaders_cores = [this](int cores) { threads_->set_cores(id_, cores); };
    thread_team.set_leaders_cores(thread_team.size());
  }
  FailurePtr failure = context_.dispatcher.run_on_host(task, context_.worker(id_), bindings_, &thread_team);
  if (thread_team.set_leaders_cores) thread_team.set_leaders_cores(1);
  if (widens) confine_({&id_, 1});
  thread_team.disband();
  return failure;
}

void CpuWorker::retire(Node& task, const FailurePtr& failure) {
  has_caught_up_ = task.successors.load(std::memory_order_relaxed) == nullptr;
  context_.scheduler.finished(task, id_);
  // Following successors goes depth first, and leaves older tasks in the queue that other ranks may await.
  const ProgressHook* progress_hook = context_.progress_context.progress_hook();
  const bool keeps_order =
      progress_hook != nullptr && progress_hook->has_work() && context_.scheduler.has_work(id_);
  context_.dispatcher.retire(task, failure, id_, finished_, keeps_order ? nullptr : &next_);
  if (finished_.size >= recycle_batch_) context_.dispatcher.recycle(finished_);
}

}  // namespace orrery::core
