#include "tasks/explicit_dependencies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdarg>
#include <deque>

#include "descriptors/codelet.hpp"
#include "models/hooks.hpp"
#include "ready_tasks.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

/// On the submission that is under way or has ended, or else the first.
Dependency on_end_of(Job& job) {
  return {{job.self, &job.ended}, std::max<std::uint64_t>(job.submissions, 1)};
}

struct WorkerOrders {
  WorkerOrders() {
    for (unsigned worker = 0; worker < starpu_worker_get_count(); ++worker)
      finished.emplace_back("an earlier workerorder on worker", worker);
  }

  std::deque<core::CountingEvent> finished;
};

/// Those that its data gives a task are known while it is ready or running.
std::vector<starpu_task*> successors_of(Job& job) {
  std::vector<starpu_task*> found;
  if (job.view) {
    api::visit_successors(flow(), job.view, [&](core::TaskView successor) {
      if (starpu_task* task = task_if_any(successor)) found.insert(found.begin(), task);
    });
  }
  const std::scoped_lock lock{dependencies_mutex()};
  for (const std::weak_ptr<Job>& entry : dependencies_of(job).successors) {
    const std::shared_ptr<Job> successor = entry.lock();
    if (successor && successor->task != nullptr && std::ranges::find(found, successor->task) == found.end())
      found.push_back(successor->task);
  }
  return found;
}

std::vector<starpu_task*> tasks_in(std::va_list list, unsigned count) {
  std::vector<starpu_task*> tasks(count);
  for (starpu_task*& task : tasks) task = va_arg(list, starpu_task*);
  return tasks;
}

}  // namespace

std::mutex& dependencies_mutex() {
  static constinit std::mutex mutex;
  return mutex;
}

ExplicitDependencies& dependencies_of(Job& job) {
  if (job.dependencies == nullptr) job.dependencies = new ExplicitDependencies{job.id};
  return *job.dependencies;
}

void Conditions::take_next(std::vector<Dependency>& dependencies) {
  std::erase_if(dependencies,
                [](const Dependency& old) { return old.has_been_used && old.source->is_retired; });
  for (Dependency& dependency : dependencies) {
    after_.push_back({dependency.source.get(), dependency.count++});
    kept_.push_back(dependency.source);
    dependency.has_been_used = true;
  }
}

void Conditions::promise(Job& job, const ExplicitDependencies& dependencies) {
  promises_.push_back(&job.ended);
  if (!dependencies.tag) return;
  promises_.push_back(&dependencies.tag->reached);
  kept_.emplace_back(dependencies.tag, &dependencies.tag->reached);
}

Conditions Conditions::to_start(Job& job, bool waits) {
  Conditions conditions;
  const std::scoped_lock lock{dependencies_mutex()};
  ExplicitDependencies& dependencies = dependencies_of(job);
  dependencies.tag = job.task->use_tag != 0 ? tag_for(job.task->tag_id) : nullptr;
  if (dependencies.tag) {
    dependencies.tag->is_done = false;
    dependencies.tag->task = job.task;
    if (waits) conditions.take_next(dependencies.tag->after);
  }
  if (waits) conditions.take_next(dependencies.after);
  if (core::CountingEvent* order = worker_order_of(*job.task))
    conditions.after_.push_back({order, job.task->workerorder - 1});
  conditions.promise(job, dependencies);
  return conditions;
}

Conditions Conditions::to_end(Job& job) {
  Conditions conditions;
  const std::scoped_lock lock{dependencies_mutex()};
  ExplicitDependencies& dependencies = dependencies_of(job);
  std::erase_if(dependencies.ends_after,
                [](const Dependency& other) { return other.source->count() >= other.count; });
  std::vector<Dependency> open = dependencies.ends_after;
  conditions.take_next(open);
  if (dependencies.released.count() < dependencies.releases_needed)
    conditions.after_.push_back({&dependencies.released, dependencies.releases_needed});
  conditions.promise(job, dependencies);
  return conditions;
}

core::CountingEvent* worker_order_of(const starpu_task& task) {
  if (task.workerorder == 0 || task.execute_on_a_specific_worker == 0) return nullptr;
  auto& finished = part<WorkerOrders>().finished;
  return task.workerid < finished.size() ? &finished[task.workerid] : nullptr;
}

std::shared_ptr<Tag> finish_tag(Job& job) {
  if (job.dependencies == nullptr) return nullptr;
  const std::scoped_lock lock{dependencies_mutex()};
  const std::shared_ptr<Tag>& tag = dependencies_of(job).tag;
  if (tag) {
    tag->is_done = true;
    ++tag->notices;
  }
  return tag;
}

void untie(Job& job) {
  if (job.dependencies == nullptr) return;
  const std::scoped_lock lock{dependencies_mutex()};
  ExplicitDependencies& dependencies = dependencies_of(job);
  if (dependencies.tag && dependencies.tag->task == job.task) dependencies.tag->task = nullptr;
  // Or the last of a chain of tasks would keep all the others.
  dependencies.after.clear();
  dependencies.ends_after.clear();
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_task_declare_deps_array(starpu_task* task, unsigned ndeps, starpu_task* task_array[]) {
  const std::span predecessors{task_array, ndeps};
  for (starpu_task* predecessor : predecessors) {
    if (predecessor == nullptr || predecessor == task)
      fail(fmt::format("task '{}' cannot depend on itself, or on a null task", name_of(*task)));
    note_dependency(*task, *predecessor);
  }
  const std::scoped_lock lock{dependencies_mutex()};
  Job& job = job_of(*task);
  if (ndeps != 0 && job.is_pending && task->regenerate == 0)
    fail(fmt::format("task '{}' is given a dependency after its submission", name_of(*task)));
  for (starpu_task* predecessor : predecessors) {
    Job& earlier = job_of(*predecessor);
    dependencies_of(job).after.push_back(on_end_of(earlier));
    // That is for the submission after the one under way.
    if (job.is_pending) dependencies_of(job).after.back().count = earlier.ended.count() + 1;
    dependencies_of(earlier).successors.push_back(job.self);
  }
}

void starpu_task_declare_deps(starpu_task* task, unsigned ndeps, ...) {
  std::va_list list;
  va_start(list, ndeps);
  starpu_task_declare_deps_array(task, ndeps, tasks_in(list, ndeps).data());
  va_end(list);
}

int starpu_task_get_task_succs(starpu_task* task, unsigned ndeps, starpu_task* task_array[]) {
  const std::vector<starpu_task*> found = successors_of(job_of(*task));
  std::copy_n(found.begin(), std::min<std::size_t>(found.size(), ndeps), task_array);
  return static_cast<int>(found.size());
}

void starpu_task_declare_end_deps_array(starpu_task* task, unsigned ndeps, starpu_task* task_array[]) {
  const std::scoped_lock lock{dependencies_mutex()};
  for (starpu_task* other : std::span{task_array, ndeps})
    dependencies_of(job_of(*task)).ends_after.push_back(on_end_of(job_of(*other)));
}

void starpu_task_declare_end_deps(starpu_task* task, unsigned ndeps, ...) {
  std::va_list list;
  va_start(list, ndeps);
  starpu_task_declare_end_deps_array(task, ndeps, tasks_in(list, ndeps).data());
  va_end(list);
}

void starpu_task_end_dep_add(starpu_task* task, int nb_deps) {
  const std::scoped_lock lock{dependencies_mutex()};
  dependencies_of(job_of(*task)).releases_needed += nb_deps;
}

void starpu_task_end_dep_release(starpu_task* task) {
  std::unique_lock lock{dependencies_mutex()};
  const std::shared_ptr<Job> job = job_of(*task).self;
  ExplicitDependencies& dependencies = dependencies_of(*job);
  lock.unlock();
  session().reach(dependencies.released);
}
