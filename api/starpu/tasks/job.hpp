#pragma once

#include <starpu.h>

#include <atomic>
#include <memory>
#include <optional>

#include "engine/counting_event.hpp"
#include "node/task_view.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {

struct ExplicitDependencies;

/// A counting event that tasks may depend on.
struct Source : core::CountingEvent {
  using CountingEvent::CountingEvent;
  /// Its task or tag is gone, so a dependent that is submitted again does not wait for it.
  std::atomic<bool> is_retired{false};
};

/// The runtime's side of a `starpu_task`. Those that depend on the task share it, so it may outlive the task.
struct Job {
  explicit Job(starpu_task& owner);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Null once the task has been cleaned.
  starpu_task* task;
  /// The task's own reference.
  std::shared_ptr<Job> self;
  unsigned long id;
  Site site;
  /// Set while the task is ready or running.
  core::TaskView view;
  /// The implementation that has run, or that a policy has chosen.
  std::optional<int> variant;
  bool has_chosen_variant = false;
  /// Submitted, and its callback has not begun.
  std::atomic<bool> is_pending{false};
  /// Threads that are ending a submission, and still use the task.
  std::atomic<int> endings{0};
  /// The program has left the task to be destroyed when it ends.
  std::atomic<bool> is_given_up{false};
  std::atomic<std::uint64_t> submissions{0};
  /// Reached at the end of each submission.
  Source ended;
  /// Null for a task with no explicit dependency and no tag.
  std::atomic<ExplicitDependencies*> dependencies{nullptr};
};

/// Makes it on first use.
Job& job_of(starpu_task& task);
/// Destroying the task will free none of its arguments.
void disown_arguments(starpu_task& task);
/// Null for what is no task of this API.
starpu_task* task_if_any(core::TaskView view);

struct SubmitOptions {
  bool waits_for_room = true;
  bool has_dependencies = true;
  /// It is an inserted task whose list `is_plain`. On success, it may be destroyed at once.
  bool is_plain = false;
};

/// Returns 0, or `-ENODEV` if no worker can run the task. Throws UsageError. With no site given, it is the
/// task's own file and line.
int submit(starpu_task& task, Site site = {}, SubmitOptions how = {});
/// For a task that is not detached. Destroys it afterwards, if it asks for that.
void wait_for_end(starpu_task& task);
/// Blocks while more tasks are unfinished than the program's own limit, if it has set one.
void respect_submission_limit();

}  // namespace orrery::starpu
