#include "workers/roster.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <array>
#include <utility>

#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

/// In the order of `starpu_worker_archtype`.
constexpr std::array<Architecture, STARPU_NARCH> table{{
    {STARPU_CPU_WORKER, STARPU_CPU_RAM, STARPU_CPU, "CPU", "CPU"},
    {STARPU_CUDA_WORKER, STARPU_CUDA_RAM, STARPU_CUDA, "CUDA", "CUDA"},
    {STARPU_OPENCL_WORKER, STARPU_OPENCL_RAM, STARPU_OPENCL, "OpenCL", "OPENCL"},
    {STARPU_MIC_WORKER, STARPU_MIC_RAM, 0, "MIC", "MIC"},
    {STARPU_MAX_FPGA_WORKER, STARPU_MAX_FPGA_RAM, 0, "FPGA", "FPGA"},
    {STARPU_MPI_MS_WORKER, STARPU_MPI_MS_RAM, 0, "MPI_MS", "MPI_MS"},
    {STARPU_TCPIP_MS_WORKER, STARPU_TCPIP_MS_RAM, 0, "TCPIP_MS", "TCPIP_MS"},
    {STARPU_HIP_WORKER, STARPU_HIP_RAM, 0, "HIP", "HIP"},
}};

}  // namespace

std::span<const Architecture> architectures() { return table; }

const Architecture& architecture(starpu_worker_archtype type) {
  if (starpu_worker_archtype_is_valid(type) == 0)
    fail(fmt::format("{} is no kind of worker", static_cast<int>(type)));
  return table[type];
}

std::span<const Worker> all_workers() {
  const Instance* current = running();
  return current != nullptr ? current->session->machine().workers : std::span<const Worker>{};
}

int cpu_count() {
  const auto workers = all_workers();
  const auto is_cpu = [](const Worker& worker) { return worker.kind == DeviceKind::cpu; };
  return static_cast<int>(std::ranges::partition_point(workers, is_cpu) - workers.begin());
}

const Worker& worker_at(int id) {
  const auto workers = all_workers();
  if (id < 0 || std::cmp_greater_equal(id, workers.size()))
    fail(fmt::format("there is no worker {}: this rank has {}", id, workers.size()));
  return workers[id];
}

starpu_worker_archtype type_of(const Worker& worker) {
  if (worker.kind == DeviceKind::cpu) return STARPU_CPU_WORKER;
  return worker.kind == DeviceKind::opencl ? STARPU_OPENCL_WORKER : STARPU_CUDA_WORKER;
}

std::vector<int> workers_of(starpu_worker_archtype type) {
  std::vector<int> ids;
  const auto workers = all_workers();
  for (int id = 0; id < std::ssize(workers); ++id) {
    if (type == STARPU_ANY_WORKER || type_of(workers[id]) == type) ids.push_back(id);
  }
  return ids;
}

std::string worker_name(int id) {
  const Worker& worker = worker_at(id);
  const std::string name =
      fmt::format("{} {}", architecture(type_of(worker)).name, starpu_worker_get_devid(id));
  return worker.kind == DeviceKind::cpu ? name : fmt::format("{} ({})", name, worker.model);
}

}  // namespace orrery::starpu
