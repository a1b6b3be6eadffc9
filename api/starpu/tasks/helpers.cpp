// Calls that make and submit tasks for the program.
#include <starpu.h>

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace {

starpu_task* callback_task(const char* name, void (*callback)(void*), void* argument) {
  starpu_task* task = starpu_task_create();
  task->name = name;
  task->callback_func = callback;
  task->callback_arg = argument;
  return task;
}

struct Call {
  void (*function)(void*);
  void* argument;
};

void call(void** /*buffers*/, void* argument) {
  const auto* made = static_cast<const Call*>(argument);
  made->function(made->argument);
}

/// Leaves out the workers that `where` does not allow.
void execute_on(std::span<const unsigned> workers, Call made, std::uint32_t where, const char* name) {
  starpu_codelet codelet{.where = where,
                         .cpu_funcs = {call},
                         .cuda_funcs = {call},
                         .opencl_funcs = {call},
                         .name = name != nullptr ? name : "execute_on_each_worker"};
  std::vector<starpu_task*> tasks;
  for (const unsigned worker : workers) {
    starpu_task* task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = &made;
    task->execute_on_a_specific_worker = 1;
    task->workerid = worker;
    task->detach = 0;
    if ((starpu_task_submit)(task) == 0) {
      tasks.push_back(task);
    } else {
      starpu_task_destroy(task);
    }
  }
  starpu_task_wait_array(tasks.data(), tasks.size());
}

}  // namespace

void starpu_create_sync_task(starpu_tag_t sync_tag, unsigned ndeps, starpu_tag_t* deps,
                             void (*callback)(void*), void* callback_arg) {
  starpu_tag_declare_deps_array(sync_tag, ndeps, deps);
  starpu_task* task = callback_task("sync", callback, callback_arg);
  task->use_tag = 1;
  task->tag_id = sync_tag;
  (starpu_task_submit)(task);
}

void starpu_create_callback_task(void (*callback)(void*), void* callback_arg) {
  (starpu_task_submit)(callback_task("callback", callback, callback_arg));
}

void starpu_execute_on_specific_workers(void (*function)(void*), void* argument, unsigned count,
                                        unsigned* workers, const char* name) {
  execute_on({workers, count}, {function, argument}, 0, name);
}

void starpu_execute_on_each_worker_ex(void (*func)(void*), void* arg, uint32_t where, const char* name) {
  std::vector<unsigned> workers(where != 0 ? starpu_worker_get_count() : 0);
  std::iota(workers.begin(), workers.end(), 0);
  execute_on(workers, {func, arg}, where, name);
}

void starpu_execute_on_each_worker(void (*func)(void*), void* arg, uint32_t where) {
  starpu_execute_on_each_worker_ex(func, arg, where, nullptr);
}
