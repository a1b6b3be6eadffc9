// Independent tasks whose costs differ a hundredfold, placed by the models. It prints the time that they
// take, and the bound: the sum of their own times over all the ranks' cores.

#include <array>
#include <cmath>
#include <cstdio>
#include <random>

#include <orrery/orrery.hpp>

#include "overhead.hpp"

namespace {

using namespace orrery;
using Seconds = Scalar<double>;

constexpr Codelet<int, Out<Seconds>> spin{
    .name = "spin",
    .cpu =
        [](int rounds, auto seconds) {
          *seconds = bench::seconds_of([&] {
            asm volatile("" : : "r"(bench::stencil_point(1, 2, 3, rounds)) : "memory");
          });
        },
    .flops = [](int rounds, auto) { return 3.0 * rounds; }};

}  // namespace

int main() {
  Runtime rt{mpi::world(), {.cuda = 0, .opencl = 0}};
  std::vector<Handle<Seconds>> times(600);
  for (auto& time : times) time = rt.create<Seconds>({}, {.owner = 0});
  std::mt19937_64 random{1};
  rt.wait();

  const double seconds = bench::seconds_of([&] {
    for (const auto& time : times) {
      const double rounds = 1e6 * std::pow(100, std::uniform_real_distribution{}(random));
      rt.submit(spin(static_cast<int>(rounds), time), {.rank = any_rank});
    }
    rt.wait();
  });

  std::array cores{static_cast<double>(rt.machine().workers.size())};
  rt.all_reduce(std::span{cores});
  double work = 0;
  for (const auto& time : times) work += rt.get(time);
  if (rt.rank() == 0) std::printf("{\"seconds\":%g,\"bound\":%g}\n", seconds, work / cores[0]);
}
