#pragma once

#include <memory>

#include "mpi/communicators.hpp"
#include "mpi/registration.hpp"
#include "mpi/traffic.hpp"
#include "progress/point_to_point.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {

/// All that lives from `starpu_mpi_init` to `starpu_mpi_shutdown`.
struct World {
  World(api::Session& session, MPI_Comm job, int version);

  api::TaskFlow& flow;
  mpi::ProgressEngine& progress_engine;
  mpi::Distributor& distributor;
  /// This rank, as a peer.
  mpi::Rank me;
  /// Of the StarPU that the program has linked: 3 or 4.
  int minor_version;
  mpi::PointToPoint post;
  Communicators communicators;
  Traffic traffic;
  std::shared_ptr<Register> handles = std::make_shared<Register>();
};

/// Ends the job unless StarPU-MPI is initialised.
World& world();
/// Null unless it is.
World* world_if_any();

/// For this rank's tasks and transfers.
void wait_for_local_work(World& ranks, std::string_view call, mpi::ProgressEngine::Transfers which);

/// Whether ranks keep the copies that they receive.
bool is_caching();
/// Applies `STARPU_MPI_CACHE`.
void start_cache();

}  // namespace orrery::starpu
