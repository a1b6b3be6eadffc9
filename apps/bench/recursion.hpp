// The recursive programs that Orrery and OpenMP both run. It is C++17, for the peers' compilers.
#pragma once

#include <cstdio>
#include <random>

#include "timing.hpp"

namespace orrery::bench {

/// Below the cut-offs a task recurses by plain calls, for some tens of microseconds.
inline constexpr int fibonacci_of = 42;
inline constexpr int fibonacci_cutoff = 22;
inline constexpr std::int64_t sorted_values = 1 << 23;
inline constexpr std::int64_t sort_cutoff = 2048;

/// It is compiled once for all programs, so that they differ only in their runtimes.
std::int64_t plain_fibonacci(int n);

/// Times both programs, checks their results, and returns the exit status. `sort` is given the input and the
/// output.
template <class Fibonacci, class Sort>
int report_recursion(Fibonacci fibonacci, Sort sort) {
  std::int64_t number = 0;
  const double fibonacci_seconds =
      least_of(3, [&] { return seconds_of([&] { number = fibonacci(fibonacci_of); }); });
  std::vector<std::uint32_t> input(sorted_values);
  std::generate(input.begin(), input.end(), std::mt19937{1});
  std::vector<std::uint32_t> output(sorted_values);
  const double sort_seconds = least_of(3, [&] { return seconds_of([&] { sort(input, output); }); });
  std::printf("{\"fibonacci_s\":%g,\"mergesort_s\":%g}\n", fibonacci_seconds, sort_seconds);
  std::sort(input.begin(), input.end());
  return number == 267'914'296 && output == input ? 0 : 1;
}

}  // namespace orrery::bench
