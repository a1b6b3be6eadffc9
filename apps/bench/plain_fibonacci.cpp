#include "recursion.hpp"

/// The alignment gives it the same speed wherever the linker puts it.
[[gnu::noinline, gnu::aligned(64)]] std::int64_t orrery::bench::plain_fibonacci(int n) {
  std::int64_t result = n < 2 ? n : plain_fibonacci(n - 1) + plain_fibonacci(n - 2);
  asm volatile("" : "+r"(result));
  return result;
}
