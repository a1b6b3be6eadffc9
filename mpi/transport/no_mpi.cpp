// For a build without MPI.

#include <orrery/cluster.hpp>
#include <orrery/error.hpp>

#include "transport/launcher.hpp"

namespace orrery::mpi {

Cluster world() {
  if (launcher_count({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) > 1) {
    throw Error{"this build has no MPI support, so it cannot run on several ranks"};
  }
  return {};
}

}  // namespace orrery::mpi
