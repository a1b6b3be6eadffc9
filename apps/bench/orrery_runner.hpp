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

/// A function that does what `submit` does: either by calling it, or by recording it and then replaying it.
template <class Submit>
auto loop_body(Runtime& runtime, bool replays, Submit submit) {
  return [&runtime, replays, submit, recording = std::optional<Recording>{}]() mutable {
    if (!replays) return submit();
    if (recording) return runtime.replay(*recording);
    recording = runtime.record(submit);
  };
}

/// The graphs of the overhead benchmarks, through the C++ API. Ranks own the columns in turn.
struct OrreryRunner {
  Runtime& runtime;
  bool replays = false;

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
    auto round = loop_body(runtime, replays, [&] {
      const auto submit = [&](int left, int middle, int right, int out) {
        runtime.submit(stencil_task(handles[left], handles[middle], handles[right], handles[out], work));
      };
      for_each_point(width, submit, stencil_rows);
    });
    return seconds_of([&] {
      for (int step = 0; step < stencil_steps; step += stencil_rows) round();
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
