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
    ASSERT_EQ(starpu_init(&conf), 0);
    if (starpu_memory_nodes_get_count() != 2) GTEST_SKIP() << "no such device";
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

TEST_P(DataOnAccelerator, ReductionMethodsNeedNoCpuImplementation) {
  starpu_codelet clear{};
  clear.cuda_funcs[0] = clear.opencl_funcs[0] = [](void** buffers, void*) {
    const Numbers zeros(2);
    starpu_interface_copy(address(zeros.data()), 0, 0, STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), 0, device,
                          2 * sizeof(int), nullptr);
  };
  starpu_codelet sum{};
  sum.cuda_funcs[0] = sum.opencl_funcs[0] = [](void** buffers, void*) {
    add_in(STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), 2,
           download(STARPU_VECTOR_GET_DEV_HANDLE(buffers[1]), 2)[0]);
  };
  Handle total = temporary(2);
  starpu_data_set_reduction_methods(total, &sum, &clear);
  for (int round = 1; round <= 2; ++round) {
    for (int term = 1; term <= 10; ++term) {
      run(
          {{total, STARPU_REDUX}},
          [term](void** buffers) { add_in(STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]), 2, term); }, GetParam());
      add(total, 100, STARPU_REDUX);
    }
    EXPECT_EQ(contents(total), Numbers(2, 1055 * round));
  }
  starpu_data_unregister(total);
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

TEST_P(DataOnAccelerator, ALargeHomeOfTheProgramsInterfaceMovesWholeHoweverItsArraysLie) {
  constexpr std::size_t count = 1 << 16;
  int* block = nullptr;
  ASSERT_EQ(starpu_malloc(reinterpret_cast<void**>(&block), 3 * count * sizeof(int)), 0);
  // Only the first is laid out as on the device, and can be copied with no staging.
  for (const auto& [left, right] : {std::pair{0, 1}, {1, 0}, {0, 2}}) {
    std::iota(block, block + 3 * count, 0);
    Numbers expected(block, block + 3 * count);
    Pairs pairs{{address(block + left * count), address(block + right * count)}, count};
    Handle given = nullptr;
    starpu_data_register(&given, STARPU_MAIN_RAM, &pairs, &pairs_ops());
    const auto kernel = [](void** buffers) {
      add_in(pairs_in(buffers[0]).arrays[0], count, 1);
      add_in(pairs_in(buffers[0]).arrays[1], count, 20);
    };
    run({{given, STARPU_RW}}, kernel, GetParam());
    starpu_data_unregister(given);
    for (int& number : std::span{expected}.subspan(left * count, count)) number += 1;
    for (int& number : std::span{expected}.subspan(right * count, count)) number += 20;
    EXPECT_TRUE(std::ranges::equal(expected, std::span{block, 3 * count})) << left << ", " << right;
  }
  starpu_free(block);
  EXPECT_EQ(Pairs::live, 0);
}

TEST_P(DataOnAccelerator, ATaskThatRunsNowhereLeavesTheContentsWhereTheyAre) {
  for (const auto mode : {STARPU_W, STARPU_RW}) {
    Numbers numbers = counting(4);
    Handle handle = borrow(numbers);
    starpu_codelet nowhere{.where = STARPU_NOWHERE, .nbuffers = 1, .modes = {mode}};
    add_on_device(handle, 10);
    ASSERT_EQ(starpu_task_insert(&nowhere, mode, handle, STARPU_TASK_SYNCHRONOUS, 1, 0), 0);
    EXPECT_EQ(starpu_data_is_on_node(handle, device), 1U);
    starpu_data_unregister(handle);
    EXPECT_EQ(numbers, counting(4, 10));
  }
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

TEST_P(DataOnAccelerator, AChangeOfShapeHoldsOnEveryNode) {
  Numbers numbers = counting(16);
  Handle matrix = nullptr;
  starpu_matrix_data_register(&matrix, STARPU_MAIN_RAM, address(numbers.data()), 4, 4, 4, sizeof(int));
  run({{matrix, STARPU_RW}}, [](void** buffers) { STARPU_MATRIX_SET_NX(buffers[0], 3); });
  Numbers seen;
  const auto narrow = [&](void** buffers) {
    seen.push_back(static_cast<int>(STARPU_MATRIX_GET_NX(buffers[0])));
    seen.push_back(download(STARPU_MATRIX_GET_DEV_HANDLE(buffers[0]), 16)[STARPU_MATRIX_GET_LD(buffers[0])]);
    STARPU_MATRIX_SET_NX(buffers[0], STARPU_MATRIX_GET_NX(buffers[0]) - 1);
  };
  run({{matrix, STARPU_RW}}, narrow, GetParam());
  run({{matrix, STARPU_RW}}, narrow, GetParam());
  run({{matrix, STARPU_R}},
      [&](void** buffers) { seen.push_back(static_cast<int>(STARPU_MATRIX_GET_NX(buffers[0]))); });
  starpu_data_unregister(matrix);
  EXPECT_EQ(seen, (Numbers{3, 4, 2, 4, 1}));
}

TEST_P(DataOnAccelerator, TheFieldsOfAProgramsInterfaceFollowItsData) {
  Numbers left = counting(5);
  Numbers right = counting(5);
  Handle given = register_pairs(left, right);
  const auto step = [](void** buffers) { pairs_in(buffers[0]).used = 10 * pairs_in(buffers[0]).used + 1; };
  for (const unsigned where :
       {GetParam(), unsigned{STARPU_CPU}, GetParam(), GetParam(), unsigned{STARPU_CPU}})
    run({{given, STARPU_RW}}, step, where);
  int used = 0;
  run({{given, STARPU_R}}, [&](void** buffers) { used = pairs_in(buffers[0]).used; });
  starpu_data_unregister(given);
  EXPECT_EQ(used, 11111);
  EXPECT_EQ(right, counting(5));
}

TEST_P(DataOnAccelerator, AScratchHandleMayBeUnregisteredAtOnce) {
  Numbers numbers = counting(4);
  Handle handle = borrow(numbers);
  Handle workspace = temporary(7);
  const auto kernel = [](void** buffers) {
    add_in(STARPU_VECTOR_GET_DEV_HANDLE(buffers[1]), 4, static_cast<int>(STARPU_VECTOR_GET_NX(buffers[0])));
  };
  for (int task = 0; task < 10; ++task)
    run({{workspace, STARPU_SCRATCH}, {handle, STARPU_RW}}, kernel, GetParam());
  starpu_data_unregister_submit(workspace);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers, counting(4, 70));
}

TEST_P(DataOnAccelerator, AShapeThatCannotReachAStridedHomeEndsTheJob) {
  const auto narrow_there = [] {
    Numbers numbers(16);
    Handle matrix = nullptr;
    starpu_matrix_data_register(&matrix, STARPU_MAIN_RAM, address(numbers.data()), 4, 3, 4, sizeof(int));
    run({{matrix, STARPU_RW}}, [](void** buffers) { STARPU_MATRIX_SET_NX(buffers[0], 2); }, GetParam());
    starpu_data_unregister(matrix);
  };
  EXPECT_MISUSE(narrow_there(), "moves its elements");
}

TEST_P(DataOnAccelerator, AnAllocatorThatBypassesTheRuntimeEndsTheJob) {
  const auto use_there = [] {
    pairs_ops().allocate_data_on_node = [](void*, unsigned) -> starpu_ssize_t { return 0; };
    Numbers numbers(4);
    Handle given = register_pairs(numbers, numbers);
    run({{given, STARPU_RW}}, [](void**) {}, GetParam());
    starpu_data_unregister(given);
  };
  EXPECT_MISUSE(use_there(), "must call starpu_malloc_on_node");
}

INSTANTIATE_TEST_SUITE_P(, DataOnAccelerator, ::testing::Values(STARPU_CUDA, STARPU_OPENCL),
                         [](const auto& kind) { return kind.param == STARPU_CUDA ? "Cuda" : "OpenCl"; });

}  // namespace
}  // namespace orrery::testing
