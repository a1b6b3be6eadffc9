/* How a kind of data is described to the runtime. The built-in kinds are in starpu_data_kinds.h. */
#ifndef ORRERY_STARPU_DATA_INTERFACES_H
#define ORRERY_STARPU_DATA_INTERFACES_H

#include <starpu_config.h>
#include <starpu_data.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct starpu_multiformat_data_interface_ops;
/* The types behind cudaStream_t and cl_event, so that this header needs neither toolkit. */
struct CUstream_st;
struct _cl_event;
typedef struct CUstream_st* starpu_cudaStream_t;

#define ORRERY_COPY_ENDS void *from, unsigned from_node, void *to, unsigned to_node

/* Data reaches an accelerator as one block that ram_to_ram or any_to_any fills. Only if there is neither does
 * Orrery call the methods between main memory and a device, which is slower. */
struct starpu_data_copy_methods {
  int (*can_copy)(ORRERY_COPY_ENDS, unsigned handling_node);
  int (*ram_to_ram)(ORRERY_COPY_ENDS);
  int (*ram_to_cuda)(ORRERY_COPY_ENDS);
  int (*ram_to_hip)(ORRERY_COPY_ENDS);
  int (*ram_to_opencl)(ORRERY_COPY_ENDS);
  int (*ram_to_mic)(ORRERY_COPY_ENDS);
  int (*ram_to_max_fpga)(ORRERY_COPY_ENDS);
  int (*cuda_to_ram)(ORRERY_COPY_ENDS);
  int (*cuda_to_cuda)(ORRERY_COPY_ENDS);
  int (*cuda_to_opencl)(ORRERY_COPY_ENDS);
  int (*hip_to_ram)(ORRERY_COPY_ENDS);
  int (*hip_to_hip)(ORRERY_COPY_ENDS);
  int (*opencl_to_ram)(ORRERY_COPY_ENDS);
  int (*opencl_to_cuda)(ORRERY_COPY_ENDS);
  int (*opencl_to_opencl)(ORRERY_COPY_ENDS);
  int (*mic_to_ram)(ORRERY_COPY_ENDS);
  int (*max_fpga_to_ram)(ORRERY_COPY_ENDS);
  int (*ram_to_mpi_ms)(ORRERY_COPY_ENDS);
  int (*mpi_ms_to_ram)(ORRERY_COPY_ENDS);
  int (*mpi_ms_to_mpi_ms)(ORRERY_COPY_ENDS);
  int (*ram_to_cuda_async)(ORRERY_COPY_ENDS, starpu_cudaStream_t stream);
  int (*cuda_to_ram_async)(ORRERY_COPY_ENDS, starpu_cudaStream_t stream);
  int (*cuda_to_cuda_async)(ORRERY_COPY_ENDS, starpu_cudaStream_t stream);
  int (*ram_to_hip_async)(ORRERY_COPY_ENDS, void* stream);
  int (*hip_to_ram_async)(ORRERY_COPY_ENDS, void* stream);
  int (*hip_to_hip_async)(ORRERY_COPY_ENDS, void* stream);
  int (*ram_to_opencl_async)(ORRERY_COPY_ENDS, struct _cl_event** event);
  int (*opencl_to_ram_async)(ORRERY_COPY_ENDS, struct _cl_event** event);
  int (*opencl_to_opencl_async)(ORRERY_COPY_ENDS, struct _cl_event** event);
  int (*ram_to_mpi_ms_async)(ORRERY_COPY_ENDS, void* event);
  int (*mpi_ms_to_ram_async)(ORRERY_COPY_ENDS, void* event);
  int (*mpi_ms_to_mpi_ms_async)(ORRERY_COPY_ENDS, void* event);
  int (*ram_to_mic_async)(ORRERY_COPY_ENDS);
  int (*mic_to_ram_async)(ORRERY_COPY_ENDS);
  int (*ram_to_max_fpga_async)(ORRERY_COPY_ENDS, void* event);
  int (*max_fpga_to_ram_async)(ORRERY_COPY_ENDS, void* event);
  int (*any_to_any)(ORRERY_COPY_ENDS, void* async_data);
};

#undef ORRERY_COPY_ENDS

enum starpu_data_interface_id {
  STARPU_UNKNOWN_INTERFACE_ID = -1,
  STARPU_MATRIX_INTERFACE_ID,
  STARPU_BLOCK_INTERFACE_ID,
  STARPU_VECTOR_INTERFACE_ID,
  STARPU_CSR_INTERFACE_ID,
  STARPU_BCSR_INTERFACE_ID,
  STARPU_VARIABLE_INTERFACE_ID,
  STARPU_VOID_INTERFACE_ID,
  STARPU_MULTIFORMAT_INTERFACE_ID,
  STARPU_COO_INTERFACE_ID,
  STARPU_TENSOR_INTERFACE_ID,
  STARPU_NDIM_INTERFACE_ID,
  STARPU_MAX_INTERFACE_ID,
  /* So that the ids of a program's own interfaces are values of this type in C++ too. */
  ORRERY_LAST_INTERFACE_ID = 0x7fffffff
};

#if STARPU_MINOR_VERSION >= 4
typedef int orrery_starpu_home_node;
#else
typedef unsigned orrery_starpu_home_node;
#endif

struct starpu_data_interface_ops {
  void (*register_data_handle)(starpu_data_handle_t handle, orrery_starpu_home_node home, void* description);
  void (*unregister_data_handle)(starpu_data_handle_t handle);
  /* On an accelerator it must ask starpu_malloc_on_node for the same pieces as in main memory. */
  starpu_ssize_t (*allocate_data_on_node)(void* description, unsigned node);
  void (*free_data_on_node)(void* description, unsigned node);
  /* These five are never called: Orrery reuses memory below the interface, and maps none. */
  void (*cache_data_on_node)(void* cached, void* description, unsigned node);
  void (*reuse_data_on_node)(void* description, const void* cached, unsigned node);
  int (*map_data)(void* from, unsigned from_node, void* to, unsigned to_node);
  int (*unmap_data)(void* from, unsigned from_node, void* to, unsigned to_node);
  int (*update_map)(void* from, unsigned from_node, void* to, unsigned to_node);
  void (*init)(void* description);
  const struct starpu_data_copy_methods* copy_methods;
  void* (*handle_to_pointer)(starpu_data_handle_t handle, unsigned node);
  void* (*to_pointer)(void* description, unsigned node);
  int (*pointer_is_inside)(void* description, unsigned node, void* pointer);
  size_t (*get_size)(starpu_data_handle_t handle);
  size_t (*get_alloc_size)(starpu_data_handle_t handle);
  size_t (*get_max_size)(starpu_data_handle_t handle);
  uint32_t (*footprint)(starpu_data_handle_t handle);
  uint32_t (*alloc_footprint)(starpu_data_handle_t handle);
  int (*compare)(void* one, void* other);
  int (*alloc_compare)(void* one, void* other);
  void (*display)(starpu_data_handle_t handle, FILE* stream);
  starpu_ssize_t (*describe)(void* description, char* text, size_t room);
  enum starpu_data_interface_id interfaceid;
  size_t interface_size;
  char is_multiformat;
  char dontcache;
  struct starpu_multiformat_data_interface_ops* (*get_mf_ops)(void* description);
  int (*pack_data)(starpu_data_handle_t handle, unsigned node, void** packed, starpu_ssize_t* bytes);
  int (*peek_data)(starpu_data_handle_t handle, unsigned node, void* packed, size_t bytes);
  int (*unpack_data)(starpu_data_handle_t handle, unsigned node, void* packed, size_t bytes);
  int (*pack_meta)(void* description, void** packed, starpu_ssize_t* bytes);
  int (*unpack_meta)(void** description, void* packed, starpu_ssize_t* bytes);
  int (*free_meta)(void* description);
  char* name;
};

int starpu_data_interface_get_next_id(void);
void starpu_data_register_ops(struct starpu_data_interface_ops* ops);
void starpu_data_register(starpu_data_handle_t* handle, int home_node, void* description,
                          struct starpu_data_interface_ops* ops);
void starpu_data_register_same(starpu_data_handle_t* handle, starpu_data_handle_t model);
void starpu_data_ptr_register(starpu_data_handle_t handle, unsigned node);

void* starpu_data_get_interface_on_node(starpu_data_handle_t handle, unsigned node);
enum starpu_data_interface_id starpu_data_get_interface_id(starpu_data_handle_t handle);
int starpu_data_get_home_node(starpu_data_handle_t handle);
size_t starpu_data_get_size(starpu_data_handle_t handle);
size_t starpu_data_get_alloc_size(starpu_data_handle_t handle);
starpu_ssize_t starpu_data_get_max_size(starpu_data_handle_t handle);
void* starpu_data_handle_to_pointer(starpu_data_handle_t handle, unsigned node);
void* starpu_data_get_local_ptr(starpu_data_handle_t handle);
int starpu_data_pointer_is_inside(starpu_data_handle_t handle, unsigned node, void* pointer);
starpu_data_handle_t starpu_data_lookup(const void* pointer);
void starpu_data_print(starpu_data_handle_t handle, unsigned node, FILE* stream);

int starpu_data_pack(starpu_data_handle_t handle, void** packed, starpu_ssize_t* bytes);
int starpu_data_peek(starpu_data_handle_t handle, void* packed, size_t bytes);
int starpu_data_unpack(starpu_data_handle_t handle, void* packed, size_t bytes);
int starpu_data_pack_node(starpu_data_handle_t handle, unsigned node, void** packed, starpu_ssize_t* bytes);
int starpu_data_peek_node(starpu_data_handle_t handle, unsigned node, void* packed, size_t bytes);
int starpu_data_unpack_node(starpu_data_handle_t handle, unsigned node, void* packed, size_t bytes);

/* These have finished when they return, so none returns -EAGAIN. Steps are in bytes, but for copynd. */
#define ORRERY_COPY_ENDS \
  uintptr_t from, size_t from_offset, unsigned from_node, uintptr_t to, size_t to_offset, unsigned to_node
int starpu_interface_copy(ORRERY_COPY_ENDS, size_t bytes, void* async_data);
int starpu_interface_copy2d(ORRERY_COPY_ENDS, size_t run, size_t count, size_t from_step, size_t to_step,
                            void* async_data);
int starpu_interface_copy3d(ORRERY_COPY_ENDS, size_t run, size_t count1, size_t from_step1, size_t to_step1,
                            size_t count2, size_t from_step2, size_t to_step2, void* async_data);
int starpu_interface_copy4d(ORRERY_COPY_ENDS, size_t run, size_t count1, size_t from_step1, size_t to_step1,
                            size_t count2, size_t from_step2, size_t to_step2, size_t count3,
                            size_t from_step3, size_t to_step3, void* async_data);
int starpu_interface_copynd(ORRERY_COPY_ENDS, size_t element_bytes, size_t axes, uint32_t* counts,
                            uint32_t* from_steps, uint32_t* to_steps, void* async_data);
#undef ORRERY_COPY_ENDS

/* Marks for StarPU's traces, which Orrery does not write. */
void starpu_interface_start_driver_copy_async(unsigned from_node, unsigned to_node, double* start);
void starpu_interface_end_driver_copy_async(unsigned from_node, unsigned to_node, double start);
void starpu_interface_data_copy(unsigned from_node, unsigned to_node, size_t bytes);

uintptr_t starpu_malloc_on_node(unsigned node, size_t bytes);
uintptr_t starpu_malloc_on_node_flags(unsigned node, size_t bytes, int flags);
void starpu_free_on_node(unsigned node, uintptr_t block, size_t bytes);
void starpu_free_on_node_flags(unsigned node, uintptr_t block, size_t bytes, int flags);
void starpu_malloc_on_node_set_default_flags(unsigned node, int flags);

#ifdef __cplusplus
}
#endif

#include <starpu_data_kinds.h>

#endif
