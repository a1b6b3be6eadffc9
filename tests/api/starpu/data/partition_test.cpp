#include <random>

#include "support.hpp"

namespace orrery::testing {
namespace {

using Partition = StarpuTest;
using PartitionDeathTest = StarpuTest;

TEST_F(Partition, TwoFiltersCutAMatrixIntoTiles) {
  Numbers numbers(16);
  Handle matrix = nullptr;
  starpu_matrix_data_register(&matrix, STARPU_MAIN_RAM, address(numbers.data()), 4, 4, 4, sizeof(int));
  starpu_data_filter along_x = filter_of(starpu_matrix_filter_block, 2);
  starpu_data_filter along_y = filter_of(starpu_matrix_filter_vertical_block, 2);
  starpu_data_map_filters(matrix, 2, &along_x, &along_y);
  ASSERT_EQ(starpu_data_get_nb_children(matrix), 2);
  for (int tile = 0; tile < 4; ++tile) {
    run({{starpu_data_get_sub_data(matrix, 2, tile % 2, tile / 2), STARPU_W}}, [tile](void** buffers) {
      auto* first = reinterpret_cast<int*>(STARPU_MATRIX_GET_PTR(buffers[0]));
      for (unsigned y = 0; y < STARPU_MATRIX_GET_NY(buffers[0]); ++y)
        std::fill_n(first + std::size_t{y} * STARPU_MATRIX_GET_LD(buffers[0]),
                    STARPU_MATRIX_GET_NX(buffers[0]), tile);
    });
  }
  EXPECT_EQ(starpu_data_lookup(&numbers[10]), starpu_data_get_sub_data(matrix, 2, 1, 1));
  starpu_data_unpartition(matrix, STARPU_MAIN_RAM);
  EXPECT_EQ(numbers, (Numbers{0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3}));
  EXPECT_EQ(starpu_data_get_nb_children(matrix), 0);
  starpu_data_unregister(matrix);
}

TEST_F(Partition, TemporaryDataMayBeWrittenOnlyInParts) {
  Handle whole = temporary(6);
  starpu_data_filter filter = filter_of(starpu_vector_filter_block, 3);
  starpu_data_partition(whole, &filter);
  for (int part = 0; part < 3; ++part) count_from(starpu_data_get_child(whole, part), 2 * part);
  starpu_data_unpartition(whole, STARPU_MAIN_RAM);
  EXPECT_EQ(contents(whole), counting(6));
  starpu_data_unregister(whole);
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 0U);
}

TEST_F(Partition, ExplicitStepsOrderTheViewsWithoutWaiting) {
  Numbers numbers = counting(6);
  Handle whole = borrow(numbers);
  auto halves = plan(whole, 2);
  int seen = 0;
  starpu_pause();
  add(whole, 10);
  starpu_data_partition_readonly_submit(whole, 2, halves.data());
  run({{halves[1], STARPU_R}, {whole, STARPU_R}},
      [&](void** buffers) { seen = numbers_in(buffers[0])[0] + numbers_in(buffers[1])[0]; });
  starpu_data_partition_readwrite_upgrade_submit(whole, 2, halves.data());
  add(halves[0], 100);
  const auto note = [](void* first) { *static_cast<int*>(first) += 1000; };
  starpu_data_unpartition_submit_sequential_consistency_cb(whole, 2, halves.data(), -1, 1, note, &seen);
  add(whole, 1);
  starpu_data_partition_clean(whole, 2, halves.data());
  starpu_resume();
  starpu_data_unregister(whole);
  EXPECT_EQ(seen, 1023);
  EXPECT_EQ(numbers, (Numbers{111, 112, 113, 14, 15, 16}));
}

TEST_F(Partition, AnyMixOfPlannedViewsActsAsASequentialProgram) {
  struct View {
    Handle handle;
    std::size_t first, count;
  };
  Handle whole = temporary(24);
  std::vector<View> views{{whole, 0, 24}};
  for (const auto& [parent, parts] : {std::pair{0, 2U}, {0, 3U}, {1, 4U}, {1, 2U}, {4, 2U}}) {
    const View above = views[parent];
    std::size_t first = above.first;
    for (Handle child : plan(above.handle, parts))
      views.push_back({child, std::exchange(first, first + above.count / parts), above.count / parts});
  }

  Numbers model = counting(24);
  count_from(whole, 0);
  std::mt19937 random{5};
  for (int step = 0; step < 2000; ++step) {
    const View view = views[random() % views.size()];
    const std::span part = std::span{model}.subspan(view.first, view.count);
    if (random() % 2 == 0) {
      add(view.handle, step, random() % 2 == 0 ? STARPU_RW : STARPU_RW | STARPU_COMMUTE);
      for (int& number : part) number += step;
    } else {
      run({{view.handle, STARPU_R}}, [expected = Numbers{part.begin(), part.end()}](void** buffers) {
        EXPECT_TRUE(std::ranges::equal(numbers_in(buffers[0]), expected));
      });
    }
  }
  EXPECT_EQ(contents(whole), model);
  starpu_data_unregister(whole);
}

TEST_F(Partition, ChildrenSurviveAnInvalidationOfTheirParent) {
  Handle whole = temporary(4);
  auto halves = plan(whole, 2);
  count_from(whole, 50);
  starpu_data_invalidate_submit(whole);
  count_from(halves[0], 0);
  count_from(halves[1], 2);
  starpu_data_partition_clean(whole, 2, halves.data());
  EXPECT_EQ(contents(whole), counting(4));
  starpu_data_unregister(whole);
}

TEST_F(PartitionDeathTest, MisuseEndsTheJob) {
  Numbers numbers(4);
  Handle whole = borrow(numbers);
  EXPECT_MISUSE(starpu_data_unpartition(whole, 0), "not partitioned");
  EXPECT_MISUSE(starpu_data_partition_submit(whole, 1, &whole), "not the children");
  starpu_data_filter filter = filter_of(starpu_vector_filter_block, 2);
  starpu_data_partition(whole, &filter);
  EXPECT_MISUSE(starpu_data_get_sub_data(whole, 1, 2), "no child 2 among 2");
  starpu_data_unregister(whole);
}

TEST_F(Partition, AFilterSeesWhatEarlierTasksWrite) {
  Numbers numbers = counting(8);
  Handle whole = borrow(numbers);
  for (int task = 0; task < 200; ++task) add(whole, 1);
  run({{whole, STARPU_RW}}, [](void** buffers) { STARPU_VECTOR_SET_NX(buffers[0], 4); });
  starpu_data_filter halves = filter_of(starpu_vector_filter_block, 2);
  starpu_data_partition(whole, &halves);
  EXPECT_EQ(contents(starpu_data_get_child(whole, 1)), (Numbers{202, 203}));
  starpu_data_unpartition(whole, STARPU_MAIN_RAM);
  starpu_data_unregister(whole);
}

}  // namespace
}  // namespace orrery::testing
