#pragma once

#include <starpu_mpi.h>

// What entry.cpp, in a library of its own, calls for starpu_mpi_init_conf and starpu_mpi_init_comm.
extern "C" {
int orrery_starpu_mpi_start(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, starpu_conf* conf);
int orrery_starpu_mpi_join(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm);
}
