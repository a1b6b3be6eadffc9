#include <orrery/orrery.hpp>

#include "overhead.hpp"

namespace {

using namespace orrery;
using namespace orrery::bench;
using Value = Scalar<std::uint64_t>;

constexpr Codelet<In<Value>, In<Value>, In<Value>, Out<Value>, int> point{
    .name = "point", .cpu = [](auto left, auto middle, auto right, auto out, int work) {
      *out = stencil_point(*left, *middle, *right, work);
    }};

constexpr Codelet<InOut<Value>> increment{.name = "increment", .cpu = [](auto counter) { ++*counter; }};

struct Runner {
  Runtime runtime{{.cuda = 0, .opencl = 0}};

  double stencil(std::vector<Cell>& cells, int width, int work) {
    std::vector<Handle<Value>> handles;
    handles.reserve(cells.size());
    for (Cell& cell : cells) handles.push_back(runtime.borrow(ScalarView<std::uint64_t>{&cell.value}));
    return seconds_of([&] {
      for_each_point(width, [&](int left, int middle, int right, int out) {
        runtime.submit(point(handles[left], handles[middle], handles[right], handles[out], work));
      });
      runtime.wait();
    });
  }

  double chain(Cell& cell) {
    const auto counter = runtime.borrow(ScalarView<std::uint64_t>{&cell.value});
    return seconds_of([&] {
      for (int task = 0; task < chain_length; ++task) runtime.submit(increment(counter));
      runtime.wait();
    });
  }
};

}  // namespace

int main() {
  Runner runner;
  report_overhead(runner, static_cast<int>(runner.runtime.machine().workers.size()));
}
