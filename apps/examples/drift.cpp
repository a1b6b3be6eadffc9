// Particles that gather in one corner of a field, so that the work drifts to a few ranks. The program runs
// twice, with fixed owners and with rebalancing, and prints the time that a step takes.
// usage: example_drift [PARTICLES_A_CELL]

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include <orrery/orrery.hpp>

namespace {

using namespace orrery;
/// The number of particles in each cell.
using Counts = Matrix<std::int64_t>;
struct Place {
  Cut rows;
  Cut cols;
};

constexpr std::int64_t side = 96;
constexpr int parts_a_side = 24;
constexpr int rounds = 32;
constexpr int steps_a_round = 5;

/// How many of a cell's particles hop towards the corner along one axis. The far ones move fastest.
std::int64_t leaving(std::int64_t count, std::int64_t position) { return count * position / (2 * side); }

/// The time that this rank's kernels have taken in the current round.
std::atomic<double> busy_seconds = 0;

constexpr Codelet<Place, In<Counts>, Out<Counts>> advance{
    .name = "advance", .cpu = [](Place place, auto now, auto next) {
      const auto start = std::chrono::steady_clock::now();
      for (std::int64_t j = place.cols.before; j < place.cols.before + place.cols.size; ++j) {
        for (std::int64_t i = place.rows.before; i < place.rows.before + place.rows.size; ++i) {
          const std::int64_t x = place.rows.offset + i - place.rows.before;
          const std::int64_t y = place.cols.offset + j - place.cols.before;
          next(i, j) = now(i, j) - leaving(now(i, j), x) - leaving(now(i, j), y);
          if (x + 1 < side) next(i, j) += leaving(now(i + 1, j), x + 1);
          if (y + 1 < side) next(i, j) += leaving(now(i, j + 1), y + 1);
          // This stands for the forces on each particle.
          volatile double energy = 1;
          for (std::int64_t particle = 0; particle < now(i, j); ++particle) energy = std::sqrt(energy + 2);
        }
      }
      busy_seconds += std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    }};

/// Each rank starts with a block of parts that is as square as can be.
std::vector<int> owners_in_blocks(int ranks) {
  int rows = static_cast<int>(std::sqrt(ranks));
  while (ranks % rows != 0) --rows;
  std::vector<int> owners;
  for (int j = 0; j < parts_a_side; ++j) {
    for (int i = 0; i < parts_a_side; ++i)
      owners.push_back(i * rows / parts_a_side + j * (ranks / rows) / parts_a_side * rows);
  }
  return owners;
}

struct Outcome {
  std::vector<double> step_seconds;
  /// The time of each step's kernels, divided by the cores.
  std::vector<double> ideal_seconds;
  std::vector<std::int64_t> counts;
};

Outcome simulate(Runtime& rt, std::int64_t particles, bool rebalances) {
  const AxisSplit axis{.parts = parts_a_side, .halo = 1};
  const Split how{.owners = owners_in_blocks(rt.ranks()), .axes = {axis, axis}, .corners = false};
  std::array fields{rt.create<Counts>({side, side}, {.owner = 0}),
                    rt.create<Counts>({side, side}, {.owner = 0})};
  auto now = rt.scatter(fields[0], how);
  auto next = rt.scatter(fields[1], how);
  for (const auto& part : now)
    rt.submit(task(
        "start", [particles](auto own) { std::fill_n(own.data, own.rows * own.cols, particles); },
        Out{part}));
  rt.wait();

  Outcome outcome;
  for (int round = 0; round < rounds; ++round) {
    const double start = rt.now();
    for (int step = 0; step < steps_a_round; ++step) {
      for (std::size_t part = 0; part < now.size(); ++part)
        rt.submit(advance({now[part].cuts[0], now[part].cuts[1]}, now[part], next[part]));
      std::swap(now, next);
      std::swap(fields[0], fields[1]);
    }
    if (rebalances) rt.rebalance({now, next});
    rt.wait();
    outcome.step_seconds.push_back((rt.now() - start) / steps_a_round);
    std::array sums{busy_seconds.exchange(0), static_cast<double>(rt.machine().cores)};
    rt.all_reduce(std::span{sums});
    outcome.ideal_seconds.push_back(sums[0] / sums[1] / steps_a_round);
  }
  rt.broadcast(fields[0]);
  const auto held = rt.read(fields[0]);
  outcome.counts.assign(held->data, held->data + side * side);
  return outcome;
}

}  // namespace

int main(int argc, char** argv) {
  Runtime rt{mpi::world()};
  const std::int64_t particles = argc > 1 ? std::stoll(argv[1]) : 20;
  const Outcome fixed = simulate(rt, particles, false);
  const Outcome rebalanced = simulate(rt, particles, true);
  if (rt.rank() == 0) {
    fmt::print("# step, and ms a step with fixed owners, rebalanced, and in an ideal balance\n");
    for (int round = 0; round < rounds; ++round)
      fmt::print("{} {:.2f} {:.2f} {:.2f}\n", round * steps_a_round, 1e3 * fixed.step_seconds[round],
                 1e3 * rebalanced.step_seconds[round], 1e3 * rebalanced.ideal_seconds[round]);
  }
  const std::int64_t left = std::reduce(fixed.counts.begin(), fixed.counts.end());
  return left == particles * side * side && rebalanced.counts == fixed.counts ? 0 : 1;
}
