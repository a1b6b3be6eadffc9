// For Fortran, where a communicator is an integer.

#include <algorithm>
#include <vector>

#include "fortran/glue.hpp"
#include "mpi/insert.hpp"

using namespace orrery::starpu;

namespace {

/// A pointer from Fortran, which becomes whatever the C function takes.
struct Untyped {
  template <class T>
  operator T() const {
    return reinterpret_cast<T>(value);
  }
  void* value;
};

std::vector<MPI_Comm> from_fortran(const MPI_Fint* comms, int count) {
  std::vector<MPI_Comm> converted(count);
  std::transform(comms, comms + count, converted.begin(), [](MPI_Fint comm) { return MPI_Comm_f2c(comm); });
  return converted;
}

/// The list begins with the address of the communicator, and the codelet.
template <class Call>
auto with_list(Call call, void** list) {
  return guarded([&] {
    return call(MPI_Comm_f2c(*static_cast<MPI_Fint*>(list[0])), static_cast<starpu_codelet*>(list[1]),
                ArgumentList{list + 2});
  });
}

}  // namespace

extern "C" {

// The calls that only convert their communicator; see fortran/generate.cmake.
#include "fstarpu_mpi_mod.inc"

void fstarpu_mpi_task_insert(void** list) {
  // A subroutine has no way to return the error.
  if (with_list(insert_distributed, list) != 0) fail("fstarpu_mpi_task_insert: no worker can run the task");
}

starpu_task* fstarpu_mpi_task_build(void** list) { return with_list(build_distributed, list); }
void fstarpu_mpi_task_post_build(void** list) { with_list(end_distributed, list); }

starpu_mpi_req* fstarpu_mpi_req_alloc() { return allocate_zeroed<starpu_mpi_req>(); }
MPI_Status* fstarpu_mpi_status_alloc() { return allocate_zeroed<MPI_Status>(); }
MPI_Fint fstarpu_mpi_world_comm() { return MPI_Comm_c2f(MPI_COMM_WORLD); }
void fstarpu_mpi_data_register(starpu_data_handle_t handle, starpu_mpi_tag_t tag, int rank) {
  starpu_mpi_data_register(handle, tag, rank);
}
void fstarpu_mpi_data_set_rank(starpu_data_handle_t handle, int rank) {
  starpu_mpi_data_set_rank(handle, rank);
}

}  // extern "C"
