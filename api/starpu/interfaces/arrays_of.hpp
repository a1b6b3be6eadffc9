#pragma once

#include <starpu.h>

#include <array>

#include "interfaces/array.hpp"

/// Each built-in interface as its arrays, and back. `store` leaves alone the fields that no array describes.
namespace orrery::starpu {

template <std::size_t Count>
using Arrays = std::array<Array, Count>;

struct VoidInterface {
  starpu_data_interface_id id;
};

Arrays<0> arrays_of(const VoidInterface& interface);
Arrays<1> arrays_of(const starpu_variable_interface& interface);
Arrays<1> arrays_of(const starpu_vector_interface& interface);
Arrays<1> arrays_of(const starpu_matrix_interface& interface);
Arrays<1> arrays_of(const starpu_block_interface& interface);
Arrays<1> arrays_of(const starpu_tensor_interface& interface);
Arrays<1> arrays_of(const starpu_ndim_interface& interface);
/// The CPU's format, which is the only one that outlives a task.
Arrays<1> arrays_of(const starpu_multiformat_interface& interface);
/// The values, then their columns, then the rows.
Arrays<3> arrays_of(const starpu_csr_interface& interface);
Arrays<3> arrays_of(const starpu_bcsr_interface& interface);
Arrays<3> arrays_of(const starpu_coo_interface& interface);

void store(const Arrays<0>& arrays, VoidInterface& interface);
void store(const Arrays<1>& arrays, starpu_variable_interface& interface);
void store(const Arrays<1>& arrays, starpu_vector_interface& interface);
void store(const Arrays<1>& arrays, starpu_matrix_interface& interface);
void store(const Arrays<1>& arrays, starpu_block_interface& interface);
void store(const Arrays<1>& arrays, starpu_tensor_interface& interface);
void store(const Arrays<1>& arrays, starpu_ndim_interface& interface);
void store(const Arrays<1>& arrays, starpu_multiformat_interface& interface);
void store(const Arrays<3>& arrays, starpu_csr_interface& interface);
void store(const Arrays<3>& arrays, starpu_bcsr_interface& interface);
void store(const Arrays<3>& arrays, starpu_coo_interface& interface);

template <class Interface>
Interface& interface_on(starpu_data_handle_t handle, unsigned node) {
  return *static_cast<Interface*>(starpu_data_get_interface_on_node(handle, node));
}

}  // namespace orrery::starpu

/// Define `starpu_KIND_get_FIELD`, for a field that all nodes share, and `starpu_KIND_get_local_FIELD`.
#define ORRERY_STARPU_QUERY(kind, name, field, node)                                                   \
  decltype(starpu_##kind##_interface::field) starpu_##kind##_get_##name(starpu_data_handle_t handle) { \
    return orrery::starpu::interface_on<starpu_##kind##_interface>(handle, node).field;                \
  }
#define ORRERY_STARPU_SHARED_QUERY(kind, field) ORRERY_STARPU_QUERY(kind, field, field, STARPU_MAIN_RAM)
#define ORRERY_STARPU_LOCAL_QUERY(kind, field) \
  ORRERY_STARPU_QUERY(kind, local_##field, field, starpu_worker_get_local_memory_node())
