#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace {
std::atomic<long> allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  return std::aligned_alloc(static_cast<std::size_t>(alignment), bytes);
}

namespace orrery::testing {
namespace {

TEST(Allocation, SmallTasksComeFromAPool) {
  run_world({.threads = true, .settings = {.window = 256}}, [](Runtime& runtime) {
    const auto one = number(runtime, 1);
    const auto sum = number(runtime, 0);
    const long before = allocations;
    for (int i = 0; i < 100000; ++i) runtime.submit(add(one, sum));
    EXPECT_EQ(runtime.get(sum), 100000);
    EXPECT_LT(allocations - before, 1000);
  });
}

}  // namespace
}  // namespace orrery::testing
