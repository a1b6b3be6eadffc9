// Copies from one handle to another, which are ordinary tasks.

#include <starpu.h>

#include <cerrno>

namespace orrery::starpu {
namespace {

/// The operands are the target and the source.
void copy_kernel(void** buffers, void* /*argument*/) {
  const starpu_task& task = *starpu_task_get_current();
  const starpu_data_interface_ops& ops = task.handles[0]->ops();
  const unsigned node = starpu_worker_get_local_memory_node();
  const starpu_data_copy_methods* methods = ops.copy_methods;
  if (ops.pack_data == nullptr ||
      (methods != nullptr && (methods->any_to_any != nullptr || methods->ram_to_ram != nullptr)))
    return guarded([&] { copy_between(ops, buffers[1], node, buffers[0], node); });

  void* packed = nullptr;
  starpu_ssize_t bytes = 0;
  starpu_data_pack_node(task.handles[1], node, &packed, &bytes);
  starpu_data_unpack_node(task.handles[0], node, packed, static_cast<std::size_t>(bytes));
}

starpu_codelet copier(bool runs_anywhere) {
  starpu_codelet codelet{};
  codelet.name = "starpu_data_cpy";
  codelet.nbuffers = 2;
  codelet.modes[0] = STARPU_W;
  codelet.modes[1] = STARPU_R;
  codelet.cpu_funcs[0] = copy_kernel;
  if (runs_anywhere) codelet.cuda_funcs[0] = codelet.opencl_funcs[0] = copy_kernel;
  return codelet;
}

starpu_codelet& codelet_for(const starpu_data_interface_ops& ops) {
  static starpu_codelet anywhere = copier(true);
  static starpu_codelet on_cpus = copier(false);
  const bool moves_anywhere = ops.copy_methods != nullptr && ops.copy_methods->any_to_any != nullptr &&
                              ops.interfaceid != STARPU_MULTIFORMAT_INTERFACE_ID;
  return moves_anywhere ? anywhere : on_cpus;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_data_cpy(starpu_data_handle_t to, starpu_data_handle_t from, int asynchronous,
                    void (*callback)(void*), void* argument) {
  return starpu_data_cpy_priority(to, from, asynchronous, callback, argument, STARPU_DEFAULT_PRIO);
}

int starpu_data_cpy_priority(starpu_data_handle_t to, starpu_data_handle_t from, int asynchronous,
                             void (*callback)(void*), void* argument, int priority) {
  if (starpu_data_get_interface_id(to) != starpu_data_get_interface_id(from))
    fail("starpu_data_cpy: the handles have different interfaces");
  if (to->is_built_in() && starpu_data_get_size(to) != starpu_data_get_size(from))
    fail("starpu_data_cpy: the handles have different sizes");
  if (asynchronous == 0 && must_not_block()) return -EDEADLK;

  starpu_task* task = starpu_task_create();
  task->cl = &codelet_for(to->ops());
  task->handles[0] = to;
  task->handles[1] = from;
  task->callback_func = callback;
  task->callback_arg = argument;
  task->priority = priority;
  task->synchronous = asynchronous == 0 ? 1 : 0;
  const int outcome = starpu_task_submit(task);
  if (outcome != 0) starpu_task_destroy(task);
  return outcome;
}

int starpu_data_dup_ro(starpu_data_handle_t* copy, starpu_data_handle_t from, int asynchronous) {
  starpu_data_register_same(copy, from);
  return starpu_data_cpy(*copy, from, asynchronous, nullptr, nullptr);
}
