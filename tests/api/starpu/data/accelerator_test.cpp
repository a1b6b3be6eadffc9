#include "pairs.hpp"

namespace orrery::testing {
namespace {

/// With one CUDA or OpenCL device, as memory node 1.
class DataOnAccelerator : public StarpuUnstartedTest, public ::testing::WithParamInterface<unsigned> {
 protected:
  static constexpr unsigned device = 1;

  void SetUp() override {
    (GetParam() == STARPU_CUDA ? conf.ncuda : conf.nopencl) = 1;
    set_variable("STARPU_OPENCL_ON_CPUS", "1");
    if (starpu_init(&conf) != 0 || starpu_memory_nodes_get_count() != 2) GTEST_SKIP() << "no such device";
  }

  static Numbers download(std::uintptr_t buffer, std::size_t count) {
    Numbers numbers(count);
    starpu_interface_copy(buffer, 0, device, address(numbers.data()), 0, 0, count * sizeof(int), nullptr);
    return numbers;
  }
  static void add_in(std::uintptr_t buffer, std::size_t count, int amount) {
    Numbers numbers = download(buffer, count);
    for (int& number : numbers) number += amount;
    starpu_interface_copy(address(numbers.data()), 0, 0, buffer, 0, device, count * sizeof(int), nullptr);
  }
  static std::uintptr_t buffer_of(Handle vector) {
    return STARPU_VECTOR_GET_DEV_HANDLE(starpu_data_get_interface_on_node(vector, device));
  }
  static void add_on_device(Handle vector, int amount) {
    const auto kernel = [amount](void** buffers) {
      add_in(STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), STARPU_VECTOR_GET_NX(buffers[0]), amount);
    };
    run({{vector, STARPU_RW}}, kernel, GetParam());
  }
};

TEST_P(DataOnAccelerator, PlannedViewsSeeWhatTheOthersWroteThere) {
  Handle whole = temporary(6);
  const auto halves = plan(whole, 2);
  const auto thirds = plan(whole, 3);
  count_from(whole, 0);
  add_on_device(whole, 10);
  add_on_device(halves[1], 100);
  add_on_device(thirds[1], 1000);
  EXPECT_EQ(contents(halves[0]), (Numbers{10, 11, 1012}));
  add_on_device(halves[1], 1);
  add_on_device(whole, 10000);
  EXPECT_EQ(contents(whole), (Numbers{10010, 10011, 11012, 11114, 10115, 10116}));
  starpu_data_unregister(whole);
}

TEST_P(DataOnAccelerator, AStridedChildArrivesPacked) {
  Numbers numbers(8);
  Handle matrix = nullptr;
  starpu_matrix_data_register(&matrix, STARPU_MAIN_RAM, address(numbers.data()), 4, 4, 2, sizeof(int));
  const auto kernel = [](void** buffers) {
    EXPECT_EQ(STARPU_MATRIX_GET_LD(buffers[0]), 2U);
    add_in(STARPU_MATRIX_GET_DEV_HANDLE(buffers[0]), 4, 7);
  };
  run({{plan(matrix, 2, starpu_matrix_filter_block)[1], STARPU_RW}}, kernel, GetParam());
  starpu_data_unregister(matrix);
  EXPECT_EQ(numbers, (Numbers{0, 0, 7, 7, 0, 0, 7, 7}));
}

TEST_P(DataOnAccelerator, AnInterfaceOfTheProgramsGetsABufferForEachArray) {
  Numbers left = counting(5);
  Numbers right = counting(5);
  Handle given = register_pairs(left, right);
  Handle copy = nullptr;
  ASSERT_EQ(starpu_data_dup_ro(&copy, given, 1), 0);
  const auto kernel = [](void** buffers) {
    add_in(pairs_in(buffers[0]).arrays[0], 5, 1);
    add_in(pairs_in(buffers[0]).arrays[1], 5, 20);
  };
  run({{copy, STARPU_RW}}, kernel, GetParam());
  ASSERT_EQ(starpu_data_cpy(given, copy, 1, nullptr, nullptr), 0);
  run({{given, STARPU_RW}}, kernel, GetParam());
  starpu_data_unregister(copy);
  starpu_data_unregister(given);
  EXPECT_EQ(left, counting(5, 2));
  EXPECT_EQ(right, counting(5, 40));
  EXPECT_EQ(Pairs::live, 0);
}

TEST_P(DataOnAccelerator, TheProgramMayAcquireItThere) {
  Numbers numbers = counting(4);
  Handle handle = borrow(numbers);
  add(handle, 1);
  ASSERT_EQ(starpu_data_acquire_on_node(handle, device, STARPU_RW), 0);
  starpu_task_wait_for_all();
  add_in(buffer_of(handle), 4, 10);
  starpu_data_release_on_node(handle, device);
  add(handle, 100);
  ASSERT_EQ(starpu_data_acquire_on_node(handle, device, STARPU_R), 0);
  EXPECT_EQ(download(buffer_of(handle), 4), counting(4, 111));
  starpu_data_release_on_node(handle, device);
  starpu_data_unregister(handle);
}

TEST_P(DataOnAccelerator, ItsHomeMayBeThere) {
  const std::uintptr_t buffer = starpu_malloc_on_node(device, 16);
  const Numbers first = counting(4);
  starpu_interface_copy(address(first.data()), 0, 0, buffer, 0, device, 16, nullptr);
  Handle handle = nullptr;
  starpu_vector_data_register(&handle, device, buffer, 4, sizeof(int));
  add(handle, 1);
  add_on_device(handle, 10);
  starpu_data_unregister(handle);
  EXPECT_EQ(download(buffer, 4), counting(4, 11));
  starpu_free_on_node(device, buffer, 16);
}

TEST_P(DataOnAccelerator, FetchesAndEvictionsMoveIt) {
  Numbers numbers = counting(4);
  Handle handle = borrow(numbers);
  EXPECT_EQ(starpu_data_is_on_node(handle, device), 0U);
  ASSERT_EQ(starpu_data_prefetch_on_node(handle, device, 0), 0);
  EXPECT_EQ(starpu_data_is_on_node(handle, device), 1U);
  EXPECT_EQ(download(buffer_of(handle), 4), numbers);
  add_on_device(handle, 5);
  ASSERT_EQ(starpu_data_prefetch_on_node(handle, device, 0), 0);
  EXPECT_EQ(starpu_data_evict_from_node(handle, STARPU_MAIN_RAM), -1);
  ASSERT_EQ(starpu_data_evict_from_node(handle, device), 0);
  EXPECT_EQ(starpu_data_test_if_allocated_on_node(handle, device), 0U);
  EXPECT_EQ(numbers, counting(4, 5));
  starpu_data_unregister(handle);
}

TEST_P(DataOnAccelerator, AWriteThroughMaskCopiesEachWriteThere) {
  Handle handle = temporary(4);
  starpu_data_set_wt_mask(handle, 1U << device);
  count_from(handle, 3);
  ASSERT_EQ(starpu_data_acquire_on_node(handle, STARPU_ACQUIRE_NO_NODE, STARPU_RW), 0);
  ASSERT_EQ(starpu_data_is_on_node(handle, device), 1U);
  EXPECT_EQ(download(buffer_of(handle), 4), counting(4, 3));
  starpu_data_release_on_node(handle, STARPU_ACQUIRE_NO_NODE);
  starpu_data_unregister(handle);
}

INSTANTIATE_TEST_SUITE_P(, DataOnAccelerator, ::testing::Values(STARPU_CUDA, STARPU_OPENCL),
                         [](const auto& kind) { return kind.param == STARPU_CUDA ? "Cuda" : "OpenCl"; });

}  // namespace
}  // namespace orrery::testing
