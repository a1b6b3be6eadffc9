#pragma once

#include <starpu_mpi.h>

namespace orrery::starpu {

/// Call it before each inserted task. While the load balancer is on, it may wait and move data.
void balance_if_due(MPI_Comm comm);
/// If it is on, it returns the data to the first owners, and waits for that.
void stop_balancer();

}  // namespace orrery::starpu
