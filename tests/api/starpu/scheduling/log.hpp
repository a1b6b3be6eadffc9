#pragma once

#include <gmock/gmock.h>
#include <starpu.h>

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {

/// Makes tasks that note where they ran.
class Log {
 public:
  struct Entry {
    int worker;
    int priority;
    int rank;
    int size;
  };

  starpu_task* task(unsigned context = STARPU_NMAX_SCHED_CTXS, int priority = 0) {
    starpu_task* made = starpu_task_create();
    made->cl = &codelet;
    made->cl_arg = this;
    made->sched_ctx = context;
    made->priority = priority;
    return made;
  }

  void submit(int count, unsigned context = STARPU_NMAX_SCHED_CTXS) {
    for (int i = 0; i < count; ++i) ASSERT_EQ(starpu_task_submit(task(context)), 0);
  }

  /// Waits for all tasks, and empties the log.
  std::vector<Entry> take() {
    starpu_task_wait_for_all();
    return std::exchange(entries_, {});
  }

  std::vector<int> take(int Entry::* field) {
    std::vector<int> values;
    for (const Entry& entry : take()) values.push_back(entry.*field);
    return values;
  }

  std::vector<int> take_workers() { return take(&Entry::worker); }

  starpu_codelet codelet{.cpu_funcs = {run}, .name = "note"};
  /// If given, the kernel calls it.
  std::function<void()> inside;

 private:
  static void run(void** /*buffers*/, void* argument) {
    auto& log = *static_cast<Log*>(argument);
    if (log.inside) log.inside();
    const std::scoped_lock lock{log.mutex_};
    log.entries_.push_back({starpu_worker_get_id(), starpu_task_get_current()->priority,
                            starpu_combined_worker_get_rank(), starpu_combined_worker_get_size()});
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

template <class... Arguments>
unsigned make_context(std::vector<int> workers, Arguments... arguments) {
  return starpu_sched_ctx_create(workers.data(), static_cast<int>(workers.size()), "test", arguments..., 0);
}

inline std::vector<int> workers_in(starpu_worker_collection& collection) {
  std::vector<int> workers;
  starpu_sched_ctx_iterator it;
  collection.init_iterator(&collection, &it);
  while (collection.has_next(&collection, &it) != 0) workers.push_back(collection.get_next(&collection, &it));
  return workers;
}

inline std::vector<int> workers_in(unsigned context) {
  return workers_in(*starpu_sched_ctx_get_worker_collection(context));
}

}  // namespace orrery::testing
