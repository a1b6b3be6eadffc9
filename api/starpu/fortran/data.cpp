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

void fstarpu_data_filter_set_filter_func(starpu_data_filter* filter, decltype(filter->filter_func) function) {
  filter->filter_func = function;
}
void fstarpu_data_filter_set_get_nchildren_func(starpu_data_filter* filter,
                                                decltype(filter->get_nchildren) function) {
  filter->get_nchildren = function;
}
void fstarpu_data_filter_set_get_child_ops_func(starpu_data_filter* filter,
                                                decltype(filter->get_child_ops) function) {
  filter->get_child_ops = function;
}
void fstarpu_data_filter_set_nchildren(starpu_data_filter* filter, unsigned count) {
  filter->nchildren = count;
}
void fstarpu_data_filter_set_filter_arg(starpu_data_filter* filter, unsigned argument) {
  filter->filter_arg = argument;
}
void fstarpu_data_filter_set_filter_arg_ptr(starpu_data_filter* filter, void* argument) {
  filter->filter_arg_ptr = argument;
}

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
