#include "resource_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "support/hash.hpp"

namespace orrery::api {
namespace {

using devices::Items;

template <class ItemsOf>
std::vector<Items> share(const std::vector<HostView>& host, ItemsOf items_of) {
  std::vector<Items> usable(host.size());
  std::ranges::transform(host, usable.begin(), items_of);
  return devices::share_out(usable);
}

std::vector<Items> share_gpus(const std::vector<HostView>& host, std::size_t backend) {
  std::vector<Items> gpus =
      share(host, [backend](const HostView& view) { return view.gpus[backend].visible; });
  for (std::size_t rank = 0; rank < host.size(); ++rank) {
    const auto& [visible, wanted] = host[rank].gpus[backend];
    if (!wanted && !host[rank].shares_gpus) {
      const std::vector<Items> earlier{gpus.begin(), gpus.begin() + static_cast<std::ptrdiff_t>(rank)};
      std::erase_if(gpus[rank], [&](std::uint64_t gpu) { return devices::sharers(earlier, gpu) != 0; });
    }
    if (!wanted) continue;
    for (const std::uint64_t gpu : visible) {
      if (std::ranges::count(gpus[rank], gpu) == 0) gpus[rank].push_back(gpu);
    }
    gpus[rank].resize(std::min<std::size_t>(gpus[rank].size(), *wanted));
  }
  return gpus;
}

}  // namespace

ResourceSet allot(const std::vector<HostView>& host, std::size_t me) {
  const std::vector<Items> cores = share(host, &HostView::cores);
  ResourceSet mine{cores[me], std::ranges::any_of(
                                  cores[me], [&](auto core) { return devices::sharers(cores, core) > 1; })};
  std::vector<Items> all_shares;
  std::vector<Items> my_shares;
  for (std::size_t backend = 0; backend < host[me].gpus.size(); ++backend) {
    const std::vector<Items> shares = share_gpus(host, backend);
    all_shares.insert(all_shares.end(), shares.begin(), shares.end());
    my_shares.push_back(shares[me]);
  }
  for (const Items& share : my_shares) {
    const Items& visible = host[me].gpus[mine.gpus.size()].visible;
    auto& gpus = mine.gpus.emplace_back();
    for (const std::uint64_t gpu : share) {
      gpus.push_back({static_cast<int>(std::ranges::find(visible, gpu) - visible.begin()),
                      devices::sharers(all_shares, gpu)});
      mine.gpu_identity += core::Hash{}.add(mine.gpus.size()).add(gpu).value();
    }
  }
  return mine;
}

std::optional<std::string> binding_advice(const std::vector<HostView>& host, int allowed_cores,
                                          int launched_on_host) {
  std::set<std::uint64_t> used;
  for (const HostView& view : host) {
    if (view.cores.size() != 1) return std::nullopt;
    used.insert(view.cores.front());
  }
  // Processes outside the communicator may have the other cores.
  const auto occupied = std::max<std::ptrdiff_t>(std::ssize(used), launched_on_host);
  if (launched_on_host == 0 || occupied >= allowed_cores) return std::nullopt;
  return fmt::format(
      "mpirun has bound each rank to one core, and {0} of this host's {1} cores are idle; "
      "use --bind-to none, or --map-by slot:PE={2} (with MPICH, -bind-to core:{2})",
      allowed_cores - occupied, allowed_cores, allowed_cores / launched_on_host);
}

std::optional<std::string> crowding_advice(const std::vector<HostView>& host, std::optional<int> quota) {
  std::set<std::uint64_t> usable;
  for (const HostView& view : host) usable.insert(view.cores.begin(), view.cores.end());
  const auto cores = std::min<std::ptrdiff_t>(std::ssize(usable), quota.value_or(INT_MAX));
  if (std::ssize(host) <= cores) return std::nullopt;
  return fmt::format(
      "{} ranks of one host share {} core{}, and will wait for each other's turns; start at most {} there",
      host.size(), cores, cores == 1 ? "" : "s", cores);
}

CpuAffinity seat(const ResourceSet& resource_set, const Items& mask, int cpus, int accelerators,
                 const Locality& locality) {
  const Items& cores = resource_set.cores;
  const int threads = cpus + accelerators;
  if (resource_set.shares_cores || threads > std::ssize(cores))
    return {std::vector(cpus, mask), std::vector(accelerators, mask)};
  const auto seat_at = [&](std::uint64_t core) {
    Items near;
    std::ranges::copy_if(cores, std::back_inserter(near), [&](std::uint64_t other) {
      return other == core ||
             (threads < std::ssize(cores) && locality.of_core(other) == locality.of_core(core));
    });
    return near;
  };
  CpuAffinity cpu_affinity{.accelerators = std::vector<Items>(accelerators)};
  Items vacant = cores;
  for (int number = accelerators - 1; number >= 0; --number) {
    const auto near = std::find_if(vacant.rbegin(), vacant.rend(), [&](std::uint64_t core) {
      return number < std::ssize(locality.of_accelerators) &&
             locality.of_accelerators[number] == locality.of_core(core);
    });
    const auto core = std::prev(near != vacant.rend() ? near.base() : vacant.end());
    cpu_affinity.accelerators[number] = seat_at(*core);
    vacant.erase(core);
  }
  for (int number = 0; number < cpus; ++number)
    cpu_affinity.cpu_workers.push_back(seat_at(vacant[number * vacant.size() / cpus]));
  return cpu_affinity;
}

CpuAffinity seat_as_listed(const std::vector<unsigned>& positions, const Items& cores, int cpus,
                           int accelerators) {
  CpuAffinity cpu_affinity;
  for (int thread = 0; thread < cpus + accelerators; ++thread) {
    auto& seats = thread < accelerators ? cpu_affinity.accelerators : cpu_affinity.cpu_workers;
    seats.push_back({cores[positions[thread % positions.size()] % cores.size()]});
  }
  return cpu_affinity;
}

int default_cpus(int cores, int accelerators) { return std::max(1, cores - accelerators); }

}  // namespace orrery::api
