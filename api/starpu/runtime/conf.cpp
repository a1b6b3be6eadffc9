#include "runtime/conf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>
#include <thread>

#include "cpu/topology.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

constexpr int unset = -1;

constexpr auto numbers = std::to_array<std::pair<const char*, int starpu_conf::*>>({
    {"STARPU_NCPUS", &starpu_conf::ncpus},
    {"STARPU_NCPU", &starpu_conf::ncpus},
    {"STARPU_RESERVE_NCPU", &starpu_conf::reserve_ncpus},
    {"STARPU_NCUDA", &starpu_conf::ncuda},
    {"STARPU_NOPENCL", &starpu_conf::nopencl},
    {"STARPU_CALIBRATE", &starpu_conf::calibrate},
    {"STARPU_SINGLE_COMBINED_WORKER", &starpu_conf::single_combined_worker},
    {"STARPU_MIN_PRIO", &starpu_conf::global_sched_ctx_min_priority},
    {"STARPU_MAX_PRIO", &starpu_conf::global_sched_ctx_max_priority},
    {"STARPU_DISABLE_ASYNCHRONOUS_COPY", &starpu_conf::disable_asynchronous_copy},
    {"STARPU_DISABLE_ASYNCHRONOUS_CUDA_COPY", &starpu_conf::disable_asynchronous_cuda_copy},
    {"STARPU_DISABLE_ASYNCHRONOUS_OPENCL_COPY", &starpu_conf::disable_asynchronous_opencl_copy},
});

/// The least of a limit's variables, in MiB: the general one, and those for single devices.
int least_limit(std::initializer_list<const char*> kinds) {
  int least = unset;
  const auto consider = [&](const std::string& name) {
    const int limit = starpu_get_env_number(name.c_str());
    if (limit > 0 && (least == unset || limit < least)) least = limit;
  };
  for (const char* kind : kinds) {
    consider(fmt::format("STARPU_LIMIT_{}_MEM", kind));
    for (int device = 0; device < STARPU_MAXCUDADEVS; ++device)
      consider(fmt::format("STARPU_LIMIT_{}_{}_MEM", kind, device));
  }
  return least;
}

using Positions = std::vector<unsigned>;

/// Reads numbers and ranges, such as "0 2,4-6". A range with no end stops before `count()`.
Positions list_in(const char* variable, unsigned (*count)()) {
  const char* value = starpu_getenv(variable);
  std::string text = value != nullptr ? value : "";
  std::ranges::replace(text, ',', ' ');
  const auto refuse = [&] {
    throw SettingError{fmt::format("{}={:?} is not a list of numbers such as \"0 2 4-6\"", variable, value)};
  };
  const auto number = [&](std::string_view digits) {
    unsigned parsed = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), parsed);
    if (error != std::errc{} || end != digits.end()) refuse();
    return parsed;
  };

  Positions positions;
  std::istringstream words{text};
  for (std::string word; words >> word;) {
    const std::size_t dash = word.find('-');
    const unsigned first = number(word.substr(0, dash));
    unsigned last = first;
    if (dash != std::string::npos) {
      const bool is_open = dash + 1 == word.size() && count != nullptr;
      last = is_open ? std::max(first, count() - 1) : number(word.substr(dash + 1));
    }
    if (last < first) refuse();
    for (std::uint64_t next = first; next <= last && positions.size() < STARPU_NMAXWORKERS; ++next)
      positions.push_back(static_cast<unsigned>(next));
  }
  return positions;
}

/// With no count given, the devices are those of the whole array, where unused entries repeat device 0.
Positions listed_devices(const unsigned* array, int count, int most) {
  return {array, array + (count >= 0 ? std::min(count, most) : most)};
}

}  // namespace

void apply_variables(starpu_conf& conf) {
  if (conf.precedence_over_environment_variables != 0) return;
  for (const auto& [name, field] : numbers) conf.*field = starpu_get_env_number_default(name, conf.*field);
  if (const char* policy = starpu_getenv("STARPU_SCHED"); policy != nullptr && *policy != '\0')
    conf.sched_policy_name = policy;
}

void add_settings(const starpu_conf& conf, core::Environment& environment) {
  const auto add = [&](std::string_view name, const auto& value) {
    if (!core::lookup(environment, name))
      environment.insert(environment.begin(), fmt::format("{}={}", name, value));
  };
  const auto is_on = [](const char* name) { return starpu_get_env_number(name) > 0; };

  if (conf.ncpus >= 0) add("ORRERY_CPUS", std::min(conf.ncpus, STARPU_MAXCPUS));
  if (conf.reserve_ncpus > 0 || std::thread::hardware_concurrency() > STARPU_MAXCPUS) {
    const int cores = static_cast<int>(devices::Topology{}.cores().size()) - std::max(conf.reserve_ncpus, 0);
    if (conf.reserve_ncpus > 0 || cores > STARPU_MAXCPUS)
      add("ORRERY_CPUS", std::clamp(cores, 1, STARPU_MAXCPUS));
  }
  if (conf.ncuda >= 0) add("ORRERY_CUDA", conf.ncuda);
  if (conf.nopencl >= 0) add("ORRERY_OPENCL", conf.nopencl);
  if (is_on("STARPU_OPENCL_ON_CPUS") || is_on("STARPU_OPENCL_ONLY_ON_CPUS")) add("ORRERY_OPENCL_CPU", 1);
  // Programs tie plans, handles and workspaces to a worker's one stream.
  add("ORRERY_STREAMS", 1);
  if (is_on("STARPU_WORKERS_NOBIND")) add("ORRERY_BIND", 0);
  if (is_on("STARPU_SILENT")) add("ORRERY_QUIET", 1);
  if (conf.calibrate > 1) add("ORRERY_CALIBRATE", "force");
  if (const int limit = least_limit({"CUDA", "OPENCL"}); limit > 0)
    add("ORRERY_DEVICE_MEMORY", fmt::format("{}M", limit));
  if (const int limit = least_limit({"CPU", "CPU_NUMA"}); limit > 0)
    add("ORRERY_HOST_MEMORY", fmt::format("{}M", limit));

  if (const int limit = starpu_get_env_number("STARPU_LIMIT_MAX_SUBMITTED_TASKS"); limit > 0)
    add("ORRERY_WINDOW", limit);
  // A folder of its own there, so that StarPU's models are never touched.
  for (const char* name : {"STARPU_PERF_MODEL_DIR", "STARPU_HOME"}) {
    if (const auto home = core::lookup(environment, name))
      add("ORRERY_HOME", fmt::format("{}/.orrery", *home));
  }
}

void list_hardware(const starpu_conf& conf, api::Platform& platform) {
  platform.listed_cores = conf.use_explicit_workers_bindid != 0
                              ? Positions{std::begin(conf.workers_bindid), std::end(conf.workers_bindid)}
                              : list_in("STARPU_WORKERS_CPUID", []() -> unsigned {
                                  return devices::Topology{}.by_hardware_thread().cores().size();
                                });
  platform.counts_hardware_threads = !platform.listed_cores.empty();
  if (platform.listed_cores.empty())
    platform.listed_cores =
        list_in("STARPU_WORKERS_COREID", []() -> unsigned { return devices::Topology{}.cores().size(); });
  platform.devices.listed[DeviceKind::cuda] =
      conf.use_explicit_workers_cuda_gpuid != 0
          ? listed_devices(conf.workers_cuda_gpuid, conf.ncuda, STARPU_MAXCUDADEVS)
          : list_in("STARPU_WORKERS_CUDAID", nullptr);
  platform.devices.listed[DeviceKind::opencl] =
      conf.use_explicit_workers_opencl_gpuid != 0
          ? listed_devices(conf.workers_opencl_gpuid, conf.nopencl, STARPU_MAXOPENCLDEVS)
          : list_in("STARPU_WORKERS_OPENCLID", nullptr);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_conf_init(starpu_conf* conf) {
  if (conf == nullptr) return -EINVAL;
  *conf = {.magic = 42,
           .ncpus = unset,
           .reserve_ncpus = unset,
           .ncuda = unset,
           .nhip = unset,
           .nopencl = unset,
           .nmax_fpga = unset,
           .nmic = unset,
           .nmpi_ms = unset,
           .ntcpip_ms = unset,
           .global_sched_ctx_min_priority = unset,
           .global_sched_ctx_max_priority = unset};
  apply_variables(*conf);
  return 0;
}

int starpu_conf_noworker(starpu_conf* conf) {
  if (conf == nullptr) return -EINVAL;
  conf->ncpus = conf->ncuda = conf->nhip = conf->nopencl = 0;
  conf->nmax_fpga = conf->nmic = conf->nmpi_ms = conf->ntcpip_ms = 0;
  return 0;
}

int starpu_asynchronous_copy_disabled() { return instance().conf.disable_asynchronous_copy; }
int starpu_asynchronous_cuda_copy_disabled() { return instance().conf.disable_asynchronous_cuda_copy; }
int starpu_asynchronous_opencl_copy_disabled() { return instance().conf.disable_asynchronous_opencl_copy; }
int starpu_asynchronous_hip_copy_disabled() { return instance().conf.disable_asynchronous_hip_copy; }
int starpu_asynchronous_max_fpga_copy_disabled() {
  return instance().conf.disable_asynchronous_max_fpga_copy;
}
int starpu_asynchronous_tcpip_ms_copy_disabled() {
  return instance().conf.disable_asynchronous_tcpip_ms_copy;
}
int starpu_asynchronous_mic_copy_disabled() { return instance().conf.disable_asynchronous_mic_copy; }
int starpu_asynchronous_mpi_ms_copy_disabled() { return instance().conf.disable_asynchronous_mpi_ms_copy; }

int starpu_asynchronous_copy_disabled_for(starpu_node_kind kind) {
  if (kind == STARPU_CUDA_RAM) return starpu_asynchronous_cuda_copy_disabled();
  return kind == STARPU_OPENCL_RAM ? starpu_asynchronous_opencl_copy_disabled() : 0;
}

int starpu_map_enabled() { return 0; }

// As in a StarPU without HIP, there is no device to prepare.
void starpu_hipblas_init() {}
void starpu_hipblas_shutdown() {}
