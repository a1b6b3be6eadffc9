// Heat spreads over a plate, which is cut into blocks for all ranks. Orrery keeps their halos up to date, on
// CPUs or GPUs. With ORRERY_CPUS=0 on one GPU, each replay is one CUDA graph.

#include <fmt/core.h>

#include <cmath>

#include <orrery/orrery.hpp>

#include "heat_cuda.hpp"

namespace {

using namespace orrery;
using Plate = Matrix<double>;

constexpr std::int64_t rows = 120;
constexpr std::int64_t cols = 101;
constexpr int steps = 50;

void diffuse(Plate::ConstView now, Plate::View next) {
  for (std::int64_t j = 0; j < now.cols; ++j) {
    for (std::int64_t i = 0; i < now.rows; ++i) next(i, j) = diffused(now, i, j);
  }
}

constexpr Codelet<In<Plate>, Out<Plate>> step{.name = "diffuse", .cpu = diffuse, .cuda = diffuse_cuda};

std::vector<double> initial_temperatures() {
  std::vector<double> values(rows * cols);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i * i % 97);
  return values;
}

Plate::View as_plate(std::vector<double>& values) { return {values.data(), rows, cols}; }

std::vector<double> sweep_sequentially() {
  std::vector<double> now = initial_temperatures();
  std::vector<double> next(now.size());
  for (int time = 0; time < steps; ++time) {
    diffuse(as_plate(now), as_plate(next));
    std::swap(now, next);
  }
  return now;
}

}  // namespace

int main() {
  Runtime rt{mpi::world()};
  std::vector<double> values = initial_temperatures();
  const std::array plates{rt.borrow(as_plate(values), {.owner = 0}),
                          rt.create<Plate>({rows, cols}, {.owner = 0})};

  // A 5-point stencil reads no corners.
  const Split how{.axes = {{.parts = 2, .halo = 1}, {.parts = 4, .halo = 1}}, .corners = false};
  const auto even = rt.scatter(plates[0], how);
  const auto odd = rt.scatter(plates[1], how);
  const Recording two_steps = rt.record([&] {
    for (std::size_t block = 0; block < even.size(); ++block) rt.submit(step(even[block], odd[block]));
    for (std::size_t block = 0; block < even.size(); ++block) rt.submit(step(odd[block], even[block]));
  });
  for (int time = 2; time < steps; time += 2) rt.replay(two_steps);

  const auto& result = plates[0];
  rt.broadcast(result);  // Using the whole rejoins its blocks.
  rt.wait();
  const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-10; };
  const auto plate = rt.read(result);
  if (!std::ranges::equal(std::span{plate->data, rows * cols}, sweep_sequentially(), is_close)) {
    fmt::print(stderr, "the blocks differ from a sequential sweep\n");
    return 1;
  }
  if (rt.rank() == 0) fmt::print("{} steps on {} ranks match a sequential sweep\n", steps, rt.ranks());
}
