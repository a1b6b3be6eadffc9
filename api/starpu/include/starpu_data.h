/* Handles: their life, the program's own access to them, and hints about where they should lie. */
#ifndef ORRERY_STARPU_DATA_H
#define ORRERY_STARPU_DATA_H

#include <starpu_config.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_codelet;
struct starpu_data_interface_ops;
typedef struct _starpu_data_state* starpu_data_handle_t;
typedef struct starpu_arbiter* starpu_arbiter_t;

enum starpu_data_access_mode {
  ORRERY_STARPU_NO_MODE = 0, /* Where a codelet gives none. */
#if STARPU_MINOR_VERSION >= 4
  STARPU_NONE = 0x800,
#else
  STARPU_NONE = 0,
#endif
  STARPU_R = 0x1,
  STARPU_W = 0x2,
  STARPU_RW = 0x3,
  STARPU_SCRATCH = 0x4,
  STARPU_REDUX = 0x8,
  STARPU_COMMUTE = 0x10,
  STARPU_SSEND = 0x20,
  STARPU_LOCALITY = 0x40,
  STARPU_MPI_REDUX = 0x80,
  STARPU_NOPLAN = 0x100,
  STARPU_UNMAP = 0x200,
  STARPU_NOFOOTPRINT = 0x400,
  STARPU_ACCESS_MODE_MAX = 0x1000
};

enum starpu_is_prefetch {
  STARPU_FETCH,
  STARPU_TASK_PREFETCH,
  STARPU_PREFETCH,
  STARPU_IDLEFETCH,
  STARPU_NFETCH
};

#ifndef STARPU_MAIN_RAM
#define STARPU_MAIN_RAM 0
#endif
#define STARPU_ACQUIRE_NO_NODE (-1)
#define STARPU_ACQUIRE_NO_NODE_LOCK_ALL (-2)

void starpu_data_unregister(starpu_data_handle_t handle);
void starpu_data_unregister_no_coherency(starpu_data_handle_t handle);
void starpu_data_unregister_submit(starpu_data_handle_t handle);
void starpu_data_invalidate(starpu_data_handle_t handle);
void starpu_data_invalidate_submit(starpu_data_handle_t handle);
void starpu_data_deinitialize(starpu_data_handle_t handle);
void starpu_data_deinitialize_submit(starpu_data_handle_t handle);

int starpu_data_cpy(starpu_data_handle_t to, starpu_data_handle_t from, int asynchronous,
                    void (*callback)(void*), void* argument);
int starpu_data_cpy_priority(starpu_data_handle_t to, starpu_data_handle_t from, int asynchronous,
                             void (*callback)(void*), void* argument, int priority);
int starpu_data_dup_ro(starpu_data_handle_t* copy, starpu_data_handle_t from, int asynchronous);

int starpu_data_acquire(starpu_data_handle_t handle, enum starpu_data_access_mode mode);
int starpu_data_acquire_on_node(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode);
int starpu_data_acquire_try(starpu_data_handle_t handle, enum starpu_data_access_mode mode);
int starpu_data_acquire_on_node_try(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode);
int starpu_data_acquire_cb(starpu_data_handle_t handle, enum starpu_data_access_mode mode,
                           void (*callback)(void*), void* argument);
int starpu_data_acquire_on_node_cb(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode,
                                   void (*callback)(void*), void* argument);
int starpu_data_acquire_cb_sequential_consistency(starpu_data_handle_t handle,
                                                  enum starpu_data_access_mode mode, void (*callback)(void*),
                                                  void* argument, int sequential);
int starpu_data_acquire_on_node_cb_sequential_consistency(starpu_data_handle_t handle, int node,
                                                          enum starpu_data_access_mode mode,
                                                          void (*callback)(void*), void* argument,
                                                          int sequential);
int starpu_data_acquire_on_node_cb_sequential_consistency_quick(starpu_data_handle_t handle, int node,
                                                                enum starpu_data_access_mode mode,
                                                                void (*callback)(void*), void* argument,
                                                                int sequential, int quick);
void starpu_data_release(starpu_data_handle_t handle);
void starpu_data_release_on_node(starpu_data_handle_t handle, int node);
void starpu_data_release_to(starpu_data_handle_t handle, enum starpu_data_access_mode kept);
void starpu_data_release_to_on_node(starpu_data_handle_t handle, enum starpu_data_access_mode kept, int node);

/* It defines a nested function, which only GCC's C has. The enclosing block must outlive the callback. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus)
#define STARPU_DATA_ACQUIRE_CB(handle, mode, code)                                      \
  __extension__({                                                                       \
    void orrery_granted(void* orrery_held) {                                            \
      code;                                                                             \
      starpu_data_release((starpu_data_handle_t)orrery_held);                           \
    }                                                                                   \
    starpu_data_handle_t orrery_wanted = (handle);                                      \
    (void)starpu_data_acquire_cb(orrery_wanted, (mode), orrery_granted, orrery_wanted); \
  })
#endif

void starpu_data_set_sequential_consistency_flag(starpu_data_handle_t handle, unsigned flag);
unsigned starpu_data_get_sequential_consistency_flag(starpu_data_handle_t handle);
void starpu_data_set_default_sequential_consistency_flag(unsigned flag);
unsigned starpu_data_get_default_sequential_consistency_flag(void);

/* Hints: commuting tasks always take all their data or none, as under one arbiter. */
starpu_arbiter_t starpu_arbiter_create(void);
void starpu_arbiter_destroy(starpu_arbiter_t arbiter);
void starpu_data_assign_arbiter(starpu_data_handle_t handle, starpu_arbiter_t arbiter);

void starpu_data_set_reduction_methods(starpu_data_handle_t handle, struct starpu_codelet* combine,
                                       struct starpu_codelet* initialise);
void starpu_data_set_reduction_methods_with_args(starpu_data_handle_t handle, struct starpu_codelet* combine,
                                                 void* combine_argument, struct starpu_codelet* initialise,
                                                 void* initialise_argument);

int starpu_data_request_allocation(starpu_data_handle_t handle, unsigned node);
int starpu_data_fetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned asynchronous);
int starpu_data_prefetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned asynchronous);
int starpu_data_prefetch_on_node_prio(starpu_data_handle_t handle, unsigned node, unsigned asynchronous,
                                      int priority);
int starpu_data_idle_prefetch_on_node(starpu_data_handle_t handle, unsigned node, unsigned asynchronous);
int starpu_data_idle_prefetch_on_node_prio(starpu_data_handle_t handle, unsigned node, unsigned asynchronous,
                                           int priority);
void starpu_data_wont_use(starpu_data_handle_t handle);
void starpu_data_advise_as_important(starpu_data_handle_t handle, unsigned is_important);
int starpu_data_can_evict(starpu_data_handle_t handle, unsigned node, enum starpu_is_prefetch purpose);
int starpu_data_evict_from_node(starpu_data_handle_t handle, unsigned node);
void starpu_memchunk_tidy(unsigned node);
void starpu_data_set_wt_mask(starpu_data_handle_t handle, uint32_t nodes);
void starpu_data_set_ooc_flag(starpu_data_handle_t handle, unsigned flag);
unsigned starpu_data_get_ooc_flag(starpu_data_handle_t handle);

unsigned starpu_data_is_on_node(starpu_data_handle_t handle, unsigned node);
unsigned starpu_data_test_if_allocated_on_node(starpu_data_handle_t handle, unsigned node);
void starpu_data_query_status(starpu_data_handle_t handle, int node, int* is_allocated, int* is_valid,
                              int* is_requested);
void starpu_data_query_status2(starpu_data_handle_t handle, int node, int* is_allocated, int* is_valid,
                               int* is_loading, int* is_requested);

struct starpu_data_interface_ops* starpu_data_get_interface_ops(starpu_data_handle_t handle);
void starpu_data_set_name(starpu_data_handle_t handle, const char* name);
void starpu_data_set_coordinates(starpu_data_handle_t handle, unsigned count, ...);
void starpu_data_set_coordinates_array(starpu_data_handle_t handle, unsigned count, int coordinates[]);
unsigned starpu_data_get_coordinates_array(starpu_data_handle_t handle, unsigned count, int coordinates[]);
void starpu_data_set_user_data(starpu_data_handle_t handle, void* value);
void* starpu_data_get_user_data(starpu_data_handle_t handle);
void starpu_data_set_sched_data(starpu_data_handle_t handle, void* value);
void* starpu_data_get_sched_data(starpu_data_handle_t handle);

#ifdef __cplusplus
}
#endif

#endif
