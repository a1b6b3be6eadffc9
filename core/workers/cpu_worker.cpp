#include "workers/cpu_worker.hpp"

#include <utility>

#include "engine/engine.hpp"

namespace orrery::core {

bool CpuWorker::has_work() const { return engine_.scheduler().has_work(id_); }

Step CpuWorker::step() {
  const Step own = step_tasks();
  Background* background = engine_.lobby().background();
  return background != nullptr ? std::max(own, background->step()) : own;
}

Step CpuWorker::step_tasks() {
  if (paced_ != nullptr) {
    if (engine_.lobby().driver().now() < paced_until_) return Step::waiting;
    run(*std::exchange(paced_, nullptr));
    return Step::progressed;
  }
  Node* task = next_ != nullptr ? std::exchange(next_, nullptr) : engine_.scheduler().pop(id_);
  set_busy(task != nullptr);
  if (task == nullptr) {
    engine_.recycle(finished_);
    return Step::idle;
  }
  start(*task);
  return Step::progressed;
}

void CpuWorker::start(Node& task) {
  FailurePtr failure = engine_.failures().check_inputs(task);
  try {
    if (!failure && !engine_.coherence().stage_on_host(task)) return;
  } catch (...) {
    failure = engine_.failures().make(task, std::current_exception());
  }
  if (failure) return retire(task, failure);

  Clock& clock = engine_.lobby().driver();
  if (engine_.scheduler().watches(task)) started_ = clock.now();
  if (!pace_) return run(task);
  paced_ = &task;
  paced_until_ = clock.now() + pace_(task);
  clock.set_alarm(paced_until_);
}

void CpuWorker::run(Node& task) {
  const FailurePtr failure = engine_.run_on_host(task, engine_.workers()[index(id_)].worker, bindings_);
  count(task);
  retire(task, failure);
}

void CpuWorker::retire(Node& task, const FailurePtr& failure) {
  if (Scheduler& scheduler = engine_.scheduler(); scheduler.watches(task)) {
    scheduler.finished(task, id_,
                       failure ? std::nullopt : std::optional{engine_.lobby().driver().now() - started_});
  }
  engine_.retire(task, failure, id_, finished_, &next_);
  if (finished_.size >= recycle_batch_) engine_.recycle(finished_);
}

}  // namespace orrery::core
