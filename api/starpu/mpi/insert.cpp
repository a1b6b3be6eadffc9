// Distributed tasks: in one call, or in steps around the program's own submission.

#include "mpi/insert.hpp"

#include <atomic>
#include <cstdarg>
#include <vector>

#include "mpi/balancer.hpp"
#include "mpi/exchange.hpp"
#include "tasks/job.hpp"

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
  return {.name = lasting_task_name(task.name, name_of(task.cl)),
          .site = site_at(task.file, task.line),
          .priority = task.priority,
          .operands = operands};
}

/// For a task that the program submits itself, and of which only the parameters are known.
TaskExchange exchange_for(MPI_Comm comm, std::span<starpu_data_descr> operands,
                          const starpu_mpi_task_exchange_params& params) {
  return {comm,
          {.name = "a task", .priority = params.priority, .operands = operands},
          {.execute_on_node = params.xrank}};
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
  Call(MPI_Comm comm, starpu_codelet* codelet, ArgumentList& list, bool is_repeat)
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

}  // namespace

int insert_distributed(MPI_Comm comm, starpu_codelet* codelet, ArgumentList&& list) {
  balance_if_due(comm);
  respect_submission_limit();
  Call call{comm, codelet, list, false};
  int result = 0;
  if (starpu_task* task = call.begin()) {
    const auto hook = pre_submit_hook.load();
    if (hook != nullptr) hook(task);
    result = submit(*task, {}, {.waits_for_room = false, .is_plain = call.is_plain() && hook == nullptr});
    if (result != 0) starpu_task_destroy(task);
  }
  // Also after a refusal, of which the other ranks know nothing.
  call.end();
  return result;
}

starpu_task* build_distributed(MPI_Comm comm, starpu_codelet* codelet, ArgumentList&& list) {
  balance_if_due(comm);
  return Call{comm, codelet, list, false}.begin();
}

void end_distributed(MPI_Comm comm, starpu_codelet* codelet, ArgumentList&& list) {
  Call{comm, codelet, list, true}.end();
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_task_insert_v(MPI_Comm comm, starpu_codelet* cl, va_list list) {
  return guarded([&] { return insert_distributed(comm, cl, ArgumentList{list}); });
}

starpu_task* starpu_mpi_task_build_v(MPI_Comm comm, starpu_codelet* cl, va_list list) {
  return guarded([&] { return build_distributed(comm, cl, ArgumentList{list}); });
}

int starpu_mpi_task_post_build_v(MPI_Comm comm, starpu_codelet* cl, va_list list) {
  guarded([&] { end_distributed(comm, cl, ArgumentList{list}); });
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
  return starpu_mpi_task_exchange_data_before_execution_on_node(comm, task, operands, params, unknown_rank);
}

int starpu_mpi_task_exchange_data_before_execution_on_node(MPI_Comm comm, starpu_task* task,
                                                           starpu_data_descr* operands,
                                                           starpu_mpi_task_exchange_params* params,
                                                           int rank) {
  guarded([&] {
    const unsigned count = task->cl != nullptr ? STARPU_TASK_GET_NBUFFERS(task) : 0;
    for (unsigned i = 0; i < count; ++i)
      operands[i] = {STARPU_TASK_GET_HANDLE(task, i), STARPU_TASK_GET_MODE(task, i)};
    TaskExchange exchange{comm, describe(*task, {operands, count}), {.execute_on_node = rank}};
    exchange.begin();
    *params = {exchange.runs_here() ? 1 : 0, exchange.rank(), task->priority,
               world().communicators[comm].rank, 1};
  });
  return 0;
}

int starpu_mpi_exchange_data_before_execution(MPI_Comm comm, starpu_data_handle_t handle,
                                              starpu_data_access_mode mode,
                                              starpu_mpi_task_exchange_params* params) {
  starpu_data_descr operand{handle, mode};
  guarded([&] { exchange_for(comm, {&operand, 1}, *params).begin(); });
  params->exchange_needed = 1;
  return 0;
}

int starpu_mpi_task_exchange_data_after_execution(MPI_Comm comm, starpu_data_descr* operands, unsigned count,
                                                  starpu_mpi_task_exchange_params params) {
  guarded([&] { exchange_for(comm, {operands, count}, params).end(); });
  return 0;
}

int starpu_mpi_exchange_data_after_execution(MPI_Comm comm, starpu_data_handle_t handle,
                                             starpu_data_access_mode mode,
                                             starpu_mpi_task_exchange_params params) {
  starpu_data_descr operand{handle, mode};
  return starpu_mpi_task_exchange_data_after_execution(comm, &operand, 1, params);
}

int starpu_mpi_pre_submit_hook_register(void (*hook)(starpu_task*)) {
  pre_submit_hook = hook;
  return 0;
}

int starpu_mpi_pre_submit_hook_unregister() { return starpu_mpi_pre_submit_hook_register(nullptr); }
