// StarPU programs ask for MPI_THREAD_SERIALIZED or less, and yet call MPI while their messages are pending.
// That is safe only under MPI_THREAD_MULTIPLE, so these stand in front of MPI's own functions and ask for it.

#include <dlfcn.h>
#include <starpu_mpi.h>

#include <algorithm>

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
