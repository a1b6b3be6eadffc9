#pragma once

#include <starpu.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace orrery::testing {

using Numbers = std::vector<std::uint32_t>;

/// Where the integers of a dense interface lie.
struct View {
  std::uintptr_t start = 0;
  Numbers lengths;
  Numbers strides;

  /// The address of each element, x fastest.
  std::vector<int*> addresses() const;
  std::vector<int> values() const;
};

/// Through the queries, on the caller's node.
View view_of(starpu_data_handle_t handle);
/// Through the macros, in a kernel.
View view_in(void* buffer);
/// Acquires the handle for the time of the reading.
std::vector<int> values_of(starpu_data_handle_t handle);
starpu_data_handle_t register_view(starpu_data_interface_id kind, int home, View view);

/// An array with a gap after each row, plane and so on. Every cell, also in the gaps, holds its own position.
struct Grid {
  explicit Grid(const Numbers& lengths);
  View box(const Numbers& corner, const Numbers& lengths) const;

  std::vector<int> cells;
  View view;
};

struct DenseKind {
  const char* name;
  starpu_data_interface_id id;
  starpu_data_interface_ops* ops;
  Numbers lengths;
};

inline const std::vector<DenseKind> dense_kinds{
    {"Variable", STARPU_VARIABLE_INTERFACE_ID, &starpu_interface_variable_ops, {}},
    {"Vector", STARPU_VECTOR_INTERFACE_ID, &starpu_interface_vector_ops, {7}},
    {"Matrix", STARPU_MATRIX_INTERFACE_ID, &starpu_interface_matrix_ops, {5, 3}},
    {"Block", STARPU_BLOCK_INTERFACE_ID, &starpu_interface_block_ops, {4, 3, 2}},
    {"Tensor", STARPU_TENSOR_INTERFACE_ID, &starpu_interface_tensor_ops, {5, 4, 3, 2}},
    {"Ndim0", STARPU_NDIM_INTERFACE_ID, &starpu_interface_ndim_ops, {}},
    {"Ndim6", STARPU_NDIM_INTERFACE_ID, &starpu_interface_ndim_ops, {3, 2, 1, 4, 2, 3}}};

/// Turns each element x into -x - 1, which changes 0 too.
void negate(const View& view);
std::vector<int> cells_after_negating(const Numbers& lengths);

/// Runs `kernel` on the handle's interface as a task on a worker of that kind, and waits for it.
void run_on(starpu_worker_archtype worker, starpu_data_handle_t handle, starpu_data_access_mode mode,
            std::function<void(void*)> kernel);

/// In a kernel: copies between the host and a buffer on the worker's node.
std::vector<int> download(std::uintptr_t buffer, std::size_t offset, std::size_t count);
void upload(const std::vector<int>& values, std::uintptr_t buffer, std::size_t offset);

template <class T>
T* pointer(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);
}
inline std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace orrery::testing
