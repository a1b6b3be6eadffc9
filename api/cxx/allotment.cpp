#include "allotment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace orrery::api {
namespace {

using devices::Items;

std::vector<Items> share(const std::vector<HostView>& host, Items HostView::* items) {
  std::vector<Items> usable;
  usable.reserve(host.size());
  for (const HostView& view : host) usable.push_back(view.*items);
  return devices::share_out(usable);
}

}  // namespace

Allotment allot(const std::vector<HostView>& host, std::size_t me) {
  const std::vector<Items> cores = share(host, &HostView::cores);
  std::vector<Items> gpus = share(host, &HostView::gpus);
  for (std::size_t rank = 0; rank < host.size(); ++rank) {
    if (!host[rank].wanted_gpus) continue;
    for (const std::uint64_t gpu : host[rank].gpus) {
      if (std::ranges::count(gpus[rank], gpu) == 0) gpus[rank].push_back(gpu);
    }
    gpus[rank].resize(std::min<std::size_t>(gpus[rank].size(), *host[rank].wanted_gpus));
  }

  Allotment allotment{.cores = cores[me]};
  allotment.shares_cores =
      std::ranges::any_of(cores[me], [&](auto core) { return devices::sharers(cores, core) > 1; });
  for (const std::uint64_t gpu : gpus[me]) {
    const auto ordinal = std::ranges::find(host[me].gpus, gpu) - host[me].gpus.begin();
    allotment.gpus.push_back({static_cast<int>(ordinal), devices::sharers(gpus, gpu)});
  }
  return allotment;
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
      "mpirun has bound each rank to one core, and {} of this host's {} cores are idle; "
      "use --bind-to none, or --map-by slot:PE={}",
      allowed_cores - occupied, allowed_cores, allowed_cores / launched_on_host);
}

Seating seat(const Allotment& allotment, const Items& mask, int cpus, int accelerators) {
  const Items& cores = allotment.cores;
  const int threads = cpus + accelerators;
  const bool is_crowded = allotment.shares_cores || threads > std::ssize(cores);
  Seating seating;
  for (int thread = 0; thread < threads; ++thread) {
    auto& seats = thread < cpus ? seating.cpu_workers : seating.accelerators;
    if (is_crowded) {
      seats.push_back(mask);
    } else {
      seats.push_back(threads == std::ssize(cores) ? Items{cores[thread]} : cores);
    }
  }
  return seating;
}

int default_cpus(int cores, int accelerators) { return std::max(1, cores - accelerators); }

}  // namespace orrery::api
