#include "assembly.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <map>

#include "address_space.hpp"
#include "blas/openblas.hpp"
#include "blas/threads.hpp"
#include "catalogue.hpp"
#include "cpu/openmp_binding.hpp"
#include "cpu/probe.hpp"
#include "cpu/topology.hpp"
#include "resource_set.hpp"

namespace orrery::api {
namespace {

using devices::Items;

/// Enough to look several steps of a large factorisation ahead, in a few megabytes.
constexpr int default_window = 16384;

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

std::string unknown_settings_warning(const core::Environment& environment) {
  const auto unknown = core::unknown_settings(environment);
  if (unknown.empty()) return {};
  return fmt::format("ignoring the unknown setting {}; the settings are {}", fmt::join(unknown, ", "),
                     fmt::join(core::setting_names(), ", "));
}

/// The views of all the ranks on this rank's host, and this rank's position among them.
std::pair<std::vector<HostView>, std::size_t> exchange_views(const Peers& peers, const HostView& mine) {
  mpi::Writer writer;
  writer.put(peers.position.host).put_list(mine.cores).put(mine.shares_gpus);
  for (const GpuView& gpus : mine.gpus) writer.put_list(gpus.visible).put(gpus.wanted.value_or(-1));
  const auto all = peers.all_gather(writer.take());
  std::vector<HostView> host;
  std::size_t me = 0;
  for (int rank = 0; rank < peers.position.ranks; ++rank) {
    mpi::Reader reader{all[rank]};
    if (reader.get<int>() != peers.position.host) continue;
    if (rank == peers.position.rank) me = host.size();
    HostView& view =
        host.emplace_back(HostView{.cores = reader.get_list<Items>(), .shares_gpus = reader.get<bool>()});
    while (!reader.rest().empty()) {
      GpuView& gpus = view.gpus.emplace_back(GpuView{reader.get_list<Items>()});
      if (const int wanted = reader.get<int>(); wanted >= 0) gpus.wanted = wanted;
    }
  }
  return {host, me};
}

/// Collective. Prepares the process's BLAS for the chosen CPU workers, and may lower their number.
void prepare_blas(Assembly& assembly, const Peers& peers) {
  int& cpus = *assembly.chosen.cpus;
  std::string warning;
  peers.together([&] {
    if (const auto limit = devices::prepare_openblas(cpus)) {
      warning = fmt::format("using {} of {} CPU workers: {}", limit->workers, cpus, limit->reason);
      cpus = limit->workers;
    }
    assembly.parts.kernel_threads = std::make_shared<devices::BlasThreads>(cpus);
  });
  peers.warn_once(warning);
}

/// Collective. A program may start many runtimes, and hears this from the first.
void advise_on_cores(const Peers& peers, const std::vector<HostView>& host, const devices::Topology& topology,
                     bool is_quiet) {
  static std::atomic<bool> has_advised{false};
  auto advice = crowding_advice(host, devices::Topology::cpu_quota());
  if (!advice) advice = binding_advice(host, topology.allowed_cores(), peers.position.launched_on_host);
  peers.warn_once(advice && !is_quiet && !has_advised.exchange(true) ? *advice : "");
}

/// Adds to each thread's start what it needs whether or not it is bound to cores.
void prepare_threads(core::EngineParts& parts) {
  const auto add = [](std::function<void()>& place, std::function<void()> step) {
    place = [bind = std::move(place), step = std::move(step)] {
      if (bind) bind();
      step();
    };
  };
  const std::function<void()> shield = devices::openmp_shield();
  for (auto& cpu : parts.cpus) add(cpu.place, shield);
  for (auto& accelerator : parts.accelerators) {
    add(accelerator.place, shield);
    add(accelerator.place, [device = accelerator.device.get()] { device->enter(); });
  }
}

/// Sets each back end's count, and returns their sum.
int note_counts(Settings& chosen, const auto& accelerators, const auto& kind_of) {
  int sum = 0;
  for (const devices::Backend& backend : devices::backends())
    sum += *(chosen.*backend.count = std::ranges::count(accelerators, backend.kind, kind_of));
  return sum;
}

/// Tells the engine of the workers' NUMA domains, if there are several and each worker stays in one.
void note_domains(core::EngineParts& parts, const CpuAffinity& cpu_affinity,
                  const devices::Topology& topology) {
  std::vector<Items> seats = cpu_affinity.cpu_workers;
  seats.insert(seats.end(), cpu_affinity.accelerators.begin(), cpu_affinity.accelerators.end());
  std::vector<unsigned> domains;
  core::Domains found;
  for (const Items& cores : seats) {
    const unsigned domain = topology.domain_of(cores.front());
    if (topology.domain_of(cores.back()) != domain) return;
    found.of_workers.push_back(std::ranges::find(domains, domain) - domains.begin());
    if (found.of_workers.back() != domains.size()) continue;
    domains.push_back(domain);
    found.binders.push_back(topology.memory_binder(domain));
  }
  found.cpus = cpu_affinity.cpu_workers.size();
  if (domains.size() > 1) parts.domains = std::move(found);
}

void add_real_workers(Assembly& assembly, const Peers& peers, const Platform& platform) {
  Settings& chosen = assembly.chosen;
  std::optional<devices::Topology> topology;
  std::optional<Accelerators> accelerators;
  peers.together([&] {
    topology.emplace();
    accelerators.emplace(chosen, platform.devices);
  });
  std::vector<HostView> host;
  ResourceSet resource_set;
  // A rank that finds one of its GPUs unusable leaves it out, and all share out their hosts again.
  for (bool is_settled = false; !is_settled;) {
    assembly.parts.accelerators.clear();
    auto views = exchange_views(peers, {topology->cores(), accelerators->views(), chosen.share_gpus == 1});
    host = std::move(views.first);
    resource_set = allot(host, views.second);
    peers.together([&] {
      auto opened = accelerators->open(resource_set, static_cast<int>(host.size()));
      is_settled = opened.has_value();
      if (opened) assembly.parts.accelerators = std::move(*opened);
    });
    is_settled = peers.first_of(is_settled ? "" : "again").empty();
  }
  peers.warn_once(
      accelerators->warning().empty() ? "" : fmt::format("on {}, {}", host_name(), accelerators->warning()));
  advise_on_cores(peers, host, *topology, chosen.quiet != 0);

  assembly.gpu_identity = resource_set.gpu_identity;
  Machine& machine = assembly.machine;
  const auto ranks_here = static_cast<int>(host.size());
  machine.host = host_name();
  machine.memory = topology->memory() / ranks_here;
  machine.cores = static_cast<int>(resource_set.cores.size());
  if (const auto quota = devices::Topology::cpu_quota())
    machine.cores = std::clamp(*quota / ranks_here, 1, machine.cores);

  const int device_count = note_counts(chosen, assembly.parts.accelerators, [](const auto& accelerator) {
    return accelerator.device->hardware().worker.kind;
  });
  chosen.cpus = chosen.cpus.value_or(default_cpus(machine.cores, device_count));
  prepare_blas(assembly, peers);
  core::share_heaps_if_cramped(*chosen.cpus + device_count);
  if (platform.counts_hardware_threads) topology = topology->by_hardware_thread();
  Locality locality{std::bind_front(&devices::Topology::domain_of, &*topology)};
  for (const auto& accelerator : assembly.parts.accelerators)
    locality.of_accelerators.push_back(
        devices::Topology::domain_at(accelerator.device->hardware().bus_address));
  const CpuAffinity cpu_affinity =
      platform.listed_cores.empty()
          ? seat(resource_set, topology->cores(), *chosen.cpus, device_count, locality)
          : seat_as_listed(platform.listed_cores, topology->cores(), *chosen.cpus, device_count);
  core::Hardware core = devices::probe_core();
  for (const Items& cores : cpu_affinity.cpu_workers) {
    core.worker = {.model = topology->cpu_model(), .location = "CPU " + topology->describe(cores)};
    assembly.parts.cpus.push_back({core, topology->binder(cores)});
  }
  assembly.parts.core_flops_per_second = core.flops_per_second;
  assembly.parts.confine = [topology = *topology,
                            seats = cpu_affinity.cpu_workers](std::span<const core::WorkerId> workers) {
    Items cores;
    for (const core::WorkerId worker : workers)
      std::ranges::copy(seats[core::index(worker)], std::back_inserter(cores));
    topology.binder(cores)();
  };
  auto seats = cpu_affinity.accelerators.begin();
  for (auto& accelerator : assembly.parts.accelerators) accelerator.place = topology->binder(*seats++);
  if (chosen.bind != 1) {
    assembly.parts.confine = nullptr;
    for (auto& cpu : assembly.parts.cpus) cpu.place = nullptr;
    for (auto& accelerator : assembly.parts.accelerators) accelerator.place = nullptr;
  } else {
    note_domains(assembly.parts, cpu_affinity, *topology);
  }
  prepare_threads(assembly.parts);
}

void add_virtual_workers(Assembly& assembly, const Platform& platform) {
  Settings& chosen = assembly.chosen;
  core::Hardware core{.worker = {.model = "simulated core"},
                      .flops_per_second = platform.virtual_flops_per_second,
                      .memory_bytes_per_second = 50e9};
  assembly.machine = {
      .host = "simulated", .cores = chosen.cpus.value_or(1), .memory = platform.virtual_memory};
  if (const auto& predicted = platform.predicted) {
    core = predicted->core;
    assembly.machine = predicted->machine;
    assembly.parts.is_predicted = assembly.machine.is_predicted = true;
    chosen.host_memory.reset();  // The disk has no model.
  }
  const int device_count = note_counts(chosen, platform.simulated_devices,
                                       [](const auto& spec) { return spec.hardware.worker.kind; });
  chosen.cpus = chosen.cpus.value_or(default_cpus(assembly.machine.cores, device_count));
  assembly.parts.core_flops_per_second = core.flops_per_second;
  assembly.parts.cpus.resize(*chosen.cpus, {core, nullptr});
}

/// Collective. See `Machine::gpu_drivers`.
std::vector<int> find_gpu_drivers(const Peers& peers, std::uint64_t gpu_identity, bool has_limit) {
  const auto all =
      peers.all_gather(mpi::Writer{}.put(has_limit).put(peers.position.host).put(gpu_identity).take());
  std::map<std::pair<int, std::uint64_t>, int> first_users;
  std::vector<int> drivers;
  bool is_any_shared = false;
  for (int rank = 0; rank < peers.position.ranks; ++rank) {
    mpi::Reader reader{all[rank]};
    if (reader.get<bool>()) return {};
    const std::pair gpus{reader.get<int>(), reader.get<std::uint64_t>()};
    drivers.push_back(gpus.second != 0 ? first_users.try_emplace(gpus, rank).first->second : rank);
    is_any_shared |= drivers.back() != rank;
  }
  return is_any_shared ? drivers : std::vector<int>{};
}

}  // namespace

void advise_on_cores(const Peers& peers, bool is_quiet) {
  const devices::Topology topology;
  advise_on_cores(peers, exchange_views(peers, {.cores = topology.cores()}).first, topology, is_quiet);
}

Assembly assemble(const Platform& platform, const Settings& program, const Peers& peers) {
  Assembly assembly;
  Settings& chosen = assembly.chosen;
  core::EngineParts& parts = assembly.parts;
  peers.warn_once(unknown_settings_warning(platform.environment));
  peers.together([&] {
    chosen = core::read_settings(program, platform.environment);
    if (chosen.policy) policies::find_policy(*chosen.policy, program.policies);
  });

  if (!chosen.opencl_cpu) chosen.opencl_cpu = 0;
  if (!chosen.share_gpus) chosen.share_gpus = 1;
  if (!chosen.shared_memory) chosen.shared_memory = 1;
  if (!chosen.stealing) chosen.stealing = 1;
  if (!chosen.bind) chosen.bind = 1;
  if (!chosen.quiet) chosen.quiet = 0;
  if (!chosen.stats) chosen.stats = 0;
  platform.cpu_pace ? add_virtual_workers(assembly, platform) : add_real_workers(assembly, peers, platform);
  if (parts.kernel_threads && platform.driver) platform.driver->on_lull = devices::BlasThreads::restore;
  for (devices::SimulatedSpec spec : platform.simulated_devices) {
    spec.hardware.worker.memory =
        std::min(spec.hardware.worker.memory, chosen.device_memory.value_or(SIZE_MAX));
    parts.accelerators.push_back({std::make_unique<devices::SimulatedDevice>(spec, platform.driver), nullptr,
                                  spec.hardware.sharing_ranks});
  }
  peers.together([&] {
    if (parts.cpus.empty() && parts.accelerators.empty()) {
      throw SettingError{std::string{no_workers}};
    }
  });

  if (!chosen.spill_dir) chosen.spill_dir = core::lookup(platform.environment, "TMPDIR").value_or("/var/tmp");
  peers.together([&] {
    if (chosen.host_memory) parts.spill_file = std::make_unique<core::SpillFile>(*chosen.spill_dir);
  });
  parts.host_limit = chosen.host_memory;
  parts.host_memory = assembly.machine.memory;
  assembly.machine.gpu_drivers =
      find_gpu_drivers(peers, assembly.gpu_identity + platform.gpu_identity, chosen.host_memory.has_value());
  assembly.machine.memory_limit = chosen.host_memory.value_or(0);
  for (auto& cpu : parts.cpus) cpu.hardware.worker.memory = assembly.machine.memory_limit;

  if (!chosen.policy) chosen.policy = policies::default_policy(!parts.accelerators.empty());
  if (!chosen.home) chosen.home = core::default_home(platform.environment);
  if (!chosen.calibrate) chosen.calibrate = "auto";
  if (!chosen.device_buffers) chosen.device_buffers = "auto";
  if (!chosen.window) chosen.window = default_window;
  assembly.machine.policy = *chosen.policy;
  parts.make_policy = policies::find_policy(*chosen.policy, program.policies);
  parts.rank = peers.position.rank;
  parts.counts_tasks = platform.counts_tasks;
  parts.window = *chosen.window;
  parts.stall_abort = chosen.stall_abort;
  parts.cpu_pace = platform.cpu_pace;
  return assembly;
}

}  // namespace orrery::api
