/* StarPU-MPI: messages between handles, and tasks on data that is spread over ranks. */
#ifndef ORRERY_STARPU_MPI_H
#define ORRERY_STARPU_MPI_H

#include <starpu.h>

#ifdef STARPU_USE_MPI

#include <mpi.h>
#include <stdarg.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int64_t starpu_mpi_tag_t;
typedef void* starpu_mpi_req;

/* Start and end. Every communicator used later must lie within the one given here. */

int starpu_mpi_init_conf(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm,
                         struct starpu_conf* conf);
int starpu_mpi_init_comm(int* argc, char*** argv, int initialize_mpi, MPI_Comm comm);
int starpu_mpi_init(int* argc, char*** argv, int initialize_mpi);
int starpu_mpi_initialize(void);
int starpu_mpi_initialize_extended(int* rank, int* size);
int starpu_mpi_shutdown(void);
int starpu_mpi_shutdown_comm(MPI_Comm comm);
int starpu_mpi_get_thread_cpuid(void);

/* Communicators and tags. */

#define STARPU_MPI_TAG_UB MPI_TAG_UB

int starpu_mpi_comm_register(MPI_Comm comm);
int starpu_mpi_comm_rank(MPI_Comm comm, int* rank);
int starpu_mpi_comm_size(MPI_Comm comm, int* size);
int starpu_mpi_world_rank(void);
int starpu_mpi_world_size(void);
int starpu_mpi_comm_get_attr(MPI_Comm comm, int key, void* value, int* is_set);
int64_t starpu_mpi_tags_allocate(int64_t count);
void starpu_mpi_tags_free(int64_t first);
/* The MPI tag of the one message that Orrery sends from one rank to another on a communicator of the
 * program's. It sends none on MPI_COMM_WORLD, or on the communicator given at the start. */
int starpu_mpi_get_communication_tag(void);
void starpu_mpi_set_communication_tag(int tag);

/* Messages. Both handles must have the same size. */

int starpu_mpi_send(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, MPI_Comm comm);
int starpu_mpi_send_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, int priority,
                         MPI_Comm comm);
int starpu_mpi_recv(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, MPI_Comm comm,
                    MPI_Status* status);
int starpu_mpi_recv_prio(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, int priority,
                         MPI_Comm comm, MPI_Status* status);

int starpu_mpi_isend(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                     MPI_Comm comm);
int starpu_mpi_isend_prio(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                          int priority, MPI_Comm comm);
int starpu_mpi_issend(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                      MPI_Comm comm);
int starpu_mpi_issend_prio(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                           int priority, MPI_Comm comm);
int starpu_mpi_irecv(starpu_data_handle_t handle, starpu_mpi_req* request, int from, starpu_mpi_tag_t tag,
                     MPI_Comm comm);
int starpu_mpi_wait(starpu_mpi_req* request, MPI_Status* status);
int starpu_mpi_test(starpu_mpi_req* request, int* has_ended, MPI_Status* status);

int starpu_mpi_isend_detached(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, MPI_Comm comm,
                              void (*callback)(void*), void* argument);
int starpu_mpi_isend_detached_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, int priority,
                                   MPI_Comm comm, void (*callback)(void*), void* argument);
int starpu_mpi_issend_detached(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, MPI_Comm comm,
                               void (*callback)(void*), void* argument);
int starpu_mpi_issend_detached_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, int priority,
                                    MPI_Comm comm, void (*callback)(void*), void* argument);
int starpu_mpi_irecv_detached(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, MPI_Comm comm,
                              void (*callback)(void*), void* argument);
int starpu_mpi_irecv_detached_prio(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, int priority,
                                   MPI_Comm comm, void (*callback)(void*), void* argument);
int starpu_mpi_irecv_detached_sequential_consistency(starpu_data_handle_t handle, int from,
                                                     starpu_mpi_tag_t tag, MPI_Comm comm,
                                                     void (*callback)(void*), void* argument, int sequential);

int starpu_mpi_isend_detached_unlock_tag(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag,
                                         MPI_Comm comm, starpu_tag_t unlocked);
int starpu_mpi_isend_detached_unlock_tag_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag,
                                              int priority, MPI_Comm comm, starpu_tag_t unlocked);
int starpu_mpi_irecv_detached_unlock_tag(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag,
                                         MPI_Comm comm, starpu_tag_t unlocked);
int starpu_mpi_isend_array_detached_unlock_tag(unsigned count, starpu_data_handle_t* handles, int* to,
                                               starpu_mpi_tag_t* tags, MPI_Comm* comms,
                                               starpu_tag_t unlocked);
int starpu_mpi_isend_array_detached_unlock_tag_prio(unsigned count, starpu_data_handle_t* handles, int* to,
                                                    starpu_mpi_tag_t* tags, int* priorities, MPI_Comm* comms,
                                                    starpu_tag_t unlocked);
int starpu_mpi_irecv_array_detached_unlock_tag(unsigned count, starpu_data_handle_t* handles, int* from,
                                               starpu_mpi_tag_t* tags, MPI_Comm* comms,
                                               starpu_tag_t unlocked);

/* It waits for the other ranks. In version 1.3 it first waits for this rank's tasks and transfers. */
int starpu_mpi_barrier(MPI_Comm comm);
/* It waits for this rank's tasks and transfers on every communicator, but not for the other ranks. */
int starpu_mpi_wait_for_all(MPI_Comm comm);

/* MPI datatypes for the program's own interfaces. They are only ever asked for main memory. */

typedef int (*starpu_mpi_datatype_allocate_func_t)(starpu_data_handle_t, MPI_Datatype*);
typedef int (*starpu_mpi_datatype_node_allocate_func_t)(starpu_data_handle_t, unsigned, MPI_Datatype*);
typedef void (*starpu_mpi_datatype_free_func_t)(MPI_Datatype*);

int starpu_mpi_datatype_register(starpu_data_handle_t handle, starpu_mpi_datatype_allocate_func_t make,
                                 starpu_mpi_datatype_free_func_t release);
int starpu_mpi_datatype_node_register(starpu_data_handle_t handle,
                                      starpu_mpi_datatype_node_allocate_func_t make,
                                      starpu_mpi_datatype_free_func_t release);
int starpu_mpi_datatype_unregister(starpu_data_handle_t handle);
int starpu_mpi_interface_datatype_register(enum starpu_data_interface_id id,
                                           starpu_mpi_datatype_allocate_func_t make,
                                           starpu_mpi_datatype_free_func_t release);
int starpu_mpi_interface_datatype_node_register(enum starpu_data_interface_id id,
                                                starpu_mpi_datatype_node_allocate_func_t make,
                                                starpu_mpi_datatype_free_func_t release);
int starpu_mpi_interface_datatype_unregister(enum starpu_data_interface_id id);

/* Owners. A handle's rank counts within the communicator of each call that uses it. */

#define STARPU_MPI_PER_NODE (-2)

void starpu_mpi_data_register_comm(starpu_data_handle_t handle, starpu_mpi_tag_t tag, int rank,
                                   MPI_Comm comm);
void starpu_mpi_data_set_rank_comm(starpu_data_handle_t handle, int rank, MPI_Comm comm);
void starpu_mpi_data_set_tag(starpu_data_handle_t handle, starpu_mpi_tag_t tag);
int starpu_mpi_data_get_rank(starpu_data_handle_t handle);
starpu_mpi_tag_t starpu_mpi_data_get_tag(starpu_data_handle_t handle);

#define starpu_mpi_data_register(handle, tag, rank) \
  starpu_mpi_data_register_comm((handle), (tag), (rank), MPI_COMM_WORLD)
#define starpu_mpi_data_set_rank(handle, rank) starpu_mpi_data_set_rank_comm((handle), (rank), MPI_COMM_WORLD)
#define starpu_data_get_rank starpu_mpi_data_get_rank
#define starpu_data_get_tag starpu_mpi_data_get_tag
#define starpu_data_set_rank starpu_mpi_data_set_rank
#define starpu_data_set_tag starpu_mpi_data_set_tag

/* Distributed tasks. */

int starpu_mpi_task_insert(MPI_Comm comm, struct starpu_codelet* cl, ...);
int starpu_mpi_insert_task(MPI_Comm comm, struct starpu_codelet* cl, ...);
int starpu_mpi_task_insert_v(MPI_Comm comm, struct starpu_codelet* cl, va_list list);
struct starpu_task* starpu_mpi_task_build(MPI_Comm comm, struct starpu_codelet* cl, ...);
struct starpu_task* starpu_mpi_task_build_v(MPI_Comm comm, struct starpu_codelet* cl, va_list list);
int starpu_mpi_task_post_build(MPI_Comm comm, struct starpu_codelet* cl, ...);
int starpu_mpi_task_post_build_v(MPI_Comm comm, struct starpu_codelet* cl, va_list list);

/* These give Orrery's messages the source line. */
#define ORRERY_STARPU_MPI_CALL(function, comm, cl, ...) \
  (function)((comm), (cl), STARPU_TASK_FILE, __FILE__, STARPU_TASK_LINE, __LINE__, __VA_ARGS__)
#define starpu_mpi_task_insert(...) ORRERY_STARPU_MPI_CALL(starpu_mpi_task_insert, __VA_ARGS__)
#define starpu_mpi_insert_task(...) ORRERY_STARPU_MPI_CALL(starpu_mpi_insert_task, __VA_ARGS__)

struct starpu_mpi_task_exchange_params {
  int do_execute;
  int xrank;
  int priority;
  int me;
  int exchange_needed;
};

int starpu_mpi_task_exchange_data_before_execution(MPI_Comm comm, struct starpu_task* task,
                                                   struct starpu_data_descr* operands,
                                                   struct starpu_mpi_task_exchange_params* params);
int starpu_mpi_task_exchange_data_after_execution(MPI_Comm comm, struct starpu_data_descr* operands,
                                                  unsigned count,
                                                  struct starpu_mpi_task_exchange_params params);

int starpu_mpi_task_exchange_data_before_execution_on_node(MPI_Comm comm, struct starpu_task* task,
                                                           struct starpu_data_descr* operands,
                                                           struct starpu_mpi_task_exchange_params* params,
                                                           int rank);
/* For one operand. The program sets `xrank` and `priority` itself. */
int starpu_mpi_exchange_data_before_execution(MPI_Comm comm, starpu_data_handle_t handle,
                                              enum starpu_data_access_mode mode,
                                              struct starpu_mpi_task_exchange_params* params);
int starpu_mpi_exchange_data_after_execution(MPI_Comm comm, starpu_data_handle_t handle,
                                             enum starpu_data_access_mode mode,
                                             struct starpu_mpi_task_exchange_params params);

int starpu_mpi_pre_submit_hook_register(void (*hook)(struct starpu_task*));
int starpu_mpi_pre_submit_hook_unregister(void);

#define STARPU_MPI_NODE_SELECTION_CURRENT_POLICY (-1)
#define STARPU_MPI_NODE_SELECTION_MOST_R_DATA 0

typedef int (*starpu_mpi_select_node_policy_func_t)(int me, int size, struct starpu_data_descr* operands,
                                                    int count);

int starpu_mpi_node_selection_register_policy(starpu_mpi_select_node_policy_func_t choose);
int starpu_mpi_node_selection_unregister_policy(int policy);
int starpu_mpi_node_selection_get_current_policy(void);
int starpu_mpi_node_selection_set_current_policy(int policy);

/* Copies on other ranks. */

int starpu_mpi_get_data_on_node(MPI_Comm comm, starpu_data_handle_t handle, int rank);
int starpu_mpi_get_data_on_node_detached(MPI_Comm comm, starpu_data_handle_t handle, int rank,
                                         void (*callback)(void*), void* argument);
int starpu_mpi_get_data_on_all_nodes_detached(MPI_Comm comm, starpu_data_handle_t handle);
void starpu_mpi_data_migrate(MPI_Comm comm, starpu_data_handle_t handle, int rank);

int starpu_mpi_cache_is_enabled(void);
int starpu_mpi_cache_set(int is_enabled);
void starpu_mpi_cache_flush(MPI_Comm comm, starpu_data_handle_t handle);
void starpu_mpi_cache_flush_all_data(MPI_Comm comm);
int starpu_mpi_cached_receive(starpu_data_handle_t handle);
int starpu_mpi_cached_receive_set(starpu_data_handle_t handle);
void starpu_mpi_cached_receive_clear(starpu_data_handle_t handle);
int starpu_mpi_cached_send(starpu_data_handle_t handle, int to);
int starpu_mpi_cached_send_set(starpu_data_handle_t handle, int to);
void starpu_mpi_cached_send_clear(starpu_data_handle_t handle);

/* Hints: Orrery finds the sends that can share a tree by itself. */
void starpu_mpi_coop_sends_set_use(int is_used);
int starpu_mpi_coop_sends_get_use(void);
void starpu_mpi_coop_sends_data_handle_nb_sends(starpu_data_handle_t handle, int count);

/* Collectives. In version 1.3 every rank takes part in a reduction; in 1.4, only the owner and the
 * contributors. */

/* For each rank, whether it is known here to contribute to the reduction under way; null if there is none. */
char* starpu_mpi_data_get_redux_map(starpu_data_handle_t handle);
int starpu_mpi_redux_data(MPI_Comm comm, starpu_data_handle_t handle);
int starpu_mpi_redux_data_prio(MPI_Comm comm, starpu_data_handle_t handle, int priority);
int starpu_mpi_redux_data_tree(MPI_Comm comm, starpu_data_handle_t handle, int arity);
int starpu_mpi_redux_data_prio_tree(MPI_Comm comm, starpu_data_handle_t handle, int priority, int arity);
int starpu_mpi_scatter_detached(starpu_data_handle_t* handles, int count, int root, MPI_Comm comm,
                                void (*on_sent)(void*), void* sent_argument, void (*on_received)(void*),
                                void* received_argument);
int starpu_mpi_gather_detached(starpu_data_handle_t* handles, int count, int root, MPI_Comm comm,
                               void (*on_sent)(void*), void* sent_argument, void (*on_received)(void*),
                               void* received_argument);
int starpu_mpi_data_cpy(starpu_data_handle_t to, starpu_data_handle_t from, MPI_Comm comm, int asynchronous,
                        void (*callback)(void*), void* argument);
int starpu_mpi_data_cpy_priority(starpu_data_handle_t to, starpu_data_handle_t from, MPI_Comm comm,
                                 int asynchronous, void (*callback)(void*), void* argument, int priority);

/* The bytes sent to each rank. */

void starpu_mpi_comm_stats_enable(void);
void starpu_mpi_comm_stats_disable(void);
void starpu_mpi_comm_stats_retrieve(size_t* bytes);
void starpu_mpi_comm_amounts_retrieve(size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
#endif
