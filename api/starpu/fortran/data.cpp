// For Fortran: the fields of a kernel's buffers, filters, and arrays of operands.

#include <starpu.h>

#include <span>

#include "fortran/glue.hpp"

using namespace orrery::starpu;

#define ORRERY_FIELD(Result, kind, field)                                                        \
  Result fstarpu_##kind##_get_##field(void** buffers, int buffer) {                              \
    return static_cast<Result>(static_cast<starpu_##kind##_interface*>(buffers[buffer])->field); \
  }

#define ORRERY_FILTER(name)                                      \
  auto fstarpu_df_alloc_##name() {                               \
    starpu_data_filter* filter = fstarpu_data_filter_allocate(); \
    filter->filter_func = starpu_##name;                         \
    return filter;                                               \
  }

extern "C" {

ORRERY_FIELD(std::uintptr_t, variable, ptr)
ORRERY_FIELD(std::uintptr_t, vector, ptr)
ORRERY_FIELD(int, vector, nx)
ORRERY_FIELD(std::uintptr_t, matrix, ptr)
ORRERY_FIELD(int, matrix, ld)
ORRERY_FIELD(int, matrix, nx)
ORRERY_FIELD(int, matrix, ny)
ORRERY_FIELD(std::uintptr_t, block, ptr)
ORRERY_FIELD(int, block, ldy)
ORRERY_FIELD(int, block, ldz)
ORRERY_FIELD(int, block, nx)
ORRERY_FIELD(int, block, ny)
ORRERY_FIELD(int, block, nz)
ORRERY_FIELD(std::uintptr_t, tensor, ptr)
ORRERY_FIELD(int, tensor, ldy)
ORRERY_FIELD(int, tensor, ldz)
ORRERY_FIELD(int, tensor, ldt)
ORRERY_FIELD(int, tensor, nx)
ORRERY_FIELD(int, tensor, ny)
ORRERY_FIELD(int, tensor, nz)
ORRERY_FIELD(int, tensor, nt)

starpu_data_filter* fstarpu_data_filter_allocate() { return allocate_zeroed<starpu_data_filter>(); }

ORRERY_FILTER(bcsr_filter_canonical_block)
ORRERY_FILTER(csr_filter_vertical_block)
ORRERY_FILTER(matrix_filter_block)
ORRERY_FILTER(matrix_filter_block_shadow)
ORRERY_FILTER(matrix_filter_vertical_block)
ORRERY_FILTER(matrix_filter_vertical_block_shadow)
ORRERY_FILTER(vector_filter_block)
ORRERY_FILTER(vector_filter_block_shadow)
ORRERY_FILTER(vector_filter_list)
ORRERY_FILTER(vector_filter_divide_in_2)
ORRERY_FILTER(block_filter_block)
ORRERY_FILTER(block_filter_block_shadow)
ORRERY_FILTER(block_filter_vertical_block)
ORRERY_FILTER(block_filter_vertical_block_shadow)

ORRERY_SETTER(data_filter, filter_func, filter_func)
ORRERY_SETTER(data_filter, get_nchildren_func, get_nchildren)
ORRERY_SETTER(data_filter, get_child_ops_func, get_child_ops)
ORRERY_SETTER(data_filter, nchildren, nchildren)
ORRERY_SETTER(data_filter, filter_arg, filter_arg)
ORRERY_SETTER(data_filter, filter_arg_ptr, filter_arg_ptr)

starpu_data_handle_t fstarpu_data_get_sub_data(starpu_data_handle_t root, unsigned depth,
                                               const unsigned* indexes) {
  for (const unsigned index : std::span{indexes, depth}) root = starpu_data_get_child(root, index);
  return root;
}

starpu_data_handle_t* fstarpu_data_handle_array_alloc(int count) {
  return allocate_zeroed<starpu_data_handle_t>(count);
}
void fstarpu_data_handle_array_set(starpu_data_handle_t* handles, int index, starpu_data_handle_t handle) {
  handles[index] = handle;
}

starpu_data_descr* fstarpu_data_descr_array_alloc(int count) {
  return allocate_zeroed<starpu_data_descr>(count);
}
starpu_data_descr* fstarpu_data_descr_alloc() { return allocate_zeroed<starpu_data_descr>(); }

void fstarpu_data_descr_set(starpu_data_descr* operand, starpu_data_handle_t handle, Constant mode) {
  *operand = {handle, static_cast<starpu_data_access_mode>(mode)};
}

void fstarpu_data_descr_array_set(starpu_data_descr* operands, int index, starpu_data_handle_t handle,
                                  Constant mode) {
  fstarpu_data_descr_set(operands + index, handle, mode);
}

}  // extern "C"
