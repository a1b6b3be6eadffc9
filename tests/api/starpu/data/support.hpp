#pragma once

#include <gtest/gtest.h>
#include <starpu.h>

#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {

using Numbers = std::vector<int>;
using Handle = starpu_data_handle_t;

struct Use {
  Handle handle;
  int mode;
};

inline Numbers counting(std::size_t count, int first = 0) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

inline std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

inline Handle borrow(Numbers& numbers) {
  Handle handle = nullptr;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, address(numbers.data()), numbers.size(), sizeof(int));
  return handle;
}

inline Handle temporary(std::size_t count) {
  Handle handle = nullptr;
  starpu_vector_data_register(&handle, -1, 0, count, sizeof(int));
  return handle;
}

inline std::span<int> numbers_in(void* vector) {
  return {reinterpret_cast<int*>(STARPU_VECTOR_GET_PTR(vector)), STARPU_VECTOR_GET_NX(vector)};
}

inline std::span<int> numbers_of(Handle handle) {
  return numbers_in(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM));
}

inline Numbers contents(Handle handle) {
  EXPECT_EQ(starpu_data_acquire(handle, STARPU_R), 0);
  const std::span held = numbers_of(handle);
  Numbers copy{held.begin(), held.end()};
  starpu_data_release(handle);
  return copy;
}

/// Submits a task that calls `body` with its buffers.
inline void run(const std::vector<Use>& uses, std::function<void(void**)> body, unsigned where = STARPU_CPU) {
  using Body = decltype(body);
  static starpu_codelet codelet = [] {
    starpu_codelet any{};
    any.cpu_funcs[0] = any.cuda_funcs[0] = any.opencl_funcs[0] = [](void** buffers, void* argument) {
      (*std::unique_ptr<Body>{static_cast<Body*>(argument)})(buffers);
    };
    any.nbuffers = STARPU_VARIABLE_NBUFFERS;
    any.name = "test";
    return any;
  }();
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->where = static_cast<int>(where);
  task->cl_arg = new Body{std::move(body)};
  for (const Use& use : uses) {
    task->handles[task->nbuffers] = use.handle;
    task->modes[task->nbuffers++] = static_cast<starpu_data_access_mode>(use.mode);
  }
  ASSERT_EQ(starpu_task_submit(task), 0);
}

inline void add(Handle vector, int amount, int mode = STARPU_RW) {
  run({{vector, mode}}, [amount](void** buffers) {
    for (int& number : numbers_in(buffers[0])) number += amount;
  });
}

inline void count_from(Handle vector, int first) {
  run({{vector, STARPU_W}}, [first](void** buffers) {
    const std::span numbers = numbers_in(buffers[0]);
    std::iota(numbers.begin(), numbers.end(), first);
  });
}

inline starpu_data_filter filter_of(decltype(starpu_data_filter::filter_func) function, unsigned count) {
  starpu_data_filter filter{};
  filter.filter_func = function;
  filter.nchildren = count;
  return filter;
}

inline std::vector<Handle> plan(
    Handle parent, unsigned count,
    decltype(starpu_data_filter::filter_func) function = starpu_vector_filter_block) {
  std::vector<Handle> children(count);
  starpu_data_filter filter = filter_of(function, count);
  starpu_data_partition_plan(parent, &filter, children.data());
  return children;
}

}  // namespace orrery::testing
