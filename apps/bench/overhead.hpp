// The task-overhead benchmark, apart from the runtime under test. It is C++17, for the peers' compilers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "timing.hpp"

namespace orrery::bench {

inline constexpr int stencil_steps = 1000;
inline constexpr int stencil_rows = 5;
inline constexpr int chain_length = 200000;

struct alignas(128) Cell {
  std::uint64_t value = 0;
};

/// Depends on all its inputs, so a task run out of order changes the result. Its time is proportional to
/// `work`.
[[gnu::noinline]] inline std::uint64_t stencil_point(std::uint64_t left, std::uint64_t middle,
                                                     std::uint64_t right, int work) {
  std::uint64_t value = left + 3 * middle + 5 * right + 1;
  for (int round = 0; round < work; ++round) value = (value ^ (value >> 7)) * 0x9e3779b97f4a7c15;
  return value;
}

/// Calls `point(left, middle, right, out)` with the cells of each task of the stencil, in order.
template <class Point>
void for_each_point(int width, Point point, int steps = stencil_steps) {
  for (int step = 0; step < steps; ++step) {
    const int from = step % stencil_rows * width;
    const int to = (step + 1) % stencil_rows * width;
    for (int x = 0; x < width; ++x)
      point(from + std::max(x - 1, 0), from + x, from + std::min(x + 1, width - 1), to + x);
  }
}

struct StencilPoint {
  double task_seconds;  ///< Elapsed time x cores / tasks.
  double efficiency;
};

inline constexpr int all_columns = -1;

/// Checks the result in `column`.
template <class Runner>
StencilPoint measure_stencil(Runner& runner, int cores, int work, int column = all_columns, int samples = 5) {
  std::vector<Cell> start(stencil_rows * cores);
  for (std::size_t cell = 0; cell < start.size(); ++cell) start[cell].value = cell;
  std::vector<Cell> expected = start;
  const double useful = seconds_of([&] {
    for_each_point(cores, [&](int left, int middle, int right, int out) {
      expected[out].value =
          stencil_point(expected[left].value, expected[middle].value, expected[right].value, work);
    });
  });
  const double elapsed = median_of(samples, [&] {
    std::vector<Cell> cells = start;
    const double seconds = runner.stencil(cells, cores, work);
    for (int cell = 0; cell < stencil_rows * cores; ++cell) {
      if ((column == all_columns || cell % cores == column) && cells[cell].value != expected[cell].value)
        throw std::runtime_error{"the stencil is wrong"};
    }
    return seconds;
  });
  return {elapsed / stencil_steps, useful / (elapsed * cores)};
}

/// METG(50%): the smallest mean task time at which half of the cores' time is useful work.
/// `measure(work)` gives a `StencilPoint`.
template <class Measure>
double metg_seconds(Measure measure) {
  StencilPoint below = measure(16);
  for (int work = 16; work < (1 << 26);) {
    // Far from the half, larger strides keep a slow runtime's search short.
    work = static_cast<int>(work * std::clamp(0.1 / below.efficiency, 1.5, 16.0));
    const StencilPoint above = measure(work);
    if (above.efficiency >= 0.5 && below.efficiency >= 0.5) return below.task_seconds;
    if (above.efficiency >= 0.5) {
      const double part = (0.5 - below.efficiency) / (above.efficiency - below.efficiency);
      return below.task_seconds + part * (above.task_seconds - below.task_seconds);
    }
    below = above;
  }
  throw std::runtime_error{"half of the peak is never reached"};
}

/// `runner.stencil(cells, width, work)` and `runner.chain(cell)` run their graphs, and return the seconds
/// taken. Each task of the chain adds 1 to the cell, so that none can be left out.
template <class Runner>
void report_overhead(Runner& runner, int cores) {
  const double chain = median_of(5, [&] {
    Cell counter;
    const double seconds = runner.chain(counter);
    if (counter.value != chain_length) throw std::runtime_error{"the chain is wrong"};
    return seconds;
  });
  const double metg = metg_seconds([&](int work) { return measure_stencil(runner, cores, work); });
  std::printf("{\"cores\":%d,\"chain_ns\":%.1f,\"metg_us\":%.3f}\n", cores, 1e9 * chain / chain_length,
              1e6 * metg);
}

}  // namespace orrery::bench
