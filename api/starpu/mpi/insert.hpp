#pragma once

#include <starpu_mpi.h>

#include "runtime/argument_list.hpp"

// As `starpu_mpi_task_insert`, `_build` and `_post_build`.
namespace orrery::starpu {

int insert_distributed(MPI_Comm comm, starpu_codelet* codelet, ArgumentList&& list);
starpu_task* build_distributed(MPI_Comm comm, starpu_codelet* codelet, ArgumentList&& list);
void end_distributed(MPI_Comm comm, starpu_codelet* codelet, ArgumentList&& list);

}  // namespace orrery::starpu
