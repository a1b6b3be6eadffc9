// Counts, kinds and names of workers.

#include <starpu_worker.h>

#include <cerrno>
#include <cstdio>

#include "devices/accelerator.hpp"
#include "workers/roster.hpp"

using namespace orrery::starpu;

namespace {

unsigned count_of(starpu_worker_archtype type) { return std::ranges::count(all_workers(), type, type_of); }

}  // namespace

unsigned starpu_worker_get_count() { return all_workers().size(); }
unsigned starpu_cpu_worker_get_count() { return cpu_count(); }
unsigned starpu_cuda_worker_get_count() { return count_of(STARPU_CUDA_WORKER); }
unsigned starpu_opencl_worker_get_count() { return count_of(STARPU_OPENCL_WORKER); }
unsigned starpu_hip_worker_get_count() { return count_of(STARPU_HIP_WORKER); }
unsigned starpu_mic_worker_get_count() { return count_of(STARPU_MIC_WORKER); }
unsigned starpu_mic_device_get_count() { return count_of(STARPU_MIC_WORKER); }
unsigned starpu_mpi_ms_worker_get_count() { return count_of(STARPU_MPI_MS_WORKER); }
unsigned starpu_tcpip_ms_worker_get_count() { return count_of(STARPU_TCPIP_MS_WORKER); }

unsigned starpu_worker_archtype_is_valid(starpu_worker_archtype type) { return type < STARPU_NARCH ? 1 : 0; }

int starpu_worker_get_count_by_type(starpu_worker_archtype type) {
  if (type == STARPU_ANY_WORKER) return static_cast<int>(all_workers().size());
  return type < STARPU_NARCH ? static_cast<int>(count_of(type)) : -EINVAL;
}

unsigned starpu_worker_get_ids_by_type(starpu_worker_archtype type, int* workerids, unsigned maxsize) {
  const std::vector<int> ids = guarded([&] { return workers_of(type); });
  std::copy_n(ids.begin(), std::min<std::size_t>(ids.size(), maxsize), workerids);
  return ids.size() <= maxsize ? ids.size() : -ERANGE;
}

int starpu_worker_get_by_type(starpu_worker_archtype type, int num) {
  const std::vector<int> ids = guarded([&] { return workers_of(type); });
  return num >= 0 && num < std::ssize(ids) ? ids[num] : -1;
}

int starpu_worker_get_by_devid(starpu_worker_archtype type, int devid) {
  const std::vector<int> ids = guarded([&] { return workers_of(type); });
  const auto found = std::ranges::find(ids, devid, starpu_worker_get_devid);
  return found != ids.end() ? *found : -1;
}

int starpu_worker_get_devids(starpu_worker_archtype type, int* devids, int num) {
  const std::vector<int> ids = guarded([&] { return workers_of(type); });
  const int count = std::clamp(num, 0, static_cast<int>(ids.size()));
  std::transform(ids.begin(), ids.begin() + count, devids, starpu_worker_get_devid);
  return count;
}

int starpu_worker_get_stream_workerids(unsigned devid, int* workerids, starpu_worker_archtype type) {
  // One worker drives all of a device's streams.
  const int id = starpu_worker_get_by_devid(type, static_cast<int>(devid));
  if (id < 0) return 0;
  *workerids = id;
  return 1;
}

starpu_worker_archtype starpu_arch_mask_to_worker_archtype(unsigned mask) {
  const auto found = std::ranges::find(architectures(), mask, &Architecture::where);
  if (mask == 0 || found == architectures().end())
    fail("the mask does not name one kind of Orrery's workers");
  return found->type;
}

const char* starpu_worker_get_type_as_string(starpu_worker_archtype type) {
  return type == STARPU_ANY_WORKER ? "ANY" : architecture(type).name;
}

starpu_worker_archtype starpu_worker_get_type_from_string(const char* name) {
  const auto found = std::ranges::find(architectures(), std::string_view{name}, &Architecture::name);
  return found != architectures().end() ? found->type : STARPU_UNKNOWN_WORKER;
}

const char* starpu_worker_get_type_as_env_var(starpu_worker_archtype type) {
  return architecture(type).variable;
}

void starpu_worker_display_count(FILE* output, starpu_worker_archtype type) {
  const int count = starpu_worker_get_count_by_type(type);
  std::fprintf(output, "%d %s worker%s\n", count, starpu_worker_get_type_as_string(type),
               count == 1 ? "" : "s");
}

void starpu_worker_display_names(FILE* output, starpu_worker_archtype type) {
  starpu_worker_display_count(output, type);
  guarded([&] {
    for (const int id : workers_of(type)) std::fprintf(output, "\t%s\n", worker_name(id).c_str());
  });
}

void starpu_worker_display_all(FILE* output) {
  for (const Architecture& kind : architectures()) {
    if (kind.where != 0) starpu_worker_display_names(output, kind.type);
  }
}

int starpu_worker_get_id() { return here().worker; }

unsigned starpu_worker_get_id_check() {
  if (here().worker < 0) fail("starpu_worker_get_id_check() was called on a thread that is no worker");
  return here().worker;
}

starpu_worker_archtype starpu_worker_get_type(int id) {
  // Programs ask for the type of any thread's id, and of combined workers. Both stand for CPUs.
  return id >= 0 && id < std::ssize(all_workers()) ? type_of(worker_at(id)) : STARPU_CPU_WORKER;
}

void starpu_worker_get_name(int id, char* dst, size_t maxlen) {
  guarded([&] { std::snprintf(dst, maxlen, "%s", worker_name(id).c_str()); });
}

int starpu_worker_get_devid(int id) {
  const orrery::Worker& worker = worker_at(id);
  return worker.kind == orrery::DeviceKind::cpu ? worker.ordinal
                                                : guarded([&] { return accelerator_of(id)->id(); });
}

int starpu_worker_get_devnum(int id) { return worker_at(id).ordinal; }

int starpu_worker_get_subworkerid(int id) {
  worker_at(id);
  return 0;
}
