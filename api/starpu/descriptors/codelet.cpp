#include "descriptors/codelet.hpp"

#include "descriptors/architectures.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

constexpr auto kind_bits = std::to_array<std::pair<DeviceKind, std::uint32_t>>(
    {{DeviceKind::cpu, STARPU_CPU}, {DeviceKind::cuda, STARPU_CUDA}, {DeviceKind::opencl, STARPU_OPENCL}});

/// 0 leaves it to the kernels that there are.
std::uint32_t where_of(const starpu_task& task) {
  return task.where > 0 ? static_cast<std::uint32_t>(task.where) : task.cl->where;
}

}  // namespace

const char* name_of(starpu_task& task) {
  const char* name = starpu_task_get_model_name(&task);
  return name != nullptr ? lasting_name(name) : lasting_task_name(task.name, "task");
}

bool stays_on_host(const starpu_task& task, unsigned buffer) {
  if (task.cl->specific_nodes == 0) return false;
  const int node = STARPU_CODELET_GET_NODE(task.cl, buffer);
  return node == STARPU_MAIN_RAM || node == STARPU_SPECIFIC_NODE_CPU || node == STARPU_SPECIFIC_NODE_SLOW ||
         node == STARPU_SPECIFIC_NODE_NONE;
}

bool runs_nowhere(const starpu_task& task) { return task.cl == nullptr || where_of(task) == STARPU_NOWHERE; }

detail::Kinds kinds_of(const starpu_task& task) {
  const std::uint32_t where = where_of(task);
  detail::Kinds kinds = 0;
  for (const auto& [kind, mask] : kind_bits) {
    if ((where == 0 || (where & mask) != 0) && first_implementation(*task.cl, kind, 0))
      kinds |= detail::bit(kind);
  }
  return kinds;
}

Implementation implementation_of(const starpu_codelet& codelet, DeviceKind kind, int variant) {
  const auto choose = [variant](starpu_cpu_func_t only, const starpu_cpu_func_t* several) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (several[0] != nullptr || only == nullptr || only == STARPU_MULTIPLE_CPU_IMPLEMENTATIONS)
      return several[variant];
    return variant == 0 ? only : nullptr;
  };
  switch (kind) {
    case DeviceKind::cpu: return {choose(codelet.cpu_func, codelet.cpu_funcs)};
    case DeviceKind::cuda:
      return {choose(codelet.cuda_func, codelet.cuda_funcs),
              (codelet.cuda_flags[variant] & STARPU_CUDA_ASYNC) != 0};
    case DeviceKind::opencl:
      return {choose(codelet.opencl_func, codelet.opencl_funcs),
              (codelet.opencl_flags[variant] & STARPU_OPENCL_ASYNC) != 0};
    default: return {};
  }
}

std::optional<int> first_implementation(const starpu_codelet& codelet, DeviceKind kind, int first) {
  for (int variant = first; variant < STARPU_MAXIMPLEMENTATIONS; ++variant) {
    if (implementation_of(codelet, kind, variant).function != nullptr) return variant;
  }
  return std::nullopt;
}

std::optional<int> variant_for(starpu_task& task, const Worker& worker, int first) {
  const starpu_codelet& codelet = *task.cl;
  std::optional<int> variant = first_implementation(codelet, worker.kind, first);
  while (variant && codelet.can_execute != nullptr &&
         codelet.can_execute(id_of(worker), &task, *variant) == 0)
    variant = first_implementation(codelet, worker.kind, *variant + 1);
  return variant;
}

}  // namespace orrery::starpu

starpu_codelet starpu_codelet_nop{.where = STARPU_NOWHERE, .name = "nop"};

void starpu_codelet_init(starpu_codelet* cl) { *cl = {}; }

int starpu_task_get_current_data_node(unsigned i) {
  const starpu_task* task = orrery::starpu::current_task();
  if (task == nullptr || i >= orrery::starpu::buffer_count(*task)) return -1;
  if (task->cl->specific_nodes != 0 && STARPU_CODELET_GET_NODE(task->cl, i) == STARPU_SPECIFIC_NODE_NONE)
    return -1;
  return orrery::starpu::stays_on_host(*task, i) ? STARPU_MAIN_RAM
                                                 : static_cast<int>(starpu_worker_get_local_memory_node());
}
