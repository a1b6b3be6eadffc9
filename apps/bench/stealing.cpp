// Rounds of 128 independent tasks whose costs nothing tells beforehand. The tasks sleep, so the ranks need no
// core each. It prints the round that is furthest behind an ideal work queue, and the time of even work with
// open ranks and with fixed owners.

#include <cstdio>
#include <random>
#include <thread>

#include <orrery/orrery.hpp>

#include "timing.hpp"

namespace {

using namespace orrery;
using Number = Scalar<int>;

constexpr int task_count = 128;
constexpr Codelet<int, Out<Number>> nap{
    .name = "nap", .cpu = [](int milliseconds, auto slept) {
      std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds});
      *slept = milliseconds;
    }};

}  // namespace

int main() {
  Runtime rt{mpi::world(), {.cpus = 1, .cuda = 0, .opencl = 0}};
  std::vector<Handle<Number>> results(task_count);
  for (int at = 0; at < task_count; ++at)
    results[at] = rt.create<Number>({}, {.owner = at * rt.ranks() / task_count});
  bool is_right = true;
  const auto run_round = [&](const std::vector<int>& costs, std::optional<int> rank) {
    rt.wait();
    const double seconds = bench::seconds_of([&] {
      for (int at = 0; at < task_count; ++at) rt.submit(nap(costs[at], results[at]), {.rank = rank});
      rt.wait();
    });
    for (int at = 0; at < task_count; ++at)
      is_right &= results[at].owner() != rt.rank() || **rt.read(results[at]) == costs[at];
    return seconds;
  };

  double worst = 0;
  double its_ideal = 1;
  for (int seed = 1; seed <= 8; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> costs(task_count);
    std::vector<double> queue(rt.ranks());
    for (int& cost : costs) *std::ranges::min_element(queue) += 1e-3 * (cost = random() % 8 == 0 ? 150 : 5);
    const double seconds = run_round(costs, any_rank);
    if (const double ideal = std::ranges::max(queue); seconds / ideal > worst / its_ideal)
      std::tie(worst, its_ideal) = std::pair{seconds, ideal};
  }
  const std::vector<int> even(task_count, 20);
  const double open = run_round(even, any_rank);
  const double fixed = run_round(even, std::nullopt);
  if (rt.rank() == 0)
    std::printf("{\"worst\":%g,\"ideal\":%g,\"open\":%g,\"fixed\":%g}\n", worst, its_ideal, open, fixed);
  return is_right ? 0 : 1;
}
