#include <orrery/error.hpp>
#include <orrery/mpi.hpp>

#include "transport/mpi_lifetime.hpp"
#include "transport/mpi_transport.hpp"

namespace orrery::mpi {

Cluster world() {
  if (!is_initialised()) initialise(nullptr, nullptr);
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
