#include <algorithm>
#include <array>
#include <bit>

#include "api/starpu/devices/fixture.hpp"

namespace orrery::testing {
namespace {

std::uintptr_t address_of(auto& values) { return reinterpret_cast<std::uintptr_t>(values.data()); }

TEST_P(StarpuDevice, TilesOfAPaddedMatrixAreChangedInPlace) {
  constexpr unsigned rows = 6;
  constexpr unsigned stride = 8;
  constexpr unsigned columns = 4;
  Floats values = ramp(std::size_t{stride} * columns);
  Floats expected = values;
  starpu_data_handle_t matrix = nullptr;
  starpu_matrix_data_register(&matrix, STARPU_MAIN_RAM, address_of(values), stride, rows, columns,
                              sizeof(float));
  starpu_data_filter halves{.filter_func = starpu_matrix_filter_block, .nchildren = 2};
  starpu_data_partition(matrix, &halves);
  starpu_codelet codelet = on_device(
      [](void** buffers, void*) {
        void* tile = buffers[0];
        for (std::size_t column = 0; column < STARPU_MATRIX_GET_NY(tile); ++column) {
          const std::size_t skipped = column * STARPU_MATRIX_GET_LD(tile) * sizeof(float);
          DeviceFloats{STARPU_MATRIX_GET_DEV_HANDLE(tile), STARPU_MATRIX_GET_OFFSET(tile) + skipped,
                       STARPU_MATRIX_GET_NX(tile)}
              .scale(-1);
        }
      },
      {STARPU_RW});
  ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, starpu_data_get_child(matrix, 1), 0), 0);
  starpu_data_unpartition(matrix, STARPU_MAIN_RAM);
  starpu_data_unregister(matrix);
  for (unsigned column = 0; column < columns; ++column) {
    for (unsigned row = rows / 2; row < rows; ++row) expected[column * stride + row] *= -1;
  }
  EXPECT_EQ(values, expected);
}

TEST_P(StarpuDevice, EachArrayOfASparseMatrixIsABufferOfItsOwn) {
  static std::array<std::uint32_t, 3> seen;
  Floats values{1, 2, 3};
  std::array<std::uint32_t, 3> columns{4, 0, 7};
  std::array<std::uint32_t, 3> row_starts{0, 1, 3};
  starpu_data_handle_t matrix = nullptr;
  starpu_csr_data_register(&matrix, STARPU_MAIN_RAM, 3, 2, address_of(values), columns.data(),
                           row_starts.data(), 0, sizeof(float));
  starpu_codelet codelet = on_device(
      [](void** buffers, void*) {
        const Floats bits =
            DeviceFloats{std::bit_cast<std::uintptr_t>(STARPU_CSR_GET_COLIND(buffers[0])), 0, 3}.peek();
        std::ranges::transform(bits, seen.begin(),
                               [](float each) { return std::bit_cast<std::uint32_t>(each); });
        DeviceFloats{STARPU_CSR_GET_NZVAL(buffers[0]), 0, 3}.scale(5);
        finish_local_stream();
      },
      {STARPU_RW}, false);
  ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, matrix, 0), 0);
  starpu_data_unregister(matrix);
  EXPECT_EQ(seen, columns);
  EXPECT_EQ(values, ramp(3, 5));
}

TEST_P(StarpuDevice, DataOfManySizesSurvivesEviction) {
  restart_with("ORRERY_DEVICE_MEMORY", "100K");
  starpu_codelet codelet = on_device(double_vector, {STARPU_RW});
  std::vector<Floats> vectors(12);
  std::vector<starpu_data_handle_t> handles;
  for (Floats& values : vectors) {
    values = ramp(8000 + 16 * handles.size());
    handles.push_back(register_vector(values));
  }
  for (int round = 0; round < 4; ++round) {
    for (starpu_data_handle_t handle : handles)
      ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, handle, STARPU_EXECUTE_ON_WORKER, workers[0], 0), 0);
    starpu_task_wait_for_all();
  }
  for (starpu_data_handle_t handle : handles) starpu_data_unregister(handle);
  for (const Floats& values : vectors) EXPECT_EQ(values, ramp(values.size(), 16));
}

TEST_P(StarpuDevice, PartsOfPinnedMemoryOutliveEachOther) {
  constexpr std::size_t count = 1 << 16;
  void* block = nullptr;
  ASSERT_EQ(starpu_malloc(&block, 2 * count * sizeof(float)), 0);
  auto* values = static_cast<float*>(block);
  std::ranges::copy(ramp(2 * count), values);
  starpu_codelet codelet = on_device(double_vector, {STARPU_RW});
  for (const auto& [first, length] : {std::array<std::size_t, 2>{0, count}, {count, count}, {0, 2 * count}}) {
    starpu_data_handle_t handle = nullptr;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(values + first),
                                length, sizeof(float));
    ASSERT_EQ(starpu_task_insert(&codelet, STARPU_RW, handle, 0), 0);
    starpu_data_unregister(handle);
  }
  EXPECT_EQ(Floats(values, values + 2 * count), ramp(2 * count, 4));
  starpu_free(block);
}

TEST_P(StarpuDevice, AProgramAllocatesAndCopiesOnTheNodes) {
  const Floats values = ramp(64);
  constexpr std::size_t bytes = 64 * sizeof(float);
  constexpr std::size_t half = bytes / 2;
  const std::uintptr_t first = starpu_malloc_on_node(nodes.front(), bytes);
  const std::uintptr_t second = starpu_malloc_on_node(nodes.back(), bytes);
  ASSERT_NE(first, 0U);
  ASSERT_NE(second, 0U);
  Floats swapped(64);
  const auto copy = [](auto... arguments) { EXPECT_EQ(starpu_interface_copy(arguments..., nullptr), 0); };
  copy(address_of(values), 0U, 0U, first, 0U, nodes.front(), bytes);
  copy(first, half, nodes.front(), second, 0U, nodes.back(), half);
  copy(first, 0U, nodes.front(), second, half, nodes.back(), half);
  copy(second, 0U, nodes.back(), address_of(swapped), 0U, 0U, bytes);
  starpu_free_on_node(nodes.front(), first, bytes);
  starpu_free_on_node(nodes.back(), second, bytes);
  std::ranges::rotate(swapped, swapped.begin() + 32);
  EXPECT_EQ(swapped, values);
}

}  // namespace
}  // namespace orrery::testing
