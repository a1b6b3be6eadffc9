// Distributed tasks: in one call, or in steps around the program's own submission.

#include <atomic>
#include <cstdarg>
#include <vector>

#include "mpi/exchange.hpp"
#include "tasks/job.hpp"
#include "tasks/tally.hpp"

namespace orrery::starpu {
namespace {

constinit std::atomic<void (*)(starpu_task*)> pre_submit_hook{nullptr};

const char* name_of(const starpu_codelet* codelet) {
  if (codelet != nullptr && codelet->name != nullptr) return codelet->name;
  return codelet != nullptr && codelet->model != nullptr && codelet->model->symbol != nullptr
             ? codelet->model->symbol
             : "task";
}

TaskExchange::Task describe(const starpu_task& task, std::span<starpu_data_descr> operands) {
  return {.name = lasting_name(task.name != nullptr ? task.name : name_of(task.cl)),
          .codelet_name = name_of(task.cl),
          .site = site_at(task.file, task.line),
          .priority = task.priority,
          .operands = operands};
}

/// With the modes of the call, which may say more than the codelet's.
std::vector<starpu_data_descr> operands_as_given(starpu_task& task) {
  const starpu_data_access_mode* modes = task.dyn_modes != nullptr ? task.dyn_modes : task.modes;
  std::vector<starpu_data_descr> operands(task.nbuffers);
  for (int i = 0; i < task.nbuffers; ++i) operands[i] = {STARPU_TASK_GET_HANDLE(&task, i), modes[i]};
  return operands;
}

/// A task that has been read from a list of arguments, and is destroyed unless it is taken.
class Call {
 public:
  Call(MPI_Comm comm, starpu_codelet* codelet, std::va_list list, bool is_repeat)
      : extras_{read_arguments(*task_, codelet, list, is_repeat)},
        operands_{operands_as_given(*task_)},
        exchange_{comm, describe(*task_, operands_), extras_} {}

  /// Null if it runs elsewhere.
  starpu_task* begin() {
    exchange_.begin();
    return exchange_.runs_here() ? task_.release() : nullptr;
  }
  void end() { exchange_.end(); }
  bool is_plain() const { return extras_.is_plain; }

 private:
  struct Destroy {
    void operator()(starpu_task* task) const { starpu_task_destroy(task); }
  };

  std::unique_ptr<starpu_task, Destroy> task_{starpu_task_create()};
  InsertExtras extras_;
  std::vector<starpu_data_descr> operands_;
  TaskExchange exchange_;
};

int insert(MPI_Comm comm, starpu_codelet* codelet, std::va_list list) {
  respect_submission_limit();
  Call call{comm, codelet, list, false};
  int result = 0;
  if (starpu_task* task = call.begin()) {
    const auto hook = pre_submit_hook.load();
    if (hook != nullptr) hook(task);
    result = call.is_plain() && hook == nullptr ? submit_plain(*task, false) : submit(*task, {}, false);
    if (result != 0) starpu_task_destroy(task);
  }
  // Also after a refusal, of which the other ranks know nothing.
  call.end();
  return result;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_task_insert_v(MPI_Comm comm, starpu_codelet* cl, va_list list) {
  return guarded([&] { return insert(comm, cl, list); });
}

starpu_task* starpu_mpi_task_build_v(MPI_Comm comm, starpu_codelet* cl, va_list list) {
  return guarded([&] { return Call{comm, cl, list, false}.begin(); });
}

int starpu_mpi_task_post_build_v(MPI_Comm comm, starpu_codelet* cl, va_list list) {
  guarded([&] { Call{comm, cl, list, true}.end(); });
  return 0;
}

// The parentheses keep the header's macros off the names.
#define ORRERY_VARIADIC(Result, name, with_list)          \
  Result(name)(MPI_Comm comm, starpu_codelet * cl, ...) { \
    va_list list;                                         \
    va_start(list, cl);                                   \
    const auto result = with_list(comm, cl, list);        \
    va_end(list);                                         \
    return result;                                        \
  }

ORRERY_VARIADIC(int, starpu_mpi_task_insert, starpu_mpi_task_insert_v)
ORRERY_VARIADIC(int, starpu_mpi_insert_task, starpu_mpi_task_insert_v)
ORRERY_VARIADIC(starpu_task*, starpu_mpi_task_build, starpu_mpi_task_build_v)
ORRERY_VARIADIC(int, starpu_mpi_task_post_build, starpu_mpi_task_post_build_v)

int starpu_mpi_task_exchange_data_before_execution(MPI_Comm comm, starpu_task* task,
                                                   starpu_data_descr* operands,
                                                   starpu_mpi_task_exchange_params* params) {
  guarded([&] {
    const unsigned count = task->cl != nullptr ? STARPU_TASK_GET_NBUFFERS(task) : 0;
    for (unsigned i = 0; i < count; ++i)
      operands[i] = {STARPU_TASK_GET_HANDLE(task, i), STARPU_TASK_GET_MODE(task, i)};
    TaskExchange exchange{comm, describe(*task, {operands, count}), {}};
    exchange.begin();
    *params = {exchange.runs_here() ? 1 : 0, exchange.rank(), task->priority};
  });
  return 0;
}

int starpu_mpi_task_exchange_data_after_execution(MPI_Comm comm, starpu_data_descr* operands, unsigned count,
                                                  starpu_mpi_task_exchange_params params) {
  guarded([&] {
    const TaskExchange::Task task{.name = "starpu_mpi_task_exchange_data_after_execution",
                                  .priority = params.priority,
                                  .operands = {operands, count}};
    TaskExchange{comm, task, {.execute_on_node = params.xrank}}.end();
  });
  return 0;
}

int starpu_mpi_pre_submit_hook_register(void (*hook)(starpu_task*)) {
  pre_submit_hook = hook;
  return 0;
}

int starpu_mpi_pre_submit_hook_unregister() { return starpu_mpi_pre_submit_hook_register(nullptr); }
