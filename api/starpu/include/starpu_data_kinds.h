/* The built-in data interfaces. */
#include <starpu_data_interfaces.h> /* NOLINT(misc-header-include-cycle): either may come first. */
#include <starpu_util.h>

#ifndef ORRERY_STARPU_DATA_KINDS_H
#define ORRERY_STARPU_DATA_KINDS_H

#ifdef __cplusplus
extern "C" {
#endif

#define ORRERY_STARPU_FIELD(kind, buffer, field) (((struct starpu_##kind##_interface*)(buffer))->field)

/* Void: no contents, only an order among tasks. */

extern struct starpu_data_interface_ops starpu_interface_void_ops;

void starpu_void_data_register(starpu_data_handle_t* handle);

/* Variable */

struct starpu_variable_interface {
  enum starpu_data_interface_id id;
  uintptr_t ptr, dev_handle;
  size_t offset;
  size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_variable_ops;

void starpu_variable_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, size_t size);
void starpu_variable_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                  uintptr_t dev_handle, size_t offset);
uintptr_t starpu_variable_get_local_ptr(starpu_data_handle_t handle);
size_t starpu_variable_get_elemsize(starpu_data_handle_t handle);

#define STARPU_VARIABLE_CHECK(buffer) \
  STARPU_ASSERT(ORRERY_STARPU_FIELD(variable, buffer, id) == STARPU_VARIABLE_INTERFACE_ID)
#define STARPU_VARIABLE_GET_PTR(buffer) ORRERY_STARPU_FIELD(variable, buffer, ptr)
#define STARPU_VARIABLE_GET_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(variable, buffer, dev_handle)
#define STARPU_VARIABLE_GET_OFFSET(buffer) ORRERY_STARPU_FIELD(variable, buffer, offset)
#define STARPU_VARIABLE_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(variable, buffer, elemsize)

/* Vector */

struct starpu_vector_interface {
  enum starpu_data_interface_id id;
  uintptr_t ptr, dev_handle;
  size_t offset;
  uint32_t nx;
  size_t elemsize;
  uint32_t slice_base;
  size_t allocsize;
};
extern struct starpu_data_interface_ops starpu_interface_vector_ops;

void starpu_vector_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t nx,
                                 size_t elemsize);
void starpu_vector_data_register_allocsize(starpu_data_handle_t* handle, int home_node, uintptr_t ptr,
                                           uint32_t nx, size_t elemsize, size_t allocsize);
void starpu_vector_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                uintptr_t dev_handle, size_t offset);
uintptr_t starpu_vector_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_vector_get_nx(starpu_data_handle_t handle);
size_t starpu_vector_get_elemsize(starpu_data_handle_t handle);
size_t starpu_vector_get_allocsize(starpu_data_handle_t handle);

#define STARPU_VECTOR_CHECK(buffer) \
  STARPU_ASSERT(ORRERY_STARPU_FIELD(vector, buffer, id) == STARPU_VECTOR_INTERFACE_ID)
#define STARPU_VECTOR_GET_PTR(buffer) ORRERY_STARPU_FIELD(vector, buffer, ptr)
#define STARPU_VECTOR_GET_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(vector, buffer, dev_handle)
#define STARPU_VECTOR_GET_OFFSET(buffer) ORRERY_STARPU_FIELD(vector, buffer, offset)
#define STARPU_VECTOR_GET_NX(buffer) ORRERY_STARPU_FIELD(vector, buffer, nx)
#define STARPU_VECTOR_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(vector, buffer, elemsize)
#define STARPU_VECTOR_GET_ALLOCSIZE(buffer) ORRERY_STARPU_FIELD(vector, buffer, allocsize)
#define STARPU_VECTOR_GET_SLICE_BASE(buffer) ORRERY_STARPU_FIELD(vector, buffer, slice_base)
#define STARPU_VECTOR_SET_NX(buffer, value) ((void)(ORRERY_STARPU_FIELD(vector, buffer, nx) = (value)))

/* Matrix */

struct starpu_matrix_interface {
  enum starpu_data_interface_id id;
  uintptr_t ptr, dev_handle;
  size_t offset;
  uint32_t nx, ny, ld;
  size_t elemsize, allocsize;
};
extern struct starpu_data_interface_ops starpu_interface_matrix_ops;

void starpu_matrix_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ld,
                                 uint32_t nx, uint32_t ny, size_t elemsize);
void starpu_matrix_data_register_allocsize(starpu_data_handle_t* handle, int home_node, uintptr_t ptr,
                                           uint32_t ld, uint32_t nx, uint32_t ny, size_t elemsize,
                                           size_t allocsize);
void starpu_matrix_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                uintptr_t dev_handle, size_t offset, uint32_t ld);
uintptr_t starpu_matrix_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_matrix_get_nx(starpu_data_handle_t handle);
uint32_t starpu_matrix_get_ny(starpu_data_handle_t handle);
uint32_t starpu_matrix_get_local_ld(starpu_data_handle_t handle);
size_t starpu_matrix_get_elemsize(starpu_data_handle_t handle);
size_t starpu_matrix_get_allocsize(starpu_data_handle_t handle);

#define STARPU_MATRIX_CHECK(buffer) \
  STARPU_ASSERT(ORRERY_STARPU_FIELD(matrix, buffer, id) == STARPU_MATRIX_INTERFACE_ID)
#define STARPU_MATRIX_GET_PTR(buffer) ORRERY_STARPU_FIELD(matrix, buffer, ptr)
#define STARPU_MATRIX_GET_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(matrix, buffer, dev_handle)
#define STARPU_MATRIX_GET_OFFSET(buffer) ORRERY_STARPU_FIELD(matrix, buffer, offset)
#define STARPU_MATRIX_GET_NX(buffer) ORRERY_STARPU_FIELD(matrix, buffer, nx)
#define STARPU_MATRIX_GET_NY(buffer) ORRERY_STARPU_FIELD(matrix, buffer, ny)
#define STARPU_MATRIX_GET_LD(buffer) ORRERY_STARPU_FIELD(matrix, buffer, ld)
#define STARPU_MATRIX_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(matrix, buffer, elemsize)
#define STARPU_MATRIX_GET_ALLOCSIZE(buffer) ORRERY_STARPU_FIELD(matrix, buffer, allocsize)
#define STARPU_MATRIX_SET_NX(buffer, value) ((void)(ORRERY_STARPU_FIELD(matrix, buffer, nx) = (value)))
#define STARPU_MATRIX_SET_NY(buffer, value) ((void)(ORRERY_STARPU_FIELD(matrix, buffer, ny) = (value)))
#define STARPU_MATRIX_SET_LD(buffer, value) ((void)(ORRERY_STARPU_FIELD(matrix, buffer, ld) = (value)))

/* Block: three dimensions. */

struct starpu_block_interface {
  enum starpu_data_interface_id id;
  uintptr_t ptr, dev_handle;
  size_t offset;
  uint32_t nx, ny, nz;
  uint32_t ldy, ldz;
  size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_block_ops;

void starpu_block_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy,
                                uint32_t ldz, uint32_t nx, uint32_t ny, uint32_t nz, size_t elemsize);
void starpu_block_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                               uintptr_t dev_handle, size_t offset, uint32_t ldy, uint32_t ldz);
uintptr_t starpu_block_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_block_get_nx(starpu_data_handle_t handle);
uint32_t starpu_block_get_ny(starpu_data_handle_t handle);
uint32_t starpu_block_get_nz(starpu_data_handle_t handle);
uint32_t starpu_block_get_local_ldy(starpu_data_handle_t handle);
uint32_t starpu_block_get_local_ldz(starpu_data_handle_t handle);
size_t starpu_block_get_elemsize(starpu_data_handle_t handle);

#define STARPU_BLOCK_CHECK(buffer) \
  STARPU_ASSERT(ORRERY_STARPU_FIELD(block, buffer, id) == STARPU_BLOCK_INTERFACE_ID)
#define STARPU_BLOCK_GET_PTR(buffer) ORRERY_STARPU_FIELD(block, buffer, ptr)
#define STARPU_BLOCK_GET_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(block, buffer, dev_handle)
#define STARPU_BLOCK_GET_OFFSET(buffer) ORRERY_STARPU_FIELD(block, buffer, offset)
#define STARPU_BLOCK_GET_NX(buffer) ORRERY_STARPU_FIELD(block, buffer, nx)
#define STARPU_BLOCK_GET_NY(buffer) ORRERY_STARPU_FIELD(block, buffer, ny)
#define STARPU_BLOCK_GET_NZ(buffer) ORRERY_STARPU_FIELD(block, buffer, nz)
#define STARPU_BLOCK_GET_LDY(buffer) ORRERY_STARPU_FIELD(block, buffer, ldy)
#define STARPU_BLOCK_GET_LDZ(buffer) ORRERY_STARPU_FIELD(block, buffer, ldz)
#define STARPU_BLOCK_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(block, buffer, elemsize)

/* Tensor: four dimensions. */

struct starpu_tensor_interface {
  enum starpu_data_interface_id id;
  uintptr_t ptr, dev_handle;
  size_t offset;
  uint32_t nx, ny, nz, nt;
  uint32_t ldy, ldz, ldt;
  size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_tensor_ops;

void starpu_tensor_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy,
                                 uint32_t ldz, uint32_t ldt, uint32_t nx, uint32_t ny, uint32_t nz,
                                 uint32_t nt, size_t elemsize);
void starpu_tensor_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                uintptr_t dev_handle, size_t offset, uint32_t ldy, uint32_t ldz,
                                uint32_t ldt);
uintptr_t starpu_tensor_get_local_ptr(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_nx(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_ny(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_nz(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_nt(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_local_ldy(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_local_ldz(starpu_data_handle_t handle);
uint32_t starpu_tensor_get_local_ldt(starpu_data_handle_t handle);
size_t starpu_tensor_get_elemsize(starpu_data_handle_t handle);

#define STARPU_TENSOR_CHECK(buffer) \
  STARPU_ASSERT(ORRERY_STARPU_FIELD(tensor, buffer, id) == STARPU_TENSOR_INTERFACE_ID)
#define STARPU_TENSOR_GET_PTR(buffer) ORRERY_STARPU_FIELD(tensor, buffer, ptr)
#define STARPU_TENSOR_GET_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(tensor, buffer, dev_handle)
#define STARPU_TENSOR_GET_OFFSET(buffer) ORRERY_STARPU_FIELD(tensor, buffer, offset)
#define STARPU_TENSOR_GET_NX(buffer) ORRERY_STARPU_FIELD(tensor, buffer, nx)
#define STARPU_TENSOR_GET_NY(buffer) ORRERY_STARPU_FIELD(tensor, buffer, ny)
#define STARPU_TENSOR_GET_NZ(buffer) ORRERY_STARPU_FIELD(tensor, buffer, nz)
#define STARPU_TENSOR_GET_NT(buffer) ORRERY_STARPU_FIELD(tensor, buffer, nt)
#define STARPU_TENSOR_GET_LDY(buffer) ORRERY_STARPU_FIELD(tensor, buffer, ldy)
#define STARPU_TENSOR_GET_LDZ(buffer) ORRERY_STARPU_FIELD(tensor, buffer, ldz)
#define STARPU_TENSOR_GET_LDT(buffer) ORRERY_STARPU_FIELD(tensor, buffer, ldt)
#define STARPU_TENSOR_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(tensor, buffer, elemsize)

/* Any number of dimensions. Handles of one shape share `nn` and `ldn`: do not write to them. */

struct starpu_ndim_interface {
  enum starpu_data_interface_id id;
  uintptr_t ptr, dev_handle;
  size_t offset, allocsize;
  uint32_t *nn, *ldn;
  size_t ndim, elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_ndim_ops;

void starpu_ndim_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t* ldn,
                               uint32_t* nn, size_t ndim, size_t elemsize);
void starpu_ndim_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr, uintptr_t dev_handle,
                              size_t offset, uint32_t* ldn);
uintptr_t starpu_ndim_get_local_ptr(starpu_data_handle_t handle);
uint32_t* starpu_ndim_get_nn(starpu_data_handle_t handle);
uint32_t* starpu_ndim_get_local_ldn(starpu_data_handle_t handle);
size_t starpu_ndim_get_ndim(starpu_data_handle_t handle);
size_t starpu_ndim_get_elemsize(starpu_data_handle_t handle);
uint32_t starpu_ndim_get_ni(starpu_data_handle_t handle, size_t i);
uint32_t starpu_ndim_get_local_ldi(starpu_data_handle_t handle, size_t i);

#define STARPU_NDIM_CHECK(buffer) \
  STARPU_ASSERT(ORRERY_STARPU_FIELD(ndim, buffer, id) == STARPU_NDIM_INTERFACE_ID)
#define STARPU_NDIM_GET_PTR(buffer) ORRERY_STARPU_FIELD(ndim, buffer, ptr)
#define STARPU_NDIM_GET_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(ndim, buffer, dev_handle)
#define STARPU_NDIM_GET_OFFSET(buffer) ORRERY_STARPU_FIELD(ndim, buffer, offset)
#define STARPU_NDIM_GET_NN(buffer) ORRERY_STARPU_FIELD(ndim, buffer, nn)
#define STARPU_NDIM_GET_LDN(buffer) ORRERY_STARPU_FIELD(ndim, buffer, ldn)
#define STARPU_NDIM_GET_NDIM(buffer) ORRERY_STARPU_FIELD(ndim, buffer, ndim)
#define STARPU_NDIM_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(ndim, buffer, elemsize)

/* Compressed rows. On a device, `ram_colind` and `ram_rowptr` are the arrays that were registered. */

struct starpu_csr_interface {
  enum starpu_data_interface_id id;
  uint32_t nnz, nrow;
  uintptr_t nzval;
  uint32_t *colind, *rowptr;
  uint32_t *ram_colind, *ram_rowptr;
  uint32_t firstentry;
  size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_csr_ops;

void starpu_csr_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nnz, uint32_t nrow,
                              uintptr_t nzval, uint32_t* colind, uint32_t* rowptr, uint32_t firstentry,
                              size_t elemsize);
uint32_t starpu_csr_get_nnz(starpu_data_handle_t handle);
uint32_t starpu_csr_get_nrow(starpu_data_handle_t handle);
uint32_t starpu_csr_get_firstentry(starpu_data_handle_t handle);
uintptr_t starpu_csr_get_local_nzval(starpu_data_handle_t handle);
uint32_t* starpu_csr_get_local_colind(starpu_data_handle_t handle);
uint32_t* starpu_csr_get_local_rowptr(starpu_data_handle_t handle);
size_t starpu_csr_get_elemsize(starpu_data_handle_t handle);

#define STARPU_CSR_GET_NNZ(buffer) ORRERY_STARPU_FIELD(csr, buffer, nnz)
#define STARPU_CSR_GET_NROW(buffer) ORRERY_STARPU_FIELD(csr, buffer, nrow)
#define STARPU_CSR_GET_NZVAL(buffer) ORRERY_STARPU_FIELD(csr, buffer, nzval)
#define STARPU_CSR_GET_COLIND(buffer) ORRERY_STARPU_FIELD(csr, buffer, colind)
#define STARPU_CSR_GET_ROWPTR(buffer) ORRERY_STARPU_FIELD(csr, buffer, rowptr)
#define STARPU_CSR_GET_RAM_COLIND(buffer) ORRERY_STARPU_FIELD(csr, buffer, ram_colind)
#define STARPU_CSR_GET_RAM_ROWPTR(buffer) ORRERY_STARPU_FIELD(csr, buffer, ram_rowptr)
#define STARPU_CSR_GET_NZVAL_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(csr, buffer, nzval)
#define STARPU_CSR_GET_COLIND_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(csr, buffer, colind)
#define STARPU_CSR_GET_ROWPTR_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(csr, buffer, rowptr)
#define STARPU_CSR_GET_FIRSTENTRY(buffer) ORRERY_STARPU_FIELD(csr, buffer, firstentry)
#define STARPU_CSR_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(csr, buffer, elemsize)
#define STARPU_CSR_GET_OFFSET 0

/* Compressed rows of blocks */

struct starpu_bcsr_interface {
  enum starpu_data_interface_id id;
  uint32_t nnz, nrow;
  uintptr_t nzval;
  uint32_t *colind, *rowptr;
  uint32_t *ram_colind, *ram_rowptr;
  uint32_t firstentry, r, c;
  size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_bcsr_ops;

void starpu_bcsr_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nnz, uint32_t nrow,
                               uintptr_t nzval, uint32_t* colind, uint32_t* rowptr, uint32_t firstentry,
                               uint32_t r, uint32_t c, size_t elemsize);
uint32_t starpu_bcsr_get_nnz(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_nrow(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_firstentry(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_r(starpu_data_handle_t handle);
uint32_t starpu_bcsr_get_c(starpu_data_handle_t handle);
uintptr_t starpu_bcsr_get_local_nzval(starpu_data_handle_t handle);
uint32_t* starpu_bcsr_get_local_colind(starpu_data_handle_t handle);
uint32_t* starpu_bcsr_get_local_rowptr(starpu_data_handle_t handle);
size_t starpu_bcsr_get_elemsize(starpu_data_handle_t handle);

#define STARPU_BCSR_GET_NNZ(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, nnz)
#define STARPU_BCSR_GET_NROW(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, nrow)
#define STARPU_BCSR_GET_NZVAL(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, nzval)
#define STARPU_BCSR_GET_COLIND(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, colind)
#define STARPU_BCSR_GET_ROWPTR(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, rowptr)
#define STARPU_BCSR_GET_RAM_COLIND(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, ram_colind)
#define STARPU_BCSR_GET_RAM_ROWPTR(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, ram_rowptr)
#define STARPU_BCSR_GET_NZVAL_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, nzval)
#define STARPU_BCSR_GET_COLIND_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, colind)
#define STARPU_BCSR_GET_ROWPTR_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, rowptr)
#define STARPU_BCSR_GET_FIRSTENTRY(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, firstentry)
#define STARPU_BCSR_GET_R(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, r)
#define STARPU_BCSR_GET_C(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, c)
#define STARPU_BCSR_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(bcsr, buffer, elemsize)
#define STARPU_BCSR_GET_OFFSET 0

/* Coordinates */

struct starpu_coo_interface {
  enum starpu_data_interface_id id;
  uint32_t *columns, *rows;
  uintptr_t values;
  uint32_t nx, ny, n_values;
  size_t elemsize;
};
extern struct starpu_data_interface_ops starpu_interface_coo_ops;

void starpu_coo_data_register(starpu_data_handle_t* handle, int home_node, uint32_t nx, uint32_t ny,
                              uint32_t n_values, uint32_t* columns, uint32_t* rows, uintptr_t values,
                              size_t elemsize);

#define STARPU_COO_GET_COLUMNS(buffer) ORRERY_STARPU_FIELD(coo, buffer, columns)
#define STARPU_COO_GET_ROWS(buffer) ORRERY_STARPU_FIELD(coo, buffer, rows)
#define STARPU_COO_GET_VALUES(buffer) ORRERY_STARPU_FIELD(coo, buffer, values)
#define STARPU_COO_GET_COLUMNS_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(coo, buffer, columns)
#define STARPU_COO_GET_ROWS_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(coo, buffer, rows)
#define STARPU_COO_GET_VALUES_DEV_HANDLE(buffer) ORRERY_STARPU_FIELD(coo, buffer, values)
#define STARPU_COO_GET_NX(buffer) ORRERY_STARPU_FIELD(coo, buffer, nx)
#define STARPU_COO_GET_NY(buffer) ORRERY_STARPU_FIELD(coo, buffer, ny)
#define STARPU_COO_GET_NVALUES(buffer) ORRERY_STARPU_FIELD(coo, buffer, n_values)
#define STARPU_COO_GET_ELEMSIZE(buffer) ORRERY_STARPU_FIELD(coo, buffer, elemsize)
#define STARPU_COO_GET_OFFSET 0

/* Multiformat: an array whose elements each kind of device lays out in its own way. */

struct starpu_codelet;
struct starpu_multiformat_data_interface_ops {
  size_t cpu_elemsize;
  size_t opencl_elemsize;
  struct starpu_codelet *cpu_to_opencl_cl, *opencl_to_cpu_cl;
  size_t cuda_elemsize;
  struct starpu_codelet *cpu_to_cuda_cl, *cuda_to_cpu_cl;
  size_t mic_elemsize;
  struct starpu_codelet *cpu_to_mic_cl, *mic_to_cpu_cl;
};

struct starpu_multiformat_interface {
  enum starpu_data_interface_id id;
  void *cpu_ptr, *cuda_ptr, *opencl_ptr, *mic_ptr;
  uint32_t nx;
  struct starpu_multiformat_data_interface_ops* ops;
};
extern struct starpu_data_interface_ops starpu_interface_multiformat_ops;

void starpu_multiformat_data_register(starpu_data_handle_t* handle, int home_node, void* ptr,
                                      uint32_t nobjects,
                                      struct starpu_multiformat_data_interface_ops* format_ops);

#define STARPU_MULTIFORMAT_GET_CPU_PTR(buffer) ORRERY_STARPU_FIELD(multiformat, buffer, cpu_ptr)
#define STARPU_MULTIFORMAT_GET_CUDA_PTR(buffer) ORRERY_STARPU_FIELD(multiformat, buffer, cuda_ptr)
#define STARPU_MULTIFORMAT_GET_OPENCL_PTR(buffer) ORRERY_STARPU_FIELD(multiformat, buffer, opencl_ptr)
#define STARPU_MULTIFORMAT_GET_MIC_PTR(buffer) ORRERY_STARPU_FIELD(multiformat, buffer, mic_ptr)
#define STARPU_MULTIFORMAT_GET_NX(buffer) ORRERY_STARPU_FIELD(multiformat, buffer, nx)

#ifdef __cplusplus
}
#endif

#endif
