#include <array>
#include <atomic>

#include "support.hpp"

namespace orrery::testing {
namespace {

using Handles = StarpuTest;
using HandlesDeathTest = StarpuTest;

TEST_F(Handles, UnregisteringWaitsForTheTasksOnTheProgramsMemory) {
  Numbers numbers = counting(5);
  Handle handle = borrow(numbers);
  for (int task = 0; task < 100; ++task) add(handle, 1);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers, counting(5, 100));
}

TEST_F(Handles, UnregisteringWaitsForTasksThatLeftTheImplicitOrder) {
  Numbers numbers = counting(5);
  Handle handle = borrow(numbers);
  starpu_data_set_sequential_consistency_flag(handle, 0);
  for (int task = 0; task < 100; ++task) add(handle, 1);
  starpu_data_unregister(handle);
  EXPECT_EQ(numbers, counting(5, 100));
}

TEST_F(Handles, TemporaryDataIsAllocatedByItsFirstWriterAndFreedByAnInvalidation) {
  Handle handle = temporary(1000);
  EXPECT_EQ(starpu_data_test_if_allocated_on_node(handle, STARPU_MAIN_RAM), 0U);
  EXPECT_EQ(starpu_data_get_local_ptr(handle), nullptr);
  count_from(handle, 3);
  EXPECT_EQ(contents(handle), counting(1000, 3));
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 1000 * sizeof(int));
  EXPECT_EQ(starpu_data_is_on_node(handle, STARPU_MAIN_RAM), 1U);

  starpu_data_deinitialize(handle);
  int is_allocated = 0;
  int is_valid = 1;
  starpu_data_query_status(handle, STARPU_MAIN_RAM, &is_allocated, &is_valid, nullptr);
  EXPECT_EQ(is_allocated, 1);
  EXPECT_EQ(is_valid, 0);

  starpu_data_invalidate(handle);
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 0U);
  count_from(handle, 7);
  EXPECT_EQ(contents(handle), counting(1000, 7));
  starpu_data_unregister(handle);
}

TEST_F(Handles, ALazyUnregistrationLeavesTheDataToItsTasks) {
  Numbers result(4);
  Handle target = borrow(result);
  Handle source = temporary(4);
  starpu_pause();
  count_from(source, 10);
  ASSERT_EQ(starpu_data_cpy(target, source, 1, nullptr, nullptr), 0);
  starpu_data_unregister_submit(source);
  starpu_resume();
  starpu_data_unregister(target);
  EXPECT_EQ(result, counting(4, 10));
}

TEST_F(Handles, ACopyBetweenStridesCallsBack) {
  Numbers wide = counting(12);
  Numbers narrow(6);
  Handle from = nullptr;
  Handle to = nullptr;
  starpu_matrix_data_register(&from, STARPU_MAIN_RAM, address(wide.data()), 4, 2, 3, sizeof(int));
  starpu_matrix_data_register(&to, STARPU_MAIN_RAM, address(narrow.data()), 2, 2, 3, sizeof(int));
  int calls = 0;
  ASSERT_EQ(starpu_data_cpy(to, from, 0, [](void* count) { ++*static_cast<int*>(count); }, &calls), 0);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(narrow, (Numbers{0, 1, 4, 5, 8, 9}));
  starpu_data_unregister(from);
  starpu_data_unregister(to);
}

TEST_F(Handles, ADuplicateKeepsTheValueOfItsMoment) {
  Numbers numbers = counting(3);
  Handle handle = borrow(numbers);
  add(handle, 1);
  Handle copy = nullptr;
  ASSERT_EQ(starpu_data_dup_ro(&copy, handle, 1), 0);
  add(handle, 1);
  starpu_data_unregister(handle);
  EXPECT_EQ(contents(copy), counting(3, 1));
  EXPECT_EQ(numbers, counting(3, 2));
  starpu_data_unregister(copy);
}

TEST_F(Handles, ALentBufferHoldsTemporaryData) {
  Numbers buffer(4);
  Handle handle = temporary(4);
  starpu_vector_ptr_register(handle, STARPU_MAIN_RAM, address(buffer.data()), address(buffer.data()), 0);
  count_from(handle, 5);
  starpu_data_unregister(handle);
  EXPECT_EQ(buffer, counting(4, 5));
}

TEST_F(Handles, CommutingWritersExcludeEachOther) {
  Handle handle = temporary(2);
  starpu_arbiter_t arbiter = starpu_arbiter_create();
  starpu_data_assign_arbiter(handle, arbiter);
  run({{handle, STARPU_W | STARPU_COMMUTE}},
      [](void** buffers) { std::ranges::fill(numbers_in(buffers[0]), 0); });
  for (int task = 0; task < 500; ++task) add(handle, 2, STARPU_RW | STARPU_COMMUTE);
  EXPECT_EQ(contents(handle), (Numbers{1000, 1000}));
  starpu_data_unregister(handle);
  starpu_arbiter_destroy(arbiter);
}

TEST_F(Handles, PackedDataUnpacksIntoAnotherHandle) {
  Numbers from = counting(6, 1);
  Numbers to(6);
  const std::array handles{borrow(from), borrow(to)};
  void* packed = nullptr;
  starpu_ssize_t bytes = 0;
  starpu_data_pack(handles[0], &packed, &bytes);
  ASSERT_EQ(bytes, 24);
  starpu_data_unpack(handles[1], packed, 24);
  EXPECT_EQ(to, from);
  for (Handle handle : handles) starpu_data_unregister(handle);
}

TEST_F(Handles, KeepWhatTheProgramSaysOfThem) {
  Numbers numbers(8);
  starpu_data_set_default_sequential_consistency_flag(0);
  Handle handle = borrow(numbers);
  starpu_data_set_default_sequential_consistency_flag(1);
  EXPECT_EQ(starpu_data_get_sequential_consistency_flag(handle), 0U);

  starpu_data_set_user_data(handle, &numbers);
  starpu_data_set_coordinates(handle, 2, 7, 9);
  std::array<int, 3> coordinates{};
  EXPECT_EQ(starpu_data_get_coordinates_array(handle, 3, coordinates.data()), 2U);
  EXPECT_EQ(coordinates, (std::array{7, 9, 0}));
  EXPECT_EQ(starpu_data_get_user_data(handle), &numbers);
  EXPECT_EQ(starpu_data_get_size(handle), 32U);
  EXPECT_EQ(starpu_data_get_home_node(handle), STARPU_MAIN_RAM);
  EXPECT_EQ(starpu_data_lookup(numbers.data()), handle);
  EXPECT_EQ(starpu_data_pointer_is_inside(handle, STARPU_MAIN_RAM, &numbers[7]), 1);
  starpu_data_unregister(handle);
  EXPECT_EQ(starpu_data_lookup(numbers.data()), nullptr);
}

TEST_F(Handles, StridedCopiesMoveOnlyTheirRuns) {
  const Numbers from = counting(24);
  Numbers to(8);
  std::array<std::uint32_t, 3> counts{2, 2, 2};
  std::array<std::uint32_t, 3> from_steps{1, 3, 12};
  std::array<std::uint32_t, 3> to_steps{1, 2, 4};
  starpu_interface_copynd(address(from.data()), 4, 0, address(to.data()), 0, 0, 4, 3, counts.data(),
                          from_steps.data(), to_steps.data(), nullptr);
  EXPECT_EQ(to, (Numbers{1, 2, 4, 5, 13, 14, 16, 17}));
  starpu_interface_copy4d(address(from.data()), 0, 0, address(to.data()), 0, 0, 4, 2, 8, 4, 2, 24, 8, 2, 48,
                          16, nullptr);
  EXPECT_EQ(to, (Numbers{0, 2, 6, 8, 12, 14, 18, 20}));
}

TEST_F(HandlesDeathTest, ReadingDataThatWasNeverWrittenNamesTheHandle) {
  const auto read_unwritten = [] {
    Handle handle = temporary(4);
    starpu_data_set_name(handle, "residual");
    add(handle, 1);
    starpu_data_unregister(handle);
  };
  EXPECT_MISUSE(read_unwritten(), "never written.*'residual'");
}

TEST_F(HandlesDeathTest, AHomeMustBeAMemoryNode) {
  Handle handle = nullptr;
  EXPECT_MISUSE(starpu_vector_data_register(&handle, 9, 0, 4, 4), "no memory node 9");
}

}  // namespace
}  // namespace orrery::testing
