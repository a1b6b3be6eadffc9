// A task's life outside the engine: creation, questions and destruction.
#include "tasks/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <thread>
#include <utility>

#include "descriptors/codelet.hpp"
#include "tasks/explicit_dependencies.hpp"
#include "tasks/spare_blocks.hpp"

namespace orrery::starpu {
namespace {

using SpareTasks = SpareBlocks<sizeof(starpu_task)>;

constinit std::atomic<unsigned long> jobs_made{0};

template <class T>
void free_and_clear(T*& block) {
  if (block != nullptr) std::free(static_cast<void*>(std::exchange(block, nullptr)));
}

template <class T>
T* copy_of(const T* array, std::size_t count) {
  if (array == nullptr) return nullptr;
  auto* copy = allocate_zeroed<T>(count);
  std::copy_n(array, count, copy);
  return copy;
}

void release_job(starpu_task& task) {
  auto* job = static_cast<Job*>(task.starpu_private);
  if (job == nullptr) return;
  if (job->is_pending) fail(fmt::format("task '{}' is destroyed before it has ended", name_of(task)));
  if (job->endings != 0 && here().must_not_block)
    fail(fmt::format("task '{}' is cleaned before its callback has returned", name_of(task)));
  // A tag or a callback may have told the program of the end a moment early.
  while (job->endings != 0) std::this_thread::yield();
  untie(*job);
  job->ended.is_retired.store(true, std::memory_order_relaxed);
  job->task = nullptr;
  task.starpu_private = nullptr;
  const std::shared_ptr<Job> last_use = std::move(job->self);
}

}  // namespace

Job::Job(starpu_task& owner)
    : task{&owner}, id{jobs_made.fetch_add(1, std::memory_order_relaxed) + 1}, ended{"the end of task", id} {}

Job::~Job() { delete dependencies.load(); }

void disown_arguments(starpu_task& task) {
  task.cl_arg_free = task.cl_ret_free = task.callback_arg_free = task.epilogue_callback_arg_free = 0;
  task.prologue_callback_arg_free = task.prologue_callback_pop_arg_free = 0;
  task.profiling_info = nullptr;
}

Job& job_of(starpu_task& task) {
  if (task.starpu_private == nullptr) {
    auto made = std::allocate_shared<Job>(SpareAllocator<Job>{}, task);
    Job& job = *made;
    job.self = std::move(made);
    task.starpu_private = &job;
  }
  return *static_cast<Job*>(task.starpu_private);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_task_init(starpu_task* task) { *task = STARPU_TASK_INITIALIZER; }

starpu_task* starpu_task_create() {
  auto* task = static_cast<starpu_task*>(guarded(SpareTasks::take));
  starpu_task_init(task);
  task->destroy = 1;
  return task;
}

starpu_task* starpu_task_create_sync(starpu_data_handle_t handle, starpu_data_access_mode mode) {
  static starpu_codelet sync{.where = STARPU_NOWHERE, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = "sync"};
  starpu_task* task = starpu_task_create();
  task->cl = &sync;
  task->nbuffers = 1;
  task->handles[0] = handle;
  task->modes[0] = mode;
  return task;
}

starpu_task* starpu_task_dup(starpu_task* task) {
  starpu_task* copy = copy_of(task, 1);
  const std::size_t buffers = buffer_count(*task);
  copy->dyn_handles = copy_of(task->dyn_handles, buffers);
  copy->dyn_modes = copy_of(task->dyn_modes, buffers);
  copy->dyn_interfaces = nullptr;
  copy->bundle = nullptr;
  copy->starpu_private = nullptr;
  copy->status = STARPU_TASK_INIT;
  disown_arguments(*copy);
  return copy;
}

void starpu_task_clean(starpu_task* task) {
  release_job(*task);
  if (task->bundle != nullptr) starpu_task_bundle_remove(task->bundle, task);
  free_and_clear(task->profiling_info);
  free_and_clear(task->dyn_handles);
  free_and_clear(task->dyn_interfaces);
  free_and_clear(task->dyn_modes);
}

void starpu_task_destroy(starpu_task* task) {
  const auto* job = static_cast<const Job*>(task->starpu_private);
  if (job != nullptr && here().must_not_block && (job->is_pending ? here().task == task : job->endings != 0))
    return starpu_task_set_destroy(task);
  starpu_task_clean(task);
  if (task->cl_arg_free != 0) free_values(task->cl_arg);
  if (task->cl_ret_free != 0) std::free(task->cl_ret);
  if (task->callback_arg_free != 0) std::free(task->callback_arg);
  if (task->epilogue_callback_arg_free != 0) std::free(task->epilogue_callback_arg);
  if (task->prologue_callback_arg_free != 0) std::free(task->prologue_callback_arg);
  if (task->prologue_callback_pop_arg_free != 0) std::free(task->prologue_callback_pop_arg);
  SpareTasks::give(task);
}

void starpu_task_set_destroy(starpu_task* task) {
  const std::shared_ptr<Job> job = job_of(*task).self;
  job->is_given_up = true;
  if (!job->is_pending && job->endings == 0 && job->is_given_up.exchange(false)) starpu_task_destroy(task);
}

starpu_task* starpu_task_get_current() { return current_task(); }

const char* starpu_task_get_model_name(starpu_task* task) {
  const starpu_codelet* codelet = task != nullptr ? task->cl : nullptr;
  if (codelet == nullptr) return nullptr;
  return codelet->model != nullptr && codelet->model->symbol != nullptr ? codelet->model->symbol
                                                                        : codelet->name;
}

const char* starpu_task_get_name(starpu_task* task) {
  return task != nullptr && task->name != nullptr ? task->name : starpu_task_get_model_name(task);
}

char* starpu_task_status_get_as_string(starpu_task_status status) {
  static constexpr std::array names{"STARPU_TASK_INIT",
                                    "STARPU_TASK_BLOCKED",
                                    "STARPU_TASK_READY",
                                    "STARPU_TASK_RUNNING",
                                    "STARPU_TASK_FINISHED",
                                    "STARPU_TASK_BLOCKED_ON_TAG",
                                    "STARPU_TASK_BLOCKED_ON_TASK",
                                    "STARPU_TASK_BLOCKED_ON_DATA",
                                    "STARPU_TASK_STOPPED"};
  return const_cast<char*>(static_cast<std::size_t>(status) < names.size() ? names[status] : "unknown");
}

unsigned starpu_task_get_implementation(starpu_task* task) { return job_of(*task).variant.value_or(0); }

void starpu_task_set_implementation(starpu_task* task, unsigned impl) {
  Job& job = job_of(*task);
  job.variant = impl;
  job.has_chosen_variant = true;
}
