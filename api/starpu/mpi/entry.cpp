// The library of one version of StarPU-MPI. It has the calls that start StarPU-MPI, which thus learns the
// version.
//
// Transfers advance on Orrery's threads, and programs call MPI meanwhile whatever thread level they have
// asked for. So this library also raises the level, in each way that MPI can be initialised.

#include <dlfcn.h>

#include <cstdlib>

#include "lifetime.hpp"

namespace {

/// For an `MPI_Init` that does not pass through this library, as Fortran's does not.
[[gnu::constructor]] void raise_default_thread_level() {
  // NOLINTBEGIN(concurrency-mt-unsafe): the program is being loaded.
  setenv("OMPI_MPI_THREAD_LEVEL", orrery_starpu_thread_level() == MPI_THREAD_MULTIPLE ? "3" : "2", 0);
  setenv("MPIR_CVAR_DEFAULT_THREAD_LEVEL", "MPI_THREAD_MULTIPLE", 0);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  // A profiler may stand between this library and MPI.
  const auto next = reinterpret_cast<decltype(&PMPI_Init_thread)>(dlsym(RTLD_NEXT, "MPI_Init_thread"));
  return orrery_starpu_init_mpi(next != nullptr ? next : PMPI_Init_thread, argc, argv, required, provided);
}

int MPI_Init(int* argc, char*** argv) {
  int provided = 0;
  return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int starpu_mpi_init_conf(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm, starpu_conf* conf) {
  return orrery_starpu_mpi_start(argc, argv, initialize_mpi, comm, conf, ORRERY_MINOR_VERSION);
}

int starpu_mpi_init_comm(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm) {
  return orrery_starpu_mpi_join(argc, argv, initialize_mpi, comm, ORRERY_MINOR_VERSION);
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

/// The communicator is an optional argument, and so null if it is left out.
extern "C" int fstarpu_mpi_init(int initialize_mpi, const MPI_Fint* comm) {
  return starpu_mpi_init_comm(nullptr, nullptr, initialize_mpi,
                              comm != nullptr ? MPI_Comm_f2c(*comm) : MPI_COMM_WORLD);
}
