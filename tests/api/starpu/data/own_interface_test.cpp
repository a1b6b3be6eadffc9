#include "pairs.hpp"

namespace orrery::testing {
namespace {

class OwnInterface : public StarpuTest {
 protected:
  static void swap_sides(Handle handle) {
    run({{handle, STARPU_RW}}, [](void** buffers) {
      std::ranges::swap_ranges(pairs_in(buffers[0]).side(0), pairs_in(buffers[0]).side(1));
    });
  }

  Numbers left = counting(4);
  Numbers right = counting(4, 10);
};

TEST_F(OwnInterface, ItsAllocatorServesTemporaryDataOnlyWhileThatHasContents) {
  Handle given = register_pairs(left, right);
  EXPECT_GE(starpu_data_get_interface_id(given), STARPU_MAX_INTERFACE_ID);
  Handle copy = nullptr;
  starpu_data_register_same(&copy, given);
  EXPECT_EQ(Pairs::live, 0);
  ASSERT_EQ(starpu_data_cpy(copy, given, 0, nullptr, nullptr), 0);
  EXPECT_EQ(Pairs::live, 1);
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 32U);
  swap_sides(copy);
  ASSERT_EQ(starpu_data_cpy(given, copy, 1, nullptr, nullptr), 0);
  starpu_data_invalidate(copy);
  EXPECT_EQ(Pairs::live, 0);
  starpu_data_unregister(copy);
  starpu_data_unregister(given);
  EXPECT_EQ(left, counting(4, 10));
  EXPECT_EQ(right, counting(4));
}

TEST_F(OwnInterface, AFilterMayGiveChildrenOfAnotherInterface) {
  Handle given = register_pairs(left, right);
  Handle copy = nullptr;
  ASSERT_EQ(starpu_data_dup_ro(&copy, given, 1), 0);
  starpu_data_filter sides = filter_of(
      [](void* parent, void* child, starpu_data_filter*, unsigned side, unsigned) {
        auto& vector = *static_cast<starpu_vector_interface*>(child);
        vector.id = STARPU_VECTOR_INTERFACE_ID;
        vector.ptr = vector.dev_handle = pairs_in(parent).arrays.at(side);
        vector.nx = pairs_in(parent).count;
        vector.elemsize = sizeof(int);
        vector.allocsize = pairs_in(parent).array_bytes();
      },
      2);
  sides.get_child_ops = [](starpu_data_filter*, unsigned) { return &starpu_interface_vector_ops; };
  starpu_data_partition(copy, &sides);
  add(starpu_data_get_child(copy, 1), 5);
  starpu_data_unpartition(copy, STARPU_MAIN_RAM);
  ASSERT_EQ(starpu_data_cpy(given, copy, 1, nullptr, nullptr), 0);
  starpu_data_unregister(copy);
  starpu_data_unregister(given);
  EXPECT_EQ(left, counting(4));
  EXPECT_EQ(right, counting(4, 15));
  EXPECT_EQ(Pairs::live, 0);
}

TEST_F(OwnInterface, ItMayBeReducedInto) {
  starpu_codelet clear{};
  clear.cpu_funcs[0] = [](void** buffers, void*) { std::ranges::fill(pairs_in(buffers[0]).side(0), 0); };
  starpu_codelet sum{};
  sum.cpu_funcs[0] = [](void** buffers, void*) {
    pairs_in(buffers[0]).side(0)[3] += pairs_in(buffers[1]).side(0)[3];
  };
  Handle given = register_pairs(left, right);
  starpu_data_set_reduction_methods(given, &sum, &clear);
  for (int term = 0; term < 20; ++term)
    run({{given, STARPU_REDUX}}, [](void** buffers) { ++pairs_in(buffers[0]).side(0)[3]; });
  starpu_data_unregister(given);
  EXPECT_EQ(left, (Numbers{0, 1, 2, 23}));
}

}  // namespace
}  // namespace orrery::testing
