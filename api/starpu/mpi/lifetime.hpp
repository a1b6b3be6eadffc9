#pragma once

#include <starpu_mpi.h>

// What entry.cpp calls from the library of each version of StarPU-MPI.
extern "C" {
/// The lowest level at which the program may call MPI while transfers advance in the background.
int orrery_starpu_thread_level();
/// Calls that `MPI_Init_thread` with a level at which the program may call MPI while transfers are pending.
int orrery_starpu_init_mpi(decltype(&MPI_Init_thread) initialise, int* argc, char*** argv, int required,
                           int* provided);
int orrery_starpu_mpi_start(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, starpu_conf* conf,
                            int minor_version);
int orrery_starpu_mpi_join(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, int minor_version);
}
