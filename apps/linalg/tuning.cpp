// The choices that a user should not have to make.

#include <algorithm>
#include <array>
#include <cmath>

#include <orrery/linalg.hpp>

#include "codelets.hpp"

namespace orrery::linalg {
namespace {

/// GPU kernels reach their rate only on large tiles, and a few tiles a side keep one busy.
std::int64_t tile_for_gpus(double order, double gpus) {
  const double most = order / (6 * std::sqrt(gpus));
  if (most >= 2048) return 2048;
  return most >= 512 ? 1024 : 512;
}

/// Cores need many tiles a side, since the last steps of a factorisation have few tasks.
std::int64_t tile_for_cores(double order, double cores) {
  constexpr std::int64_t unit = 96;  // A whole number of every OpenBLAS kernel's register blocks.
  const auto units = static_cast<std::int64_t>(order / (8 * std::sqrt(cores)) / unit);
  return unit * std::clamp<std::int64_t>(units, 2, 8);
}

}  // namespace

BlockCyclic choose_grid(int ranks) {
  if (ranks < 1) throw UsageError{"a grid needs at least one rank"};
  auto q = static_cast<int>(std::sqrt(ranks));
  while (ranks % q != 0) --q;
  return {ranks / q, q};
}

std::int64_t choose_tile(Runtime& runtime, std::int64_t order) {
  const auto& workers = runtime.machine().workers;
  const auto cores = std::ranges::count(workers, DeviceKind::cpu, &Worker::kind);
  std::array counts{cores, std::ssize(workers) - cores};
  runtime.all_reduce(std::span{counts});
  const auto [all_cores, all_gpus] = counts;
  const auto n = static_cast<double>(order);
  return all_gpus > 0 ? tile_for_gpus(n, static_cast<double>(all_gpus))
                      : tile_for_cores(n, static_cast<double>(all_cores));
}

template <class T>
void warm_up(Runtime& runtime, std::int64_t tile) {
  const auto& workers = runtime.machine().workers;
  for (int worker = 0; worker < std::ssize(workers); ++worker) {
    const bool fits = 2 * Matrix<T>::bytes({tile, tile}) <= workers[worker].memory;
    if (workers[worker].kind != DeviceKind::cuda || !fits) continue;
    const auto scratch = [&] { return runtime.create<Matrix<T>>({tile, tile}); };
    runtime.submit(Codelets<T>::warm_up(scratch(), scratch()), {.worker = worker});
  }
  runtime.wait();
}

template void warm_up<float>(Runtime&, std::int64_t);
template void warm_up<double>(Runtime&, std::int64_t);

}  // namespace orrery::linalg
