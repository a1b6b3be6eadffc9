// An interface of a program's own: two arrays of one length.

#pragma once

#include <array>
#include <atomic>

#include "support.hpp"

namespace orrery::testing {

struct Pairs {
  std::array<std::uintptr_t, 2> arrays;
  std::size_t count;
  /// Kernels change it, an allocation resets it, and copies carry it.
  int used = 0;

  std::size_t array_bytes() const { return count * sizeof(int); }
  std::span<int> side(std::size_t which) const { return {reinterpret_cast<int*>(arrays.at(which)), count}; }

  /// Allocations that have not been freed.
  static inline std::atomic<int> live{0};
};

inline Pairs& pairs_in(void* description) { return *static_cast<Pairs*>(description); }

inline starpu_data_interface_ops& pairs_ops() {
  static starpu_data_copy_methods copies{};
  static starpu_data_interface_ops ops{};
  if (ops.interface_size != 0) return ops;
  copies.any_to_any = [](void* from, unsigned from_node, void* to, unsigned to_node, void* channel) {
    for (std::size_t side = 0; side < 2; ++side) {
      starpu_interface_copy(pairs_in(from).arrays.at(side), 0, from_node, pairs_in(to).arrays.at(side), 0,
                            to_node, pairs_in(from).array_bytes(), channel);
    }
    pairs_in(to).used = pairs_in(from).used;
    return 0;
  };
  ops.register_data_handle = [](Handle handle, orrery_starpu_home_node home, void* given) {
    for (unsigned node = 0; node < STARPU_MAXNODES; ++node) {
      pairs_in(starpu_data_get_interface_on_node(handle, node)) =
          node == static_cast<unsigned>(home) ? pairs_in(given) : Pairs{{}, pairs_in(given).count};
    }
  };
  ops.allocate_data_on_node = [](void* description, unsigned node) {
    Pairs& pairs = pairs_in(description);
    for (std::uintptr_t& array : pairs.arrays) array = starpu_malloc_on_node(node, pairs.array_bytes());
    pairs.used = -1;
    ++Pairs::live;
    return static_cast<starpu_ssize_t>(2 * pairs.array_bytes());
  };
  ops.free_data_on_node = [](void* description, unsigned node) {
    Pairs& pairs = pairs_in(description);
    for (const std::uintptr_t array : pairs.arrays) starpu_free_on_node(node, array, pairs.array_bytes());
    --Pairs::live;
  };
  ops.get_size = [](Handle handle) {
    return 2 * pairs_in(starpu_data_get_interface_on_node(handle, 0)).array_bytes();
  };
  ops.copy_methods = &copies;
  ops.interfaceid = STARPU_UNKNOWN_INTERFACE_ID;
  ops.interface_size = sizeof(Pairs);
  return ops;
}

inline Handle register_pairs(Numbers& left, Numbers& right) {
  Pairs pairs{{address(left.data()), address(right.data())}, left.size()};
  Handle handle = nullptr;
  starpu_data_register(&handle, STARPU_MAIN_RAM, &pairs, &pairs_ops());
  return handle;
}

}  // namespace orrery::testing
