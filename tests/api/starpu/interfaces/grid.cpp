#include "api/starpu/interfaces/grid.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace orrery::testing {

std::vector<int*> View::addresses() const {
  std::vector<int*> all{pointer<int>(start)};
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    std::vector<int*> wider;
    for (std::size_t i = 0; i < lengths[axis]; ++i) {
      for (int* element : all) wider.push_back(element + i * strides[axis]);
    }
    all = wider;
  }
  return all;
}

std::vector<int> View::values() const {
  std::vector<int> all;
  for (const int* element : addresses()) all.push_back(*element);
  return all;
}

View view_of(starpu_data_handle_t h) {
  switch (starpu_data_get_interface_id(h)) {
    case STARPU_VARIABLE_INTERFACE_ID: return {starpu_variable_get_local_ptr(h), {}, {}};
    case STARPU_VECTOR_INTERFACE_ID: return {starpu_vector_get_local_ptr(h), {starpu_vector_get_nx(h)}, {1}};
    case STARPU_MATRIX_INTERFACE_ID:
      return {starpu_matrix_get_local_ptr(h),
              {starpu_matrix_get_nx(h), starpu_matrix_get_ny(h)},
              {1, starpu_matrix_get_local_ld(h)}};
    case STARPU_BLOCK_INTERFACE_ID:
      return {starpu_block_get_local_ptr(h),
              {starpu_block_get_nx(h), starpu_block_get_ny(h), starpu_block_get_nz(h)},
              {1, starpu_block_get_local_ldy(h), starpu_block_get_local_ldz(h)}};
    case STARPU_TENSOR_INTERFACE_ID:
      return {starpu_tensor_get_local_ptr(h),
              {starpu_tensor_get_nx(h), starpu_tensor_get_ny(h), starpu_tensor_get_nz(h),
               starpu_tensor_get_nt(h)},
              {1, starpu_tensor_get_local_ldy(h), starpu_tensor_get_local_ldz(h),
               starpu_tensor_get_local_ldt(h)}};
    default: break;
  }
  View view{starpu_ndim_get_local_ptr(h), {}, {}};
  for (std::size_t i = 0; i < starpu_ndim_get_ndim(h); ++i) {
    view.lengths.push_back(starpu_ndim_get_ni(h, i));
    view.strides.push_back(starpu_ndim_get_local_ldi(h, i));
  }
  return view;
}

View view_in(void* b) {
  switch (*static_cast<starpu_data_interface_id*>(b)) {
    case STARPU_VARIABLE_INTERFACE_ID: return {STARPU_VARIABLE_GET_PTR(b), {}, {}};
    case STARPU_VECTOR_INTERFACE_ID: return {STARPU_VECTOR_GET_PTR(b), {STARPU_VECTOR_GET_NX(b)}, {1}};
    case STARPU_MATRIX_INTERFACE_ID:
      return {STARPU_MATRIX_GET_PTR(b),
              {STARPU_MATRIX_GET_NX(b), STARPU_MATRIX_GET_NY(b)},
              {1, STARPU_MATRIX_GET_LD(b)}};
    case STARPU_BLOCK_INTERFACE_ID:
      return {STARPU_BLOCK_GET_PTR(b),
              {STARPU_BLOCK_GET_NX(b), STARPU_BLOCK_GET_NY(b), STARPU_BLOCK_GET_NZ(b)},
              {1, STARPU_BLOCK_GET_LDY(b), STARPU_BLOCK_GET_LDZ(b)}};
    case STARPU_TENSOR_INTERFACE_ID:
      return {STARPU_TENSOR_GET_PTR(b),
              {STARPU_TENSOR_GET_NX(b), STARPU_TENSOR_GET_NY(b), STARPU_TENSOR_GET_NZ(b),
               STARPU_TENSOR_GET_NT(b)},
              {1, STARPU_TENSOR_GET_LDY(b), STARPU_TENSOR_GET_LDZ(b), STARPU_TENSOR_GET_LDT(b)}};
    default: break;
  }
  const std::size_t rank = STARPU_NDIM_GET_NDIM(b);
  return {STARPU_NDIM_GET_PTR(b), Numbers(STARPU_NDIM_GET_NN(b), STARPU_NDIM_GET_NN(b) + rank),
          Numbers(STARPU_NDIM_GET_LDN(b), STARPU_NDIM_GET_LDN(b) + rank)};
}

std::vector<int> values_of(starpu_data_handle_t handle) {
  EXPECT_EQ(starpu_data_acquire(handle, STARPU_R), 0);
  std::vector<int> values = view_of(handle).values();
  starpu_data_release(handle);
  return values;
}

starpu_data_handle_t register_view(starpu_data_interface_id kind, int home, View view) {
  auto& [start, n, ld] = view;
  if (home < 0) start = 0;
  starpu_data_handle_t h = nullptr;
  switch (kind) {
    case STARPU_VARIABLE_INTERFACE_ID: starpu_variable_data_register(&h, home, start, sizeof(int)); break;
    case STARPU_VECTOR_INTERFACE_ID: starpu_vector_data_register(&h, home, start, n[0], sizeof(int)); break;
    case STARPU_MATRIX_INTERFACE_ID:
      starpu_matrix_data_register(&h, home, start, ld[1], n[0], n[1], sizeof(int));
      break;
    case STARPU_BLOCK_INTERFACE_ID:
      starpu_block_data_register(&h, home, start, ld[1], ld[2], n[0], n[1], n[2], sizeof(int));
      break;
    case STARPU_TENSOR_INTERFACE_ID:
      starpu_tensor_data_register(&h, home, start, ld[1], ld[2], ld[3], n[0], n[1], n[2], n[3], sizeof(int));
      break;
    default: starpu_ndim_data_register(&h, home, start, ld.data(), n.data(), n.size(), sizeof(int));
  }
  return h;
}

Grid::Grid(const Numbers& lengths) {
  std::uint32_t size = 1;
  for (const std::uint32_t length : lengths) {
    view.strides.push_back(size);
    size = size * length + 2;
  }
  cells.resize(size);
  std::iota(cells.begin(), cells.end(), 0);
  view.start = address(cells.data());
  view.lengths = lengths;
}

View Grid::box(const Numbers& corner, const Numbers& lengths) const {
  const auto first = std::inner_product(corner.begin(), corner.end(), view.strides.begin(), std::size_t{0});
  return {address(&cells[first]), lengths, view.strides};
}

void negate(const View& view) {
  for (int* element : view.addresses()) *element = -*element - 1;
}

std::vector<int> cells_after_negating(const Numbers& lengths) {
  const Grid grid{lengths};
  negate(grid.view);
  return grid.cells;
}

void run_on(starpu_worker_archtype worker, starpu_data_handle_t handle, starpu_data_access_mode mode,
            std::function<void(void*)> kernel) {
  starpu_codelet codelet{};
  auto& function = worker == STARPU_CPU_WORKER    ? codelet.cpu_funcs[0]
                   : worker == STARPU_CUDA_WORKER ? codelet.cuda_funcs[0]
                                                  : codelet.opencl_funcs[0];
  function = [](void** buffers, void* body) { (*static_cast<decltype(kernel)*>(body))(buffers[0]); };
  codelet.nbuffers = 1;
  codelet.modes[0] = mode;
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->handles[0] = handle;
  task->cl_arg = &kernel;
  task->synchronous = 1;
  ASSERT_EQ(starpu_task_submit(task), 0);
}

std::vector<int> download(std::uintptr_t buffer, std::size_t offset, std::size_t count) {
  std::vector<int> values(count);
  starpu_interface_copy(buffer, offset, starpu_worker_get_local_memory_node(), address(values.data()), 0,
                        STARPU_MAIN_RAM, count * sizeof(int), nullptr);
  return values;
}

void upload(const std::vector<int>& values, std::uintptr_t buffer, std::size_t offset) {
  starpu_interface_copy(address(values.data()), 0, STARPU_MAIN_RAM, buffer, offset,
                        starpu_worker_get_local_memory_node(), values.size() * sizeof(int), nullptr);
}

}  // namespace orrery::testing
