#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "tasks/job.hpp"

// Explicit dependencies and tags, as conditions on the engine's counting events. A dependency lasts: each
// submission of the dependent waits for one more end of its source.
namespace orrery::starpu {

struct Dependency {
  std::shared_ptr<Source> source;
  std::uint64_t count;
  bool has_been_used = false;
};

struct Tag {
  explicit Tag(starpu_tag_t id) : reached{"tag", id} {}

  /// What a dependency or a wait that begins now is for.
  std::uint64_t awaited() const { return is_done ? notices : notices + 1; }

  Source reached;
  /// Ahead of `reached`, which is told outside the lock.
  std::uint64_t notices = 0;
  bool is_done = false;
  std::vector<Dependency> after;
  starpu_task* task = nullptr;
};

struct ExplicitDependencies {
  explicit ExplicitDependencies(unsigned long job)
      : released{"the release of an end dependency of task", job} {}

  std::vector<Dependency> after;
  std::vector<std::weak_ptr<Job>> successors;
  /// As of the last submission.
  std::shared_ptr<Tag> tag;

  std::vector<Dependency> ends_after;
  core::CountingEvent released;
  std::uint64_t releases_needed = 0;
};

/// Guards all `ExplicitDependencies` and `Tag`s. It is never held while the engine is called.
std::mutex& dependencies_mutex();

// Under that lock.
ExplicitDependencies& dependencies_of(Job& job);
const std::shared_ptr<Tag>& tag_for(starpu_tag_t id);

/// What one node waits for and is to reach. It keeps their counting events alive.
class Conditions {
 public:
  /// For a submission of the task. Without `waits`, it only takes up the tag.
  static Conditions to_start(Job& job, bool waits);
  /// The end dependencies that are still open.
  static Conditions to_end(Job& job);

  bool is_empty() const { return after_.empty(); }
  detail::Links links() const { return {after_, promises_}; }

 private:
  void take_next(std::vector<Dependency>& dependencies);
  void promise(Job& job, const ExplicitDependencies& dependencies);

  std::vector<detail::Condition> after_;
  std::vector<core::CountingEvent*> promises_;
  std::vector<std::shared_ptr<Source>> kept_;
};

/// Counts the tasks with a `workerorder` that the task's worker has finished. Null if the task has none.
core::CountingEvent* worker_order_of(const starpu_task& task);
/// The task has ended: marks its tag as done, and returns it for the caller to reach. Null if it has none.
std::shared_ptr<Tag> finish_tag(Job& job);
/// The task is being cleaned.
void untie(Job& job);

}  // namespace orrery::starpu
