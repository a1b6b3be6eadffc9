// The program's own access to a handle.

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "data/access.hpp"
#include "data/nodes.hpp"

namespace orrery::starpu {

using api::HostAcquire;

/// One acquisition. A write is followed in the graph by a read, which ends at once unless the program has
/// released only its right to write.
struct Grant {
  int node;
  bool writes;
  /// The accelerator whose replica it pins.
  std::optional<core::DeviceId> device;
  // Under the handle's `grants_mutex`, once granted.
  std::shared_ptr<HostAcquire> hold;
  std::shared_ptr<HostAcquire> reading;
  bool is_reading_on = false;
};

namespace {

struct Request {
  Handle& handle;
  std::shared_ptr<Grant> grant;
  Access access;
  /// False if the program's access needs nothing from the engine but its turn.
  bool is_on_host = false;
};

void add_external_replica_on_disk(Handle& handle, unsigned node) {
  const starpu_data_interface_ops& ops = handle.ops();
  if (ops.allocate_data_on_node == nullptr || ops.free_data_on_node == nullptr ||
      ops.allocate_data_on_node(handle.interface_on(node), node) < 0)
    fail(fmt::format("there is no room for acquired data on the disk of memory node {}", node));
  handle.external_replica = ExternalReplica{node, ExternalReplica::Newer::runtime, true};
  review_dropping(handle);
}

Request prepare(Handle& handle, int node, starpu_data_access_mode mode, bool sequential) {
  if ((mode & STARPU_RW) == 0 || (mode & (STARPU_SCRATCH | STARPU_REDUX)) != 0)
    fail("data can be acquired only with STARPU_R, STARPU_W or STARPU_RW");
  if (node != STARPU_ACQUIRE_NO_NODE && node != STARPU_ACQUIRE_NO_NODE_LOCK_ALL) check_node(node);
  const bool writes = (mode & STARPU_W) != 0;
  Request request{handle, std::make_shared<Grant>(node, writes), strictly(handle, Mode::none)};
  if (!sequential || !handle.is_sequential) request.access.order = detail::Ordering::none;

  const std::scoped_lock lock{registry().mutex};
  if (node >= 0 && !handle.external_replica && disk_of(node) != nullptr)
    add_external_replica_on_disk(handle, node);
  if (node < 0) {
    make_usable(handle, writes ? Rights::write : Rights::read, true, {});
  } else if (handle.external_replica && std::cmp_equal(node, handle.external_replica->node)) {
    if ((mode & STARPU_R) != 0) update_external_replica(handle, {});
    if (writes) yield_to_external_replica(handle, {});
    request.access.order = detail::Ordering::after_all;
  } else if (disk_of(node) != nullptr) {
    fail("data cannot be acquired on a disk while it has a buffer on another disk or an accelerator");
  } else {
    request.access =
        prepare_access(&handle, static_cast<starpu_data_access_mode>(mode & ~STARPU_COMMUTE), sequential, {});
    request.grant->device = device_of(node);
    request.is_on_host = node == STARPU_MAIN_RAM;
  }
  return request;
}

std::shared_ptr<HostAcquire> submit(const Request& request, HostAcquire::Callback on_granted = nullptr) {
  const std::shared_ptr<Grant>& grant = request.grant;
  api::Acquire acquire{request.access, {}, "starpu_data_acquire", std::move(on_granted)};
  if (!request.is_on_host) acquire.turn = grant->writes ? Mode::fence : Mode::watch;
  acquire.device = grant->device;
  acquire.on_device = binder(grant->node);
  if (grant->writes) {
    acquire.on_read_granted = [&handle = request.handle, grant](std::shared_ptr<HostAcquire> hold) {
      const std::scoped_lock lock{handle.grants_mutex};
      if (grant->is_reading_on) grant->reading = std::move(hold);
    };
  }
  return api::acquire(flow(), std::move(acquire));
}

void note_granted(Handle& handle, const std::shared_ptr<Grant>& grant, std::shared_ptr<HostAcquire> hold) {
  const std::scoped_lock lock{handle.grants_mutex};
  grant->hold = std::move(hold);
  handle.grants.push_back(grant);
}

int acquire(Handle& handle, int node, starpu_data_access_mode mode, bool only_if_free) {
  const bool may_block = !must_not_block();
  if (may_block && !only_if_free) wait_for_room();

  std::unique_lock lock{registry().mutex};
  if (only_if_free) {
    const Request turn = prepare(handle, STARPU_ACQUIRE_NO_NODE, mode, true);
    if (!is_free(handle, turn.grant->writes)) return -EAGAIN;
  }
  if (!may_block) return -EDEADLK;  // Even free data may have to be fetched.
  const Request request = prepare(handle, node, mode, true);
  std::shared_ptr<HostAcquire> hold = submit(request);
  lock.unlock();

  HostAcquire::await(hold, "starpu_data_acquire");
  note_granted(handle, request.grant, std::move(hold));
  return 0;
}

/// Returns false if the program holds no such access.
bool release(Handle& handle, std::optional<int> node, bool keeps_reading) {
  core::Datum& datum = *handle.datum();
  core::Residency residency = session().residency();
  // They end after the lock is given up, and the handle may be gone at once.
  std::shared_ptr<HostAcquire> reading;
  std::shared_ptr<HostAcquire> hold;

  const std::scoped_lock lock{handle.grants_mutex};
  const auto found =
      std::ranges::find_if(handle.grants, [&](const auto& one) { return !node || one->node == node; });
  if (found == handle.grants.end()) return false;
  Grant& grant = **found;
  const bool is_on_host = grant.node == STARPU_MAIN_RAM;
  if (keeps_reading) {
    if (!grant.writes || std::exchange(grant.is_reading_on, true)) return true;
    if (is_on_host) residency.keep_on_host(datum, true);
    hold = std::move(grant.hold);
    return true;
  }
  if (std::exchange(grant.is_reading_on, false) && is_on_host) residency.keep_on_host(datum, false);
  if (grant.device) session().memories().devices[*grant.device].unpin(datum);
  hold = std::move(grant.hold);
  reading = std::move(grant.reading);
  handle.grants.erase(found);
  return true;
}

}  // namespace

void release_all(Handle& handle) {
  while (release(handle, std::nullopt, false)) {
  }
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_data_acquire(starpu_data_handle_t handle, starpu_data_access_mode mode) {
  return starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode);
}

int starpu_data_acquire_on_node(starpu_data_handle_t handle, int node, starpu_data_access_mode mode) {
  return guarded([&] { return acquire(checked(handle), node, mode, false); });
}

int starpu_data_acquire_try(starpu_data_handle_t handle, starpu_data_access_mode mode) {
  return starpu_data_acquire_on_node_try(handle, STARPU_MAIN_RAM, mode);
}

int starpu_data_acquire_on_node_try(starpu_data_handle_t handle, int node, starpu_data_access_mode mode) {
  return guarded([&] { return acquire(checked(handle), node, mode, true); });
}

int starpu_data_acquire_cb(starpu_data_handle_t handle, starpu_data_access_mode mode, void (*callback)(void*),
                           void* argument) {
  return starpu_data_acquire_on_node_cb(handle, STARPU_MAIN_RAM, mode, callback, argument);
}

int starpu_data_acquire_on_node_cb(starpu_data_handle_t handle, int node, starpu_data_access_mode mode,
                                   void (*callback)(void*), void* argument) {
  return starpu_data_acquire_on_node_cb_sequential_consistency(handle, node, mode, callback, argument, 1);
}

int starpu_data_acquire_cb_sequential_consistency(starpu_data_handle_t handle, starpu_data_access_mode mode,
                                                  void (*callback)(void*), void* argument, int sequential) {
  return starpu_data_acquire_on_node_cb_sequential_consistency(handle, STARPU_MAIN_RAM, mode, callback,
                                                               argument, sequential);
}

int starpu_data_acquire_on_node_cb_sequential_consistency_quick(starpu_data_handle_t handle, int node,
                                                                starpu_data_access_mode mode,
                                                                void (*callback)(void*), void* argument,
                                                                int sequential, int /*quick*/) {
  return starpu_data_acquire_on_node_cb_sequential_consistency(handle, node, mode, callback, argument,
                                                               sequential);
}

int starpu_data_acquire_on_node_cb_sequential_consistency(starpu_data_handle_t handle, int node,
                                                          starpu_data_access_mode mode,
                                                          void (*callback)(void*), void* argument,
                                                          int sequential) {
  return guarded([&] {
    checked(handle);
    wait_for_room();
    const Request request = prepare(*handle, node, mode, sequential != 0);
    session().task_count().begin();
    submit(request, [=, grant = request.grant](std::shared_ptr<HostAcquire> hold) {
      if (hold->failure()) fail(orrery::TaskError{*hold->failure()}.what());
      note_granted(*handle, grant, std::move(hold));
      call_back(callback, argument);
    });
    return 0;
  });
}

void starpu_data_release(starpu_data_handle_t handle) {
  starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
}

void starpu_data_release_on_node(starpu_data_handle_t handle, int node) {
  starpu_data_release_to_on_node(handle, STARPU_NONE, node);
}

void starpu_data_release_to(starpu_data_handle_t handle, starpu_data_access_mode kept) {
  starpu_data_release_to_on_node(handle, kept, STARPU_MAIN_RAM);
}

void starpu_data_release_to_on_node(starpu_data_handle_t handle, starpu_data_access_mode kept, int node) {
  if ((kept & STARPU_W) != 0) return;
  guarded([&] {
    if (!release(checked(handle), node, (kept & STARPU_R) != 0))
      fail(fmt::format("a handle is released on memory node {}, where it is not acquired", node));
  });
}
