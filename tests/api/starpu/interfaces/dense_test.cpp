#include "api/starpu/fixture.hpp"
#include "api/starpu/interfaces/grid.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;

class StarpuDense : public StarpuTest, public ::testing::WithParamInterface<DenseKind> {
 protected:
  starpu_data_handle_t registered(const View& view, int node = STARPU_MAIN_RAM) {
    return register_view(GetParam().id, node, view);
  }

  Grid grid{GetParam().lengths};
};
INSTANTIATE_TEST_SUITE_P(, StarpuDense, ::testing::ValuesIn(dense_kinds),
                         [](const auto& kind) { return kind.param.name; });

TEST_P(StarpuDense, QueriesGiveWhatWasRegistered) {
  starpu_data_handle_t handle = registered(grid.view);
  const View view = view_of(handle);
  EXPECT_EQ(starpu_data_get_interface_id(handle), GetParam().id);
  EXPECT_EQ(view.start, grid.view.start);
  EXPECT_EQ(view.lengths, grid.view.lengths);
  EXPECT_EQ(view.strides, grid.view.strides);
  EXPECT_EQ(starpu_data_get_size(handle), view.addresses().size() * sizeof(int));
  EXPECT_EQ(starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM), grid.cells.data());
  starpu_data_unregister(handle);
}

TEST_P(StarpuDense, AKernelWritesTheElementsAndNotTheGaps) {
  starpu_data_handle_t handle = registered(grid.view);
  run_on(STARPU_CPU_WORKER, handle, STARPU_RW, [](void* buffer) { negate(view_in(buffer)); });
  starpu_data_unregister(handle);
  EXPECT_EQ(grid.cells, cells_after_negating(grid.view.lengths));
}

TEST_P(StarpuDense, DataWithNoHomeHasNoGaps) {
  starpu_data_handle_t handle = registered(grid.view);
  starpu_data_handle_t copy = registered(grid.view, -1);
  ASSERT_EQ(starpu_data_cpy(copy, handle, 0, nullptr, nullptr), 0);
  EXPECT_EQ(values_of(copy), grid.view.values());
  run_on(STARPU_CPU_WORKER, copy, STARPU_RW, [](void* buffer) {
    const std::vector<int*> all = view_in(buffer).addresses();
    EXPECT_EQ(all.back() + 1, all.front() + all.size());
    negate(view_in(buffer));
  });
  ASSERT_EQ(starpu_data_cpy(handle, copy, 0, nullptr, nullptr), 0);
  starpu_data_unregister(copy);
  starpu_data_unregister(handle);
  EXPECT_EQ(grid.cells, cells_after_negating(grid.view.lengths));
}

TEST_P(StarpuDense, ThePackedFormIsTheElementsInOrder) {
  starpu_data_handle_t handle = registered(grid.view);
  void* packed = nullptr;
  starpu_ssize_t bytes = 0;
  ASSERT_EQ(starpu_data_pack(handle, &packed, &bytes), 0);
  const View flat{address(packed), {static_cast<std::uint32_t>(bytes / sizeof(int))}, {1}};
  EXPECT_EQ(flat.values(), grid.view.values());
  negate(flat);
  ASSERT_EQ(starpu_data_unpack(handle, packed, bytes), 0);
  starpu_data_unregister(handle);
  EXPECT_EQ(grid.cells, cells_after_negating(grid.view.lengths));
}

TEST_P(StarpuDense, OnlyTheElementsAreInside) {
  starpu_data_handle_t handle = registered(grid.view);
  std::vector<int> inside;
  for (int& cell : grid.cells) {
    if (starpu_data_pointer_is_inside(handle, STARPU_MAIN_RAM, &cell) == 1) inside.push_back(cell);
  }
  EXPECT_EQ(inside, grid.view.values());
  starpu_data_unregister(handle);
}

TEST_P(StarpuDense, TheFootprintFollowsTheLengthsAndNotTheStrides) {
  const starpu_data_interface_ops& ops = *GetParam().ops;
  starpu_data_handle_t handle = registered(grid.view);
  const auto expect_same = [&](starpu_data_handle_t other, bool same) {
    EXPECT_EQ(ops.footprint(handle) == ops.footprint(other), same);
    EXPECT_EQ(ops.compare(starpu_data_get_interface_on_node(handle, 0),
                          starpu_data_get_interface_on_node(other, 0)),
              same ? 1 : 0);
    starpu_data_unregister(other);
  };
  expect_same(registered(grid.view, -1), true);
  for (std::size_t axis = 0; axis < grid.view.lengths.size(); ++axis) {
    View longer = grid.view;
    ++longer.lengths[axis];
    expect_same(registered(longer, -1), false);
  }
  starpu_data_unregister(handle);
}

TEST_P(StarpuDense, ARegisteredPointerReceivesTheData) {
  starpu_data_handle_t handle = registered(grid.view, -1);
  auto [start, n, ld] = grid.view;
  switch (GetParam().id) {
    case STARPU_VARIABLE_INTERFACE_ID: starpu_variable_ptr_register(handle, 0, start, start, 0); break;
    case STARPU_VECTOR_INTERFACE_ID: starpu_vector_ptr_register(handle, 0, start, start, 0); break;
    case STARPU_MATRIX_INTERFACE_ID: starpu_matrix_ptr_register(handle, 0, start, start, 0, ld[1]); break;
    case STARPU_BLOCK_INTERFACE_ID:
      starpu_block_ptr_register(handle, 0, start, start, 0, ld[1], ld[2]);
      break;
    case STARPU_TENSOR_INTERFACE_ID:
      starpu_tensor_ptr_register(handle, 0, start, start, 0, ld[1], ld[2], ld[3]);
      break;
    default: starpu_ndim_ptr_register(handle, 0, start, start, 0, ld.data());
  }
  const Grid source{n};
  negate(source.view);
  starpu_data_handle_t from = registered(source.view);
  ASSERT_EQ(starpu_data_cpy(handle, from, 0, nullptr, nullptr), 0);
  EXPECT_EQ(values_of(handle), source.view.values());
  EXPECT_EQ(grid.cells, source.cells);
  starpu_data_unregister(from);
  starpu_data_unregister(handle);
}

using StarpuKinds = StarpuTest;

TEST_F(StarpuKinds, AnAllocationSizeGivesRoomBeyondTheElements) {
  starpu_data_handle_t vector = nullptr;
  starpu_data_handle_t matrix = nullptr;
  starpu_vector_data_register_allocsize(&vector, -1, 0, 2, sizeof(int), 4096);
  starpu_matrix_data_register_allocsize(&matrix, -1, 0, 2, 2, 3, sizeof(int), 8192);
  EXPECT_EQ(starpu_vector_get_allocsize(vector), 4096U);
  EXPECT_EQ(starpu_matrix_get_allocsize(matrix), 8192U);
  EXPECT_EQ(starpu_data_get_size(matrix), 6 * sizeof(int));
  EXPECT_EQ(starpu_data_get_alloc_size(matrix), 8192U);
  run_on(STARPU_CPU_WORKER, vector, STARPU_W, [](void* buffer) {
    STARPU_VECTOR_SET_NX(buffer, STARPU_VECTOR_GET_ALLOCSIZE(buffer) / sizeof(int));
    for (int* element : view_in(buffer).addresses()) *element = 7;
  });
  EXPECT_EQ(values_of(vector), std::vector(1024, 7));
  starpu_data_unregister(vector);
  starpu_data_unregister(matrix);
}

TEST_F(StarpuKinds, AnEmptyVectorCanBeUsed) {
  starpu_data_handle_t empty = register_view(STARPU_VECTOR_INTERFACE_ID, -1, {0, {0}, {1}});
  Numbers lengths;
  run_on(STARPU_CPU_WORKER, empty, STARPU_W, [&](void* buffer) { lengths = view_in(buffer).lengths; });
  EXPECT_THAT(lengths, ElementsAre(0));
  starpu_data_unregister(empty);
}

TEST_F(StarpuKinds, VoidDataOrdersTasksAndHasNoSize) {
  starpu_data_handle_t token = nullptr;
  starpu_void_data_register(&token);
  EXPECT_EQ(starpu_data_get_size(token), 0U);
  static std::vector<int> order;
  order.clear();
  starpu_codelet append{
      .cpu_funcs = {[](void**, void* number) { order.push_back(*static_cast<int*>(number)); }},
      .nbuffers = 1,
      .modes = {STARPU_RW}};
  Grid numbers{{200}};
  for (int& number : numbers.cells) {
    starpu_task* task = starpu_task_create();
    task->cl = &append;
    task->handles[0] = token;
    task->cl_arg = &number;
    ASSERT_EQ(starpu_task_submit(task), 0);
  }
  starpu_data_unregister(token);
  starpu_task_wait_for_all();
  EXPECT_EQ(order, numbers.cells);
}

TEST_F(StarpuKinds, MultiformatDataNeedsNoConversionOnCpus) {
  std::vector<int> pairs{1, 2, 3, 4};
  starpu_multiformat_data_interface_ops formats{.cpu_elemsize = 2 * sizeof(int)};
  starpu_data_handle_t handle = nullptr;
  starpu_multiformat_data_register(&handle, STARPU_MAIN_RAM, pairs.data(), 2, &formats);
  EXPECT_EQ(starpu_data_get_size(handle), 4 * sizeof(int));
  run_on(STARPU_CPU_WORKER, handle, STARPU_RW, [](void* buffer) {
    negate({address(STARPU_MULTIFORMAT_GET_CPU_PTR(buffer)), {STARPU_MULTIFORMAT_GET_NX(buffer)}, {2}});
  });
  starpu_data_unregister(handle);
  EXPECT_THAT(pairs, ElementsAre(-2, 2, -4, 4));
}

TEST_F(StarpuKinds, ADescriptionGivesTheKindAndTheShape) {
  starpu_matrix_interface matrix{.nx = 5, .ny = 3, .ld = 9, .elemsize = 8};
  std::string text(16, ' ');
  text.resize(starpu_interface_matrix_ops.describe(&matrix, text.data(), text.size()));
  EXPECT_EQ(text, "M5x3x8");
}

TEST_F(StarpuKinds, UnpackingAnotherSizeEndsTheJob) {
  Grid grid{{3}};
  starpu_data_handle_t handle = register_view(STARPU_VECTOR_INTERFACE_ID, STARPU_MAIN_RAM, grid.view);
  EXPECT_MISUSE(starpu_data_peek(handle, grid.cells.data(), 8), "8 bytes cannot be unpacked into data of 12");
  starpu_data_unregister(handle);
}

}  // namespace
}  // namespace orrery::testing
