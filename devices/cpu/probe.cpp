#include "cpu/probe.hpp"

#include <array>
#include <cstring>
#include <vector>

#include "timing.hpp"

namespace orrery::devices {
namespace {

/// Doubles in the widest vector that tuned libraries will use.
int vector_lanes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return 8;
  if (__builtin_cpu_supports("avx2")) return 4;
#endif
  return 2;
}

/// Times scalar arithmetic, which any build can run, and scales it to vectors.
double flops_per_second() {
  constexpr int rounds = 10000;
  std::array<double, 12> chains{};
  const volatile double factor = 0.5;
  const double seconds = shortest_seconds([&, factor = factor] {
    for (int round = 0; round < rounds; ++round) {
      for (double& value : chains) value = value * factor + factor;
    }
    asm volatile("" : : "r"(chains.data()) : "memory");
  });
  constexpr int lanes_of_any_build = 2;
  return 2.0 * rounds * chains.size() / seconds * vector_lanes() / lanes_of_any_build;
}

double bytes_per_second() {
  std::vector<char> buffer(2 << 20);
  const std::size_t half = buffer.size() / 2;
  const double seconds = shortest_seconds([&] {
    std::memcpy(buffer.data(), buffer.data() + half, half);
    asm volatile("" : : "r"(buffer.data()) : "memory");
  });
  return static_cast<double>(half) / seconds;
}

}  // namespace

core::Hardware probe_core() {
  return {.flops_per_second = flops_per_second(),
          .memory_bytes_per_second = bytes_per_second(),
          .task_latency = 1e-6};
}

}  // namespace orrery::devices
