// What the program has allocated itself on each memory node. The engine's own data gives way to that, since
// it can be spilled or evicted.

#include <starpu.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>

#include "data/nodes.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

/// Allocations may precede `starpu_init` and outlast `starpu_shutdown`.
struct Accounts {
  std::mutex mutex;
  std::array<std::size_t, STARPU_MAXNODES> counted{};
};
constinit Accounts accounts;

std::optional<std::size_t> limit_of(unsigned node) {
  Instance* const orrery = running();
  if (orrery == nullptr) return std::nullopt;
  check_node(node);
  if (const Disk* disk = disk_of(node))
    return disk->capacity >= 0 ? std::optional{static_cast<std::size_t>(disk->capacity)} : std::nullopt;
  const Machine& machine = orrery->session->machine();
  const std::size_t limit =
      node == STARPU_MAIN_RAM
          ? machine.memory_limit
          : machine.workers[machine.workers.size() - accelerator_count() + node - 1].memory;
  return limit != 0 ? std::optional{limit} : std::nullopt;
}

/// Under the lock.
void set_counted(unsigned node, std::size_t bytes) {
  accounts.counted.at(node) = bytes;
  if (Instance* const orrery = running(); orrery != nullptr && node == STARPU_MAIN_RAM)
    orrery->session->residency().set_outside_bytes(bytes);
}

/// Counts `taken` bytes if there is room for `needed`.
bool take_if_room(unsigned node, std::optional<std::size_t> limit, std::size_t needed, std::size_t taken) {
  const std::scoped_lock lock{accounts.mutex};
  if (limit && (needed > *limit || accounts.counted.at(node) > *limit - needed)) return false;
  set_counted(node, accounts.counted.at(node) + taken);
  return true;
}

/// Returns false if the wait could never end.
bool wait_for_memory(unsigned node, std::size_t needed, std::size_t taken) {
  const auto limit = limit_of(node);
  if (limit && needed > *limit) return false;
  bool has_room = false;
  const auto done = [&] { return has_room = has_room || take_if_room(node, limit, needed, taken); };
  if (!done()) session().waits().until(done, {"a wait for memory"});
  return true;
}

/// Over the nodes that have a limit.
template <class Amount>
starpu_ssize_t sum_over_nodes(Amount amount) {
  starpu_ssize_t sum = 0;
  for (unsigned node = 0; node < node_count(); ++node)
    sum += std::max<starpu_ssize_t>(static_cast<starpu_ssize_t>(amount(node)), 0);
  return sum;
}

}  // namespace

void reset_accounts() {
  const std::scoped_lock lock{accounts.mutex};
  accounts.counted = {};
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

starpu_ssize_t starpu_memory_get_total(unsigned node) {
  const auto limit = guarded([&] { return limit_of(node); });
  return limit ? static_cast<starpu_ssize_t>(*limit) : -1;
}

size_t starpu_memory_get_used(unsigned node) {
  return guarded([&] {
    check_node(node);
    const std::size_t engines =
        disk_of(node) != nullptr ? 0 : session().memories().bytes_in_use(device_of(node));
    const std::scoped_lock lock{accounts.mutex};
    return accounts.counted.at(node) + engines;
  });
}

starpu_ssize_t starpu_memory_get_available(unsigned node) {
  const starpu_ssize_t total = starpu_memory_get_total(node);
  if (total < 0) return -1;
  return std::max<starpu_ssize_t>(total - static_cast<starpu_ssize_t>(starpu_memory_get_used(node)), 0);
}

starpu_ssize_t starpu_memory_get_total_all_nodes() { return sum_over_nodes(starpu_memory_get_total); }

starpu_ssize_t starpu_memory_get_available_all_nodes() { return sum_over_nodes(starpu_memory_get_available); }

size_t starpu_memory_get_used_all_nodes() {
  return static_cast<size_t>(sum_over_nodes(starpu_memory_get_used));
}

int starpu_memory_allocate(unsigned node, size_t bytes, int flags) {
  return guarded([&] {
    if ((flags & STARPU_MEMORY_WAIT) != 0) return wait_for_memory(node, bytes, bytes) ? 0 : -ENOMEM;
    const auto limit = (flags & STARPU_MEMORY_OVERFLOW) != 0 ? std::nullopt : limit_of(node);
    return take_if_room(node, limit, bytes, bytes) ? 0 : -ENOMEM;
  });
}

void starpu_memory_deallocate(unsigned node, size_t bytes) {
  guarded([&] {
    {
      const std::scoped_lock lock{accounts.mutex};
      set_counted(node, accounts.counted.at(node) - std::min(bytes, accounts.counted.at(node)));
    }
    if (Instance* const orrery = running()) orrery->session->progress_context().notify();
  });
}

void starpu_memory_wait_available(unsigned node, size_t bytes) {
  guarded([&] {
    if (!wait_for_memory(node, bytes, 0))
      fail("starpu_memory_wait_available: the memory node is smaller than that");
  });
}
