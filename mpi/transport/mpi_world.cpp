#include <cstdlib>

#include <orrery/error.hpp>
#include <orrery/mpi.hpp>

#include "transport/mpi_transport.hpp"

namespace orrery::mpi {
namespace {

bool is_initialised() {
  if (is_finalised()) throw UsageError{"MPI has been finalised"};
  int initialised = 0;
  MPI_Initialized(&initialised);
  return initialised != 0;
}

/// A rank that fails with a runtime still open does not finalise: that would wait for the others, which may
/// be waiting for it. The launcher ends the job instead.
void finalise_at_exit(int status, void* /*unused*/) {
  if ((status == EXIT_SUCCESS || !MpiTransport::any_exists()) && !is_finalised()) MPI_Finalize();
}

}  // namespace

Cluster world() {
  if (!is_initialised()) {
    int granted = 0;
    if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &granted) != MPI_SUCCESS) {
      throw Error{"MPI cannot be initialised"};
    }
    on_exit(finalise_at_exit, nullptr);
  }
  return communicator(MPI_COMM_WORLD);
}

Cluster communicator(MPI_Comm ranks) {
  if (!is_initialised()) throw UsageError{"MPI has not been initialised"};
  int is_between_groups = 0;
  if (ranks != MPI_COMM_NULL) MPI_Comm_test_inter(ranks, &is_between_groups);
  if (ranks == MPI_COMM_NULL || is_between_groups != 0)
    throw UsageError{"Orrery needs an intra-communicator"};
  return Cluster{std::make_unique<MpiTransport>(ranks)};
}

}  // namespace orrery::mpi
