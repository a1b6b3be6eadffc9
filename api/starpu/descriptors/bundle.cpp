#include "descriptors/bundle.hpp"

#include <mutex>

/// It is freed once it is closed and empty.
struct starpu_task_bundle {
  std::vector<starpu_task*> tasks;
  bool is_closed = false;
};

namespace {

constinit std::mutex bundles_mutex;

void free_if_done(starpu_task_bundle_t bundle) {
  if (bundle->is_closed && bundle->tasks.empty()) delete bundle;
}

}  // namespace

std::vector<starpu_task*> orrery::starpu::tasks_of(starpu_task_bundle_t bundle) {
  const std::scoped_lock lock{bundles_mutex};
  return bundle->tasks;
}

void starpu_task_bundle_create(starpu_task_bundle_t* bundle) { *bundle = new starpu_task_bundle; }

int starpu_task_bundle_insert(starpu_task_bundle_t bundle, starpu_task* task) {
  const std::scoped_lock lock{bundles_mutex};
  if (bundle->is_closed) return -EPERM;
  if (task->status != STARPU_TASK_INIT || task->bundle != nullptr) return -EINVAL;
  bundle->tasks.push_back(task);
  task->bundle = bundle;
  return 0;
}

int starpu_task_bundle_remove(starpu_task_bundle_t bundle, starpu_task* task) {
  const std::scoped_lock lock{bundles_mutex};
  if (std::erase(bundle->tasks, task) == 0) return -ENOENT;
  task->bundle = nullptr;
  free_if_done(bundle);
  return 0;
}

void starpu_task_bundle_close(starpu_task_bundle_t bundle) {
  const std::scoped_lock lock{bundles_mutex};
  bundle->is_closed = true;
  free_if_done(bundle);
}
