// StarPU programs ask for MPI_THREAD_SERIALIZED or less, and yet call MPI while their messages are pending.
// That is safe only under MPI_THREAD_MULTIPLE, so these stand in front of MPI's own functions and ask for it.
// The calls that start StarPU-MPI are here too, so that no linker drops this library as unused.

#include <dlfcn.h>

#include <algorithm>

#include "lifetime.hpp"

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  // A profiler may stand between this library and MPI.
  const auto next = reinterpret_cast<decltype(&PMPI_Init_thread)>(dlsym(RTLD_NEXT, "MPI_Init_thread"));
  const int result = (next != nullptr ? next : PMPI_Init_thread)(argc, argv, MPI_THREAD_MULTIPLE, provided);
  if (result == MPI_SUCCESS) *provided = std::min(*provided, required);
  return result;
}

int MPI_Init(int* argc, char*** argv) {
  int provided = 0;
  return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int starpu_mpi_init_conf(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, starpu_conf* conf) {
  return orrery_starpu_mpi_start(argc, argv, initialize_mpi, comm, conf);
}

int starpu_mpi_init_comm(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm) {
  return orrery_starpu_mpi_join(argc, argv, initialize_mpi, comm);
}

int starpu_mpi_init(int* argc, char*** argv, int initialize_mpi) {
  return starpu_mpi_init_comm(argc, argv, initialize_mpi, MPI_COMM_WORLD);
}

int starpu_mpi_initialize() { return starpu_mpi_init(nullptr, nullptr, 0); }

int starpu_mpi_initialize_extended(int* rank, int* size) {
  const int result = starpu_mpi_init(nullptr, nullptr, 1);
  *rank = starpu_mpi_world_rank();
  *size = starpu_mpi_world_size();
  return result;
}
