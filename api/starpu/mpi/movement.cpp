// Fetches and migrations of distributed data.

#include <array>

#include "data/handle.hpp"
#include "mpi/messages.hpp"
#include "mpi/reduction.hpp"

namespace orrery::starpu {
namespace {

/// A handle's way from its owner to another rank.
class Trip {
 public:
  Trip(const char* call, MPI_Comm comm, Registration& data, int rank)
      : call_{call}, within_{ranks_.communicators[comm]}, data_{data}, peer_{within_.peer(rank)} {
    wait_for_room();
    data.bind(ranks_, within_);
    end_reduction(ranks_, data, 0);
    const bool leaves_here = data.owner == ranks_.me;
    if (leaves_here == ends_here()) return;
    data.prepare_to_travel(ranks_, call);
    if (!data.is_at(peer_))
      prepare_move(ranks_, within_, data, leaves_here ? rank : data.given_rank, leaves_here);
  }

  bool ends_here() const { return peer_ == ranks_.me; }

  /// Returns the node that ends this rank's part.
  api::Ticket fetch() const {
    const api::Ticket transfer = ranks_.flow.distribute([this](mpi::Steps& steps) {
      ranks_.distributor.fetch(steps, ranks_.distributor.uncompared({call_}), datum_of(data_.handle), peer_);
      if (!is_caching()) data_.forget_copies();
    });
    return !ends_here() || data_.owner == ranks_.me ? transfer
                                                    : api::last_writer(ranks_.flow, datum_of(data_.handle));
  }

  void migrate() const {
    ranks_.flow.distribute([this](mpi::Steps& steps) {
      ranks_.distributor.migrate(steps, ranks_.distributor.uncompared({call_}), datum_of(data_.handle),
                                 peer_);
    });
    data_.given_rank = within_.rank_of(peer_);
  }

 private:
  World& ranks_ = world();
  const char* call_;
  const Communicator& within_;
  Registration& data_;
  mpi::Rank peer_;
};

/// Null if there is nothing to move.
Registration* movable(starpu_data_handle_t handle, const char* call) {
  if (handle == nullptr) return nullptr;
  Registration& data = owned(handle, call);
  return data.given_rank != STARPU_MPI_PER_NODE ? &data : nullptr;
}

api::Ticket fetch(const char* call, MPI_Comm comm, starpu_data_handle_t handle, int rank) {
  Registration* data = movable(handle, call);
  return data != nullptr ? Trip{call, comm, *data, rank}.fetch() : api::Ticket{};
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_get_data_on_node(MPI_Comm comm, starpu_data_handle_t handle, int rank) {
  guarded([&] {
    constexpr const char* call = "starpu_mpi_get_data_on_node";
    wait_for(call, std::array{fetch(call, comm, handle, rank)});
  });
  return 0;
}

int starpu_mpi_get_data_on_node_detached(MPI_Comm comm, starpu_data_handle_t handle, int rank,
                                         void (*callback)(void*), void* argument) {
  guarded([&] {
    constexpr const char* call = "starpu_mpi_get_data_on_node_detached";
    const std::array arrival{fetch(call, comm, handle, rank)};
    if (world().communicators[comm].rank == rank) call_after(call, arrival, {callback, argument});
  });
  return 0;
}

int starpu_mpi_get_data_on_all_nodes_detached(MPI_Comm comm, starpu_data_handle_t handle) {
  guarded([&] {
    constexpr const char* call = "starpu_mpi_get_data_on_all_nodes_detached";
    const Communicator& within = world().communicators[comm];
    const bool is_owner = starpu_mpi_data_get_rank(handle) == within.rank;
    for (int rank = 0; rank < within.size(); ++rank) {
      if (is_owner || rank == within.rank) fetch(call, comm, handle, rank);
    }
  });
  return 0;
}

void starpu_mpi_data_migrate(MPI_Comm comm, starpu_data_handle_t handle, int rank) {
  guarded([&] {
    constexpr const char* call = "starpu_mpi_data_migrate";
    if (Registration* data = movable(handle, call)) {
      Trip{call, comm, *data, rank}.migrate();
    } else if (handle != nullptr) {
      starpu_mpi_data_set_rank_comm(handle, rank, comm);
    }
  });
}
