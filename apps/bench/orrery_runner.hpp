#pragma once

#include <orrery/orrery.hpp>

#include "overhead.hpp"

namespace orrery::bench {

using Word = Scalar<std::uint64_t>;

inline constexpr Codelet<In<Word>, In<Word>, In<Word>, Out<Word>, int> stencil_task{
    .name = "point", .cpu = [](auto left, auto middle, auto right, auto out, int work) {
      *out = stencil_point(*left, *middle, *right, work);
    }};

inline constexpr Codelet<InOut<Word>> increment{.name = "increment", .cpu = [](auto counter) { ++*counter; }};

/// The graphs of the overhead benchmarks, through the C++ API. Ranks own the columns in turn.
struct OrreryRunner {
  Runtime& runtime;

  std::vector<Handle<Word>> borrow(std::vector<Cell>& cells) const {
    std::vector<Handle<Word>> handles;
    handles.reserve(cells.size());
    for (Cell& cell : cells) {
      const auto owner = static_cast<int>(handles.size() % runtime.ranks());
      handles.push_back(runtime.borrow(ScalarView<std::uint64_t>{&cell.value}, {.owner = owner}));
    }
    runtime.wait();
    return handles;
  }

  double stencil(std::vector<Cell>& cells, int width, int work) const {
    const std::vector<Handle<Word>> handles = borrow(cells);
    return seconds_of([&] {
      for_each_point(width, [&](int left, int middle, int right, int out) {
        runtime.submit(stencil_task(handles[left], handles[middle], handles[right], handles[out], work));
      });
      runtime.wait();
    });
  }

  double chain(Cell& cell) const {
    const auto counter = runtime.borrow(ScalarView<std::uint64_t>{&cell.value});
    return seconds_of([&] {
      for (int task = 0; task < chain_length; ++task) runtime.submit(increment(counter));
      runtime.wait();
    });
  }
};

}  // namespace orrery::bench
