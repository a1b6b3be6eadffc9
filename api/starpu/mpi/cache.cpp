// The program's view of the copies that ranks keep.

#include <atomic>

#include "mpi/world.hpp"

namespace orrery::starpu {
namespace {

/// Programs ask for it after the shutdown too.
constinit std::atomic<bool> caching{true};

/// Null if the cache has nothing to say about the handle.
Registration* cached(starpu_data_handle_t handle) {
  Registration* registration = registration_if_any(handle);
  if (!caching || registration == nullptr || registration->given_rank < 0) return nullptr;
  World& ranks = world();
  registration->bind(ranks, ranks.communicators[registration->comm]);
  return registration;
}

mpi::Rank peer_for(const Registration& registration, int rank) {
  return world().communicators[registration.comm].peer(rank);
}

void flush_all(World& ranks) {
  ranks.flow.distribute([&](mpi::Steps& steps) {
    for (Registration* registration : std::exchange(ranks.handles->travelled, {})) {
      registration->flush(steps);
      registration->has_travelled = false;
    }
  });
}

}  // namespace

bool is_caching() { return caching.load(std::memory_order_relaxed); }
void start_cache() { caching = starpu_get_env_number("STARPU_MPI_CACHE") != 0; }

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_cache_is_enabled() { return is_caching() ? 1 : 0; }

int starpu_mpi_cache_set(int is_enabled) {
  if (World* ranks = world_if_any(); ranks != nullptr && is_enabled == 0) guarded([&] { flush_all(*ranks); });
  caching = is_enabled != 0;
  return 0;
}

void starpu_mpi_cache_flush(MPI_Comm /*comm*/, starpu_data_handle_t handle) {
  guarded([&] {
    Registration* registration = registration_if_any(handle);
    if (registration == nullptr || !registration->has_travelled) return;
    flow().distribute([&](auto& steps) { registration->flush(steps); });
  });
}

void starpu_mpi_cache_flush_all_data(MPI_Comm /*comm*/) {
  guarded([] { flush_all(world()); });
}

int starpu_mpi_cached_receive(starpu_data_handle_t handle) {
  const Registration* registration = registration_if_any(handle);
  return registration != nullptr && registration->has_copy ? 1 : 0;
}

int starpu_mpi_cached_receive_set(starpu_data_handle_t handle) {
  return guarded([&] {
    Registration* registration = cached(handle);
    if (registration == nullptr || registration->rank == registration->owner) return 0;
    registration->prepare_to_travel(world(), "starpu_mpi_cached_receive_set");
    registration->keeps_copy = true;
    if (std::exchange(registration->has_copy, true)) return 1;
    flow().distribute([&](auto& /*steps*/) { registration->bounds->budget.admit(registration->bytes); });
    return 0;
  });
}

void starpu_mpi_cached_receive_clear(starpu_data_handle_t handle) {
  if (starpu_mpi_cached_receive(handle) != 0) starpu_mpi_cache_flush(MPI_COMM_WORLD, handle);
}

int starpu_mpi_cached_send(starpu_data_handle_t handle, int to) {
  return guarded([&] {
    const Registration* registration = cached(handle);
    if (registration == nullptr) return 0;
    const auto peer = registration->peers.find(peer_for(*registration, to));
    return peer != registration->peers.end() && peer->second.holds ? 1 : 0;
  });
}

int starpu_mpi_cached_send_set(starpu_data_handle_t handle, int to) {
  return guarded([&] {
    Registration* registration = cached(handle);
    if (registration == nullptr) return 0;
    registration->prepare_to_travel(world(), "starpu_mpi_cached_send_set");
    Registration::Peer& peer = registration->peers[peer_for(*registration, to)];
    peer.keeps = true;
    return std::exchange(peer.holds, true) ? 1 : 0;
  });
}

void starpu_mpi_cached_send_clear(starpu_data_handle_t handle) {
  if (Registration* registration = registration_if_any(handle)) registration->peers.clear();
}
