// Registration and queries of the dense interfaces.

#include <span>
#include <string>

#include "interfaces/arrays_of.hpp"
#include "runtime/base.hpp"

using namespace orrery::starpu;

namespace {

/// `strides` are those of the last axes.
template <class Interface>
void register_pointer(starpu_data_handle_t handle, unsigned node, Start start,
                      std::span<const uint32_t> strides = {}) noexcept {
  guarded([&] {
    auto& interface = interface_on<Interface>(handle, node);
    Arrays<1> arrays = arrays_of(interface);
    arrays[0].start = start;
    auto axis = arrays[0].axes.end() - std::ssize(strides);
    for (const uint32_t stride : strides) (axis++)->stride = stride;
    store(arrays, interface);
  });
  starpu_data_ptr_register(handle, node);
}

std::size_t checked_axis(starpu_data_handle_t handle, std::size_t axis) noexcept {
  const std::size_t rank = starpu_ndim_get_ndim(handle);
  if (axis >= rank)
    fail("an array of " + std::to_string(rank) + " dimensions has no dimension " + std::to_string(axis));
  return axis;
}

template <class Interface>
void register_interface(starpu_data_handle_t* handle, int home_node, starpu_data_interface_ops& ops,
                        uintptr_t ptr, Interface interface) {
  interface.id = ops.interfaceid;
  interface.ptr = interface.dev_handle = ptr;
  starpu_data_register(handle, home_node, &interface, &ops);
}

}  // namespace

void starpu_void_data_register(starpu_data_handle_t* handle) {
  VoidInterface interface{STARPU_VOID_INTERFACE_ID};
  starpu_data_register(handle, STARPU_MAIN_RAM, &interface, &starpu_interface_void_ops);
}

void starpu_variable_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, size_t size) {
  register_interface(handle, home_node, starpu_interface_variable_ops, ptr,
                     starpu_variable_interface{.elemsize = size});
}

void starpu_vector_data_register_allocsize(starpu_data_handle_t* handle, int home_node, uintptr_t ptr,
                                           uint32_t nx, size_t elemsize, size_t allocsize) {
  register_interface(handle, home_node, starpu_interface_vector_ops, ptr,
                     starpu_vector_interface{.nx = nx, .elemsize = elemsize, .allocsize = allocsize});
}

void starpu_vector_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t nx,
                                 size_t elemsize) {
  starpu_vector_data_register_allocsize(handle, home_node, ptr, nx, elemsize, elemsize * nx);
}

void starpu_matrix_data_register_allocsize(starpu_data_handle_t* handle, int home_node, uintptr_t ptr,
                                           uint32_t ld, uint32_t nx, uint32_t ny, size_t elemsize,
                                           size_t allocsize) {
  register_interface(
      handle, home_node, starpu_interface_matrix_ops, ptr,
      starpu_matrix_interface{.nx = nx, .ny = ny, .ld = ld, .elemsize = elemsize, .allocsize = allocsize});
}

void starpu_matrix_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ld,
                                 uint32_t nx, uint32_t ny, size_t elemsize) {
  starpu_matrix_data_register_allocsize(handle, home_node, ptr, ld, nx, ny, elemsize, elemsize * nx * ny);
}

void starpu_block_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy,
                                uint32_t ldz, uint32_t nx, uint32_t ny, uint32_t nz, size_t elemsize) {
  register_interface(
      handle, home_node, starpu_interface_block_ops, ptr,
      starpu_block_interface{.nx = nx, .ny = ny, .nz = nz, .ldy = ldy, .ldz = ldz, .elemsize = elemsize});
}

void starpu_tensor_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t ldy,
                                 uint32_t ldz, uint32_t ldt, uint32_t nx, uint32_t ny, uint32_t nz,
                                 uint32_t nt, size_t elemsize) {
  register_interface(
      handle, home_node, starpu_interface_tensor_ops, ptr,
      starpu_tensor_interface{
          .nx = nx, .ny = ny, .nz = nz, .nt = nt, .ldy = ldy, .ldz = ldz, .ldt = ldt, .elemsize = elemsize});
}

void starpu_ndim_data_register(starpu_data_handle_t* handle, int home_node, uintptr_t ptr, uint32_t* ldn,
                               uint32_t* nn, size_t ndim, size_t elemsize) {
  register_interface(handle, home_node, starpu_interface_ndim_ops, ptr,
                     starpu_ndim_interface{.nn = nn, .ldn = ldn, .ndim = ndim, .elemsize = elemsize});
}

void starpu_variable_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                  uintptr_t dev_handle, size_t offset) {
  register_pointer<starpu_variable_interface>(handle, node, {ptr, dev_handle, offset});
}

void starpu_vector_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                uintptr_t dev_handle, size_t offset) {
  register_pointer<starpu_vector_interface>(handle, node, {ptr, dev_handle, offset});
}

void starpu_matrix_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                uintptr_t dev_handle, size_t offset, uint32_t ld) {
  register_pointer<starpu_matrix_interface>(handle, node, {ptr, dev_handle, offset}, std::array{ld});
}

void starpu_block_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                               uintptr_t dev_handle, size_t offset, uint32_t ldy, uint32_t ldz) {
  register_pointer<starpu_block_interface>(handle, node, {ptr, dev_handle, offset}, std::array{ldy, ldz});
}

void starpu_tensor_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr,
                                uintptr_t dev_handle, size_t offset, uint32_t ldy, uint32_t ldz,
                                uint32_t ldt) {
  register_pointer<starpu_tensor_interface>(handle, node, {ptr, dev_handle, offset},
                                            std::array{ldy, ldz, ldt});
}

void starpu_ndim_ptr_register(starpu_data_handle_t handle, unsigned node, uintptr_t ptr, uintptr_t dev_handle,
                              size_t offset, uint32_t* ldn) {
  register_pointer<starpu_ndim_interface>(handle, node, {ptr, dev_handle, offset},
                                          {ldn, starpu_ndim_get_ndim(handle)});
}

uint32_t starpu_ndim_get_ni(starpu_data_handle_t handle, size_t i) {
  return starpu_ndim_get_nn(handle)[checked_axis(handle, i)];
}

uint32_t starpu_ndim_get_local_ldi(starpu_data_handle_t handle, size_t i) {
  return starpu_ndim_get_local_ldn(handle)[checked_axis(handle, i)];
}

ORRERY_STARPU_SHARED_QUERY(variable, elemsize)
ORRERY_STARPU_LOCAL_QUERY(variable, ptr)

ORRERY_STARPU_SHARED_QUERY(vector, nx)
ORRERY_STARPU_SHARED_QUERY(vector, elemsize)
ORRERY_STARPU_SHARED_QUERY(vector, allocsize)
ORRERY_STARPU_LOCAL_QUERY(vector, ptr)

ORRERY_STARPU_SHARED_QUERY(matrix, nx)
ORRERY_STARPU_SHARED_QUERY(matrix, ny)
ORRERY_STARPU_SHARED_QUERY(matrix, elemsize)
ORRERY_STARPU_SHARED_QUERY(matrix, allocsize)
ORRERY_STARPU_LOCAL_QUERY(matrix, ptr)
ORRERY_STARPU_LOCAL_QUERY(matrix, ld)

ORRERY_STARPU_SHARED_QUERY(block, nx)
ORRERY_STARPU_SHARED_QUERY(block, ny)
ORRERY_STARPU_SHARED_QUERY(block, nz)
ORRERY_STARPU_SHARED_QUERY(block, elemsize)
ORRERY_STARPU_LOCAL_QUERY(block, ptr)
ORRERY_STARPU_LOCAL_QUERY(block, ldy)
ORRERY_STARPU_LOCAL_QUERY(block, ldz)

ORRERY_STARPU_SHARED_QUERY(tensor, nx)
ORRERY_STARPU_SHARED_QUERY(tensor, ny)
ORRERY_STARPU_SHARED_QUERY(tensor, nz)
ORRERY_STARPU_SHARED_QUERY(tensor, nt)
ORRERY_STARPU_SHARED_QUERY(tensor, elemsize)
ORRERY_STARPU_LOCAL_QUERY(tensor, ptr)
ORRERY_STARPU_LOCAL_QUERY(tensor, ldy)
ORRERY_STARPU_LOCAL_QUERY(tensor, ldz)
ORRERY_STARPU_LOCAL_QUERY(tensor, ldt)

ORRERY_STARPU_SHARED_QUERY(ndim, nn)
ORRERY_STARPU_SHARED_QUERY(ndim, ndim)
ORRERY_STARPU_SHARED_QUERY(ndim, elemsize)
ORRERY_STARPU_LOCAL_QUERY(ndim, ptr)
ORRERY_STARPU_LOCAL_QUERY(ndim, ldn)
