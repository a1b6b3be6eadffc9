// For Fortran, where a communicator is an integer.

#include <algorithm>
#include <vector>

#include "fortran/glue.hpp"
#include "mpi/insert.hpp"

using namespace orrery::starpu;

namespace {

using Tag = starpu_mpi_tag_t;
using Function = void (*)(void*);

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

void fstarpu_mpi_task_insert(void** list) {
  // A subroutine has no way to return the error.
  if (with_list(insert_distributed, list) != 0) fail("fstarpu_mpi_task_insert: no worker can run the task");
}

starpu_task* fstarpu_mpi_task_build(void** list) { return with_list(build_distributed, list); }
void fstarpu_mpi_task_post_build(void** list) { with_list(end_distributed, list); }

starpu_mpi_req* fstarpu_mpi_req_alloc() { return allocate_zeroed<starpu_mpi_req>(); }
MPI_Status* fstarpu_mpi_status_alloc() { return allocate_zeroed<MPI_Status>(); }
MPI_Fint fstarpu_mpi_world_comm() { return MPI_Comm_c2f(MPI_COMM_WORLD); }
void fstarpu_mpi_data_register(starpu_data_handle_t handle, Tag tag, int rank) {
  starpu_mpi_data_register(handle, tag, rank);
}
void fstarpu_mpi_data_set_rank(starpu_data_handle_t handle, int rank) {
  starpu_mpi_data_set_rank(handle, rank);
}

int fstarpu_mpi_isend(starpu_data_handle_t handle, starpu_mpi_req* request, int to, Tag tag, MPI_Fint comm) {
  return starpu_mpi_isend(handle, request, to, tag, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_isend_prio(starpu_data_handle_t handle, starpu_mpi_req* request, int to, Tag tag,
                           int priority, MPI_Fint comm) {
  return starpu_mpi_isend_prio(handle, request, to, tag, priority, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_irecv(starpu_data_handle_t handle, starpu_mpi_req* request, int from, Tag tag,
                      MPI_Fint comm) {
  return starpu_mpi_irecv(handle, request, from, tag, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_send(starpu_data_handle_t handle, int to, Tag tag, MPI_Fint comm) {
  return starpu_mpi_send(handle, to, tag, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_send_prio(starpu_data_handle_t handle, int to, Tag tag, int priority, MPI_Fint comm) {
  return starpu_mpi_send_prio(handle, to, tag, priority, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_recv(starpu_data_handle_t handle, int from, Tag tag, MPI_Fint comm, MPI_Status* status) {
  return starpu_mpi_recv(handle, from, tag, MPI_Comm_f2c(comm), status);
}
int fstarpu_mpi_isend_detached(starpu_data_handle_t handle, int to, Tag tag, MPI_Fint comm, Function callback,
                               void* argument) {
  return starpu_mpi_isend_detached(handle, to, tag, MPI_Comm_f2c(comm), callback, argument);
}
int fstarpu_mpi_isend_detached_prio(starpu_data_handle_t handle, int to, Tag tag, int priority, MPI_Fint comm,
                                    Function callback, void* argument) {
  return starpu_mpi_isend_detached_prio(handle, to, tag, priority, MPI_Comm_f2c(comm), callback, argument);
}
int fstarpu_mpi_recv_detached(starpu_data_handle_t handle, int from, Tag tag, MPI_Fint comm,
                              Function callback, void* argument) {
  return starpu_mpi_irecv_detached(handle, from, tag, MPI_Comm_f2c(comm), callback, argument);
}
int fstarpu_mpi_issend(starpu_data_handle_t handle, starpu_mpi_req* request, int to, Tag tag, MPI_Fint comm) {
  return starpu_mpi_issend(handle, request, to, tag, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_issend_prio(starpu_data_handle_t handle, starpu_mpi_req* request, int to, Tag tag,
                            int priority, MPI_Fint comm) {
  return starpu_mpi_issend_prio(handle, request, to, tag, priority, MPI_Comm_f2c(comm));
}
int fstarpu_mpi_issend_detached(starpu_data_handle_t handle, int to, Tag tag, MPI_Fint comm,
                                Function callback, void* argument) {
  return starpu_mpi_issend_detached(handle, to, tag, MPI_Comm_f2c(comm), callback, argument);
}
int fstarpu_mpi_issend_detached_prio(starpu_data_handle_t handle, int to, Tag tag, int priority,
                                     MPI_Fint comm, Function callback, void* argument) {
  return starpu_mpi_issend_detached_prio(handle, to, tag, priority, MPI_Comm_f2c(comm), callback, argument);
}
int fstarpu_mpi_barrier(MPI_Fint comm) { return starpu_mpi_barrier(MPI_Comm_f2c(comm)); }
int fstarpu_mpi_recv_detached_sequential_consistency(starpu_data_handle_t handle, int from, Tag tag,
                                                     MPI_Fint comm, Function callback, void* argument,
                                                     int sequential) {
  return starpu_mpi_irecv_detached_sequential_consistency(handle, from, tag, MPI_Comm_f2c(comm), callback,
                                                          argument, sequential);
}
void fstarpu_mpi_get_data_on_node(MPI_Fint comm, starpu_data_handle_t handle, int rank) {
  starpu_mpi_get_data_on_node(MPI_Comm_f2c(comm), handle, rank);
}
void fstarpu_mpi_get_data_on_node_detached(MPI_Fint comm, starpu_data_handle_t handle, int rank,
                                           Function callback, void* argument) {
  starpu_mpi_get_data_on_node_detached(MPI_Comm_f2c(comm), handle, rank, callback, argument);
}
void fstarpu_mpi_redux_data(MPI_Fint comm, starpu_data_handle_t handle) {
  starpu_mpi_redux_data(MPI_Comm_f2c(comm), handle);
}
void fstarpu_mpi_redux_data_prio(MPI_Fint comm, starpu_data_handle_t handle, int priority) {
  starpu_mpi_redux_data_prio(MPI_Comm_f2c(comm), handle, priority);
}
void fstarpu_mpi_redux_data_tree(MPI_Fint comm, starpu_data_handle_t handle, int arity) {
  starpu_mpi_redux_data_tree(MPI_Comm_f2c(comm), handle, arity);
}
void fstarpu_mpi_redux_data_prio_tree(MPI_Fint comm, starpu_data_handle_t handle, int priority, int arity) {
  starpu_mpi_redux_data_prio_tree(MPI_Comm_f2c(comm), handle, priority, arity);
}
int fstarpu_mpi_scatter_detached(starpu_data_handle_t* handles, int count, int root, MPI_Fint comm,
                                 Function on_sent, void* sent_argument, Function on_received,
                                 void* received_argument) {
  return starpu_mpi_scatter_detached(handles, count, root, MPI_Comm_f2c(comm), on_sent, sent_argument,
                                     on_received, received_argument);
}
int fstarpu_mpi_gather_detached(starpu_data_handle_t* handles, int count, int root, MPI_Fint comm,
                                Function on_sent, void* sent_argument, Function on_received,
                                void* received_argument) {
  return starpu_mpi_gather_detached(handles, count, root, MPI_Comm_f2c(comm), on_sent, sent_argument,
                                    on_received, received_argument);
}
int fstarpu_mpi_isend_detached_unlock_tag(starpu_data_handle_t handle, int to, Tag tag, MPI_Fint comm,
                                          starpu_tag_t unlocked) {
  return starpu_mpi_isend_detached_unlock_tag(handle, to, tag, MPI_Comm_f2c(comm), unlocked);
}
int fstarpu_mpi_isend_detached_unlock_tag_prio(starpu_data_handle_t handle, int to, Tag tag, int priority,
                                               MPI_Fint comm, starpu_tag_t unlocked) {
  return starpu_mpi_isend_detached_unlock_tag_prio(handle, to, tag, priority, MPI_Comm_f2c(comm), unlocked);
}
int fstarpu_mpi_recv_detached_unlock_tag(starpu_data_handle_t handle, int from, Tag tag, MPI_Fint comm,
                                         starpu_tag_t unlocked) {
  return starpu_mpi_irecv_detached_unlock_tag(handle, from, tag, MPI_Comm_f2c(comm), unlocked);
}
int fstarpu_mpi_isend_array_detached_unlock_tag(int count, starpu_data_handle_t* handles, int* to, Tag* tags,
                                                const MPI_Fint* comms, starpu_tag_t unlocked) {
  return starpu_mpi_isend_array_detached_unlock_tag(count, handles, to, tags,
                                                    from_fortran(comms, count).data(), unlocked);
}
int fstarpu_mpi_isend_array_detached_unlock_tag_prio(int count, starpu_data_handle_t* handles, int* to,
                                                     Tag* tags, int* priority, const MPI_Fint* comms,
                                                     starpu_tag_t unlocked) {
  return starpu_mpi_isend_array_detached_unlock_tag_prio(count, handles, to, tags, priority,
                                                         from_fortran(comms, count).data(), unlocked);
}
int fstarpu_mpi_recv_array_detached_unlock_tag(int count, starpu_data_handle_t* handles, int* from, Tag* tags,
                                               const MPI_Fint* comms, starpu_tag_t unlocked) {
  return starpu_mpi_irecv_array_detached_unlock_tag(count, handles, from, tags,
                                                    from_fortran(comms, count).data(), unlocked);
}
void fstarpu_mpi_cache_flush(MPI_Fint comm, starpu_data_handle_t handle) {
  starpu_mpi_cache_flush(MPI_Comm_f2c(comm), handle);
}
void fstarpu_mpi_cache_flush_all_data(MPI_Fint comm) { starpu_mpi_cache_flush_all_data(MPI_Comm_f2c(comm)); }
int fstarpu_mpi_comm_size(MPI_Fint comm, int* size) { return starpu_mpi_comm_size(MPI_Comm_f2c(comm), size); }
int fstarpu_mpi_comm_rank(MPI_Fint comm, int* rank) { return starpu_mpi_comm_rank(MPI_Comm_f2c(comm), rank); }
void fstarpu_mpi_data_register_comm(starpu_data_handle_t handle, Tag tag, int rank, MPI_Fint comm) {
  starpu_mpi_data_register_comm(handle, tag, rank, MPI_Comm_f2c(comm));
}
void fstarpu_mpi_data_set_rank_comm(starpu_data_handle_t handle, int rank, MPI_Fint comm) {
  starpu_mpi_data_set_rank_comm(handle, rank, MPI_Comm_f2c(comm));
}
void fstarpu_mpi_data_migrate(MPI_Fint comm, starpu_data_handle_t handle, int rank) {
  starpu_mpi_data_migrate(MPI_Comm_f2c(comm), handle, rank);
}
int fstarpu_mpi_wait_for_all(MPI_Fint comm) { return starpu_mpi_wait_for_all(MPI_Comm_f2c(comm)); }

}  // extern "C"
