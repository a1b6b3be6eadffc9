// Where data lies: prefetches, evictions, and the questions about them.

#include <bit>
#include <chrono>
#include <thread>

#include "data/access.hpp"
#include "data/nodes.hpp"

namespace orrery::starpu {
namespace {

bool has_external_replica_on(const Handle& handle, unsigned node) {
  return handle.external_replica && handle.external_replica->node == node;
}

/// Returns the last node of the fetch.
Ticket submit_fetch(Handle& handle, unsigned node, Site site) {
  const std::scoped_lock lock{registry().mutex};
  if (has_external_replica_on(handle, node)) update_external_replica(handle, site);
  if (disk_of(node) != nullptr) return run_on_host("fetch", strictly(handle, Mode::fence), site);
  make_usable(handle, Rights::read, true, site);
  if (!handle.is_initialised) return {};
  if (node == STARPU_MAIN_RAM) return run_on_host("fetch", {handle.datum(), Mode::peek}, site);
  return api::visit(flow(), {handle.datum(), Mode::read}, core::DeviceId{node - 1}, binder(node));
}

core::Residency::Presence presence(Handle& handle, unsigned node) {
  check_node(node);
  const core::Residency residency = session().residency();
  const std::scoped_lock lock{registry().mutex};
  core::Residency::Presence found;
  if (const Disk* disk = disk_of(node)) {
    found.is_allocated = found.is_current = disk->takes_spills && residency.is_spilled(*handle.datum());
  } else {
    found = residency.presence(*handle.datum(), device_of(node));
    if (node == STARPU_MAIN_RAM) found.is_allocated = handle.is_allocated_on_host();
    if (handle.external_replica && handle.external_replica->newer == ExternalReplica::Newer::external_replica)
      found.is_current = false;
  }
  if (has_external_replica_on(handle, node)) {
    found.is_allocated = true;
    found.is_current |= handle.external_replica->newer != ExternalReplica::Newer::runtime;
  }
  found.is_current &= found.is_allocated && handle.is_initialised;
  return found;
}

/// With a home on disk, the host's copy goes there rather than to the spill file.
void unload(Handle& handle) {
  std::unique_lock lock{registry().mutex};
  update_external_replica(handle, {});
  if (handle.is_initialised) yield_to_external_replica(handle, {});
  const Ticket last = run_on_host("eviction", strictly(handle, Mode::discard));
  lock.unlock();
  wait_after(last, "starpu_data_evict_from_node");
}

bool evict(Handle& handle, unsigned node) {
  using enum core::Residency::Eviction;
  if (starpu_data_acquire_on_node_try(&handle, STARPU_ACQUIRE_NO_NODE, STARPU_R) != 0) return false;
  auto outcome = later;
  while ((outcome = session().residency().give_up_copy(*handle.datum(), device_of(node))) == later)
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  starpu_data_release_on_node(&handle, STARPU_ACQUIRE_NO_NODE);
  return outcome == done;
}

}  // namespace

bool writes_through(starpu_data_handle_t handle) {
  return handle->write_through.load(std::memory_order_relaxed) != 0;
}

void after_write(starpu_data_handle_t handle, Site site) {
  for (std::uint32_t nodes = handle->write_through.load(std::memory_order_relaxed); nodes != 0;
       nodes &= nodes - 1) {
    if (const unsigned node = std::countr_zero(nodes); node < node_count()) submit_fetch(*handle, node, site);
  }
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_data_fetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned asynchronous) {
  return guarded([&] {
    check_node(node);
    checked(handle);
    if (asynchronous == 0 && must_not_block()) return -EDEADLK;
    wait_for_room();
    const Ticket last = submit_fetch(*handle, node, {});
    if (asynchronous == 0) wait_after(last, "a fetch of data");
    return 0;
  });
}

int starpu_data_prefetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned asynchronous) {
  return starpu_data_fetch_on_node(handle, node, asynchronous);
}

int starpu_data_prefetch_on_node_prio(starpu_data_handle_t handle, unsigned node, unsigned asynchronous,
                                      int /*priority*/) {
  return starpu_data_fetch_on_node(handle, node, asynchronous);
}

int starpu_data_idle_prefetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned asynchronous) {
  return starpu_data_fetch_on_node(handle, node, asynchronous);
}

int starpu_data_idle_prefetch_on_node_prio(starpu_data_handle_t handle, unsigned node, unsigned asynchronous,
                                           int /*priority*/) {
  return starpu_data_fetch_on_node(handle, node, asynchronous);
}

int starpu_data_request_allocation(starpu_data_handle_t handle, unsigned node) {
  return guarded([&] {
    check_node(node);
    checked(handle);
    if (node == STARPU_MAIN_RAM) {
      session().residency().anchor(*handle->datum());
      session().residency().unanchor(*handle->datum());
      return 0;
    }
    const bool waits = !must_not_block() && is_free(*handle, true);
    if (handle->is_initialised || !device_of(node))
      return starpu_data_fetch_on_node(handle, node, waits ? 0 : 1);
    // As a hint, the write leaves the data unwritten.
    if (!waits || !handle->may_be_dropped) return 0;
    const Ticket last = orrery::api::visit(flow(), strictly(*handle, Mode::write),
                                           orrery::core::DeviceId{node - 1}, binder(node));
    wait_after(last, "starpu_data_request_allocation");
    return 0;
  });
}

void starpu_data_wont_use(starpu_data_handle_t handle) {
  guarded([&] {
    checked(handle);
    wait_for_room();
    const std::scoped_lock lock{registry().mutex};
    for_subtree(*handle, [&](Handle& member) {
      const auto has_writers = [](const Plan& plan) { return plan.rights == Rights::write; };
      const bool is_closed = member.part_of != nullptr && member.part_of->rights == Rights::none;
      if (!member.is_initialised || is_closed || std::ranges::any_of(member.plans, has_writers)) return;
      if (member.home_node > STARPU_MAIN_RAM) update_external_replica(member, {});
      orrery::api::set_aside(flow(), *member.datum(), {});
    });
  });
}

int starpu_data_can_evict(starpu_data_handle_t handle, unsigned node, starpu_is_prefetch /*purpose*/) {
  return guarded([&] {
    check_node(node);
    const std::scoped_lock lock{registry().mutex};
    const bool is_kept = std::cmp_equal(checked(handle).home_node, node) || disk_of(node) != nullptr ||
                         (std::uint64_t{handle->write_through} >> node & 1U) != 0;
    const bool must_stay_on_host = !handle->may_spill || !handle->plans.empty() || handle->part_of != nullptr;
    return !is_kept && !(node == STARPU_MAIN_RAM && must_stay_on_host) && is_free(*handle, true) ? 1 : 0;
  });
}

int starpu_data_evict_from_node(starpu_data_handle_t handle, unsigned node) {
  return guarded([&] {
    if (starpu_data_can_evict(handle, node, STARPU_FETCH) == 0 || must_not_block()) return -1;
    if (node != STARPU_MAIN_RAM || handle->home_node < 0) return evict(*handle, node) ? 0 : -1;
    unload(*handle);
    return 0;
  });
}

void starpu_data_set_wt_mask(starpu_data_handle_t handle, uint32_t nodes) {
  const std::scoped_lock lock{registry().mutex};
  for_subtree(checked(handle), [&](Handle& member) { member.write_through = nodes; });
}

void starpu_data_set_ooc_flag(starpu_data_handle_t handle, unsigned flag) {
  const std::scoped_lock lock{registry().mutex};
  if (std::exchange(checked(handle).may_spill, flag != 0) != (flag != 0))
    session().residency().keep_on_host(*handle->datum(), flag == 0);
}

unsigned starpu_data_get_ooc_flag(starpu_data_handle_t handle) {
  const std::scoped_lock lock{registry().mutex};
  return checked(handle).may_spill ? 1 : 0;
}

unsigned starpu_data_is_on_node(starpu_data_handle_t handle, unsigned node) {
  const auto found = guarded([&] { return presence(checked(handle), node); });
  return found.is_current || found.is_arriving ? 1 : 0;
}

unsigned starpu_data_test_if_allocated_on_node(starpu_data_handle_t handle, unsigned node) {
  // Interfaces ask this while they pack, on any thread.
  if (node == STARPU_MAIN_RAM) return checked(handle).is_allocated_on_host() ? 1 : 0;
  return node < node_count() && guarded([&] { return presence(checked(handle), node); }).is_allocated ? 1 : 0;
}

void starpu_data_query_status(starpu_data_handle_t handle, int node, int* is_allocated, int* is_valid,
                              int* is_requested) {
  starpu_data_query_status2(handle, node, is_allocated, is_valid, nullptr, is_requested);
}

void starpu_data_query_status2(starpu_data_handle_t handle, int node, int* is_allocated, int* is_valid,
                               int* is_loading, int* is_requested) {
  const auto found = guarded([&] { return presence(checked(handle), node); });
  for (const auto& [answer, value] : {std::pair{is_allocated, found.is_allocated},
                                      {is_valid, found.is_current},
                                      {is_loading, found.is_arriving},
                                      {is_requested, found.is_arriving}}) {
    if (answer != nullptr) *answer = value ? 1 : 0;
  }
}

// Hints that the engine has no use for: it evicts by the next use, as soon as room is short.

void starpu_data_advise_as_important(starpu_data_handle_t /*handle*/, unsigned /*is_important*/) {}

void starpu_memchunk_tidy(unsigned /*node*/) {}
