#include "descriptors/architectures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>

#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

/// The architectures that have been named, by number. Programs keep pointers to them, so they stay for good.
class Combinations {
 public:
  int count() const {
    const std::scoped_lock lock{mutex_};
    return static_cast<int>(all_.size());
  }

  int find(const starpu_perfmodel_arch& arch) const {
    const auto are_same = [](const starpu_perfmodel_device& one, const starpu_perfmodel_device& other) {
      return one.type == other.type && one.devid == other.devid && one.ncores == other.ncores;
    };
    const std::scoped_lock lock{mutex_};
    const auto found = std::ranges::find_if(all_, [&](const Entry& entry) {
      return std::ranges::is_permutation(entry.devices, devices_of(arch), are_same);
    });
    return found != all_.end() ? static_cast<int>(found - all_.begin()) : -1;
  }

  int add(const starpu_perfmodel_arch& arch) {
    const std::scoped_lock lock{mutex_};
    if (const int known = find(arch); known >= 0) return known;
    Entry& entry = all_.emplace_back(Entry{{arch.devices, arch.devices + arch.ndevices}});
    entry.arch = {arch.ndevices, entry.devices.data()};
    return count() - 1;
  }

  starpu_perfmodel_arch* at(int number) {
    const std::scoped_lock lock{mutex_};
    return number >= 0 && number < count() ? &all_[number].arch : nullptr;
  }

 private:
  struct Entry {
    std::vector<starpu_perfmodel_device> devices;
    starpu_perfmodel_arch arch{};
  };
  mutable std::recursive_mutex mutex_;
  std::deque<Entry> all_;
};

const std::vector<Worker>& workers() { return session().machine().workers; }

}  // namespace

starpu_perfmodel_device device_of(int worker) {
  if (starpu_worker_is_combined_worker(worker) != 0) {
    int cores = 1;
    starpu_combined_worker_get_description(worker, &cores, nullptr);
    return {STARPU_CPU_WORKER, 0, cores};
  }
  const starpu_worker_archtype type = starpu_worker_get_type(worker);
  return {type, type == STARPU_CPU_WORKER ? 0 : starpu_worker_get_devid(worker), 1};
}

int id_of(const Worker& worker) {
  const auto& all = workers();
  return static_cast<int>(std::ranges::find(all, worker.kind, &Worker::kind) - all.begin()) + worker.ordinal;
}

std::optional<int> worker_of(const starpu_perfmodel_arch& arch) {
  if (arch.ndevices < 1) fail("a performance model was given an architecture with no device");
  const starpu_perfmodel_device& wanted = arch.devices[0];
  for (int worker = 0; worker < std::ssize(workers()); ++worker) {
    const starpu_perfmodel_device device = device_of(worker);
    if (device.type == wanted.type && (device.type == STARPU_CPU_WORKER || device.devid == wanted.devid))
      return worker;
  }
  return std::nullopt;
}

int width_of(const starpu_perfmodel_arch& arch) { return std::max(arch.devices[0].ncores, 1); }

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_perfmodel_get_narch_combs() { return lasting<Combinations>().count(); }

int starpu_perfmodel_arch_comb_add(int count, starpu_perfmodel_device* devices) {
  return guarded([&] { return lasting<Combinations>().add({count, devices}); });
}

int starpu_perfmodel_arch_comb_get(int count, starpu_perfmodel_device* devices) {
  return lasting<Combinations>().find({count, devices});
}

starpu_perfmodel_arch* starpu_perfmodel_arch_comb_fetch(int combination) {
  return lasting<Combinations>().at(combination);
}

starpu_perfmodel_arch* starpu_worker_get_perf_archtype(int worker, unsigned /*context*/) {
  starpu_perfmodel_device device = device_of(worker);
  return lasting<Combinations>().at(starpu_perfmodel_arch_comb_add(1, &device));
}

const char* starpu_perfmodel_get_archtype_name(starpu_worker_archtype type) {
  static constexpr std::array names{"cpu", "cuda", "opencl", "mic", "fpga", "mpi_ms", "tcpip_ms", "hip"};
  static_assert(names.size() == STARPU_NARCH);
  return type < STARPU_NARCH ? names[type] : "unknown";
}

void starpu_perfmodel_get_arch_name(starpu_perfmodel_arch* arch, char* name, size_t room,
                                    unsigned implementation) {
  guarded([&] {
    std::string text;
    for (const auto& [type, id, cores] : devices_of(*arch)) {
      text += fmt::format("{}{}_", starpu_perfmodel_get_archtype_name(type), id);
      if (cores > 1) text += fmt::format("parallel{}_", cores);
    }
    std::snprintf(name, room, "%simpl%u", text.c_str(), implementation);
  });
}
