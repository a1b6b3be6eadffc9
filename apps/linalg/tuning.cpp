// The choices that a user should not have to make.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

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

/// Tensor cores outrun the host's launches unless the tiles are larger still.
std::int64_t tile_for_tensor_cores(double order, double gpus) {
  return order >= 10 * 4096 * std::sqrt(gpus) ? 4096 : tile_for_gpus(order, gpus);
}

/// Cores need many tiles a side, since the last steps of a factorisation have few tasks.
std::int64_t tile_for_cores(double order, double cores) {
  constexpr std::int64_t unit = 96;  // A whole number of every OpenBLAS kernel's register blocks.
  const auto units = static_cast<std::int64_t>(order / (6 * std::sqrt(cores)) / unit);
  return unit * std::clamp<std::int64_t>(units, 2, 8);
}

/// A product has no narrow steps, so it takes the large tiles on which BLAS is fastest. They must be enough
/// for the cores, and divide evenly among the ranks.
std::int64_t product_tile_for_cores(double order, double cores, BlockCyclic grid) {
  constexpr double largest = 1152;
  constexpr double smallest = 192;
  constexpr double unit = 16;
  const double fewest = std::ceil(std::max({2 * std::sqrt(cores), order / largest, 4.0}));
  const auto period = static_cast<double>(std::lcm(grid.p, grid.q));
  const double tiles = period <= 2 * fewest ? std::ceil(fewest / period) * period : fewest;
  return static_cast<std::int64_t>(std::max(std::ceil(order / tiles / unit) * unit, smallest));
}

/// The largest tile for a worker's memory: with room to copy while it computes, unless that makes tiles too
/// small to be efficient, and always with room for the three of one task.
std::int64_t tile_for_memory(const Worker& device) {
  const auto side_for = [&](std::size_t tiles) {
    std::size_t bytes = device.memory / tiles;
    if (device.largest_operand != 0) bytes = std::min(bytes, device.largest_operand);
    return static_cast<std::int64_t>(std::sqrt(static_cast<double>(bytes) / sizeof(double)));
  };
  constexpr std::int64_t unit = 64;
  const std::int64_t roomy = side_for(8) / unit * unit;
  return roomy >= unit ? roomy : std::clamp<std::int64_t>(side_for(3), 1, unit);
}

bool has_kernels(const Worker& worker) {
  return worker.kind != DeviceKind::opencl || Codelets<float>::potrf.opencl.count != 0;
}

template <class T>
bool needs_warming(const Worker& worker, std::int64_t tile) {
  const std::size_t bytes = Matrix<T>::bytes({tile, tile});
  const bool fits =
      2 * bytes <= worker.memory && (worker.largest_operand == 0 || bytes <= worker.largest_operand);
  const bool has_libraries = worker.kind == DeviceKind::cuda || worker.kind == DeviceKind::opencl;
  return has_libraries && has_kernels(worker) && fits &&
         (worker.double_precision || std::is_same_v<T, float>);
}

template <class Arithmetic>
void submit_warm_up(Runtime& runtime, std::int64_t tile, Runtime::Site site) {
  using T = EntryOf<Arithmetic>;
  const auto& workers = runtime.machine().workers;
  for (int worker = 0; worker < std::ssize(workers); ++worker) {
    if (!needs_warming<T>(workers[worker], tile)) continue;
    const auto scratch = [&] { return runtime.create<Matrix<T>>({tile, tile}, {}, site); };
    runtime.submit(Codelets<Arithmetic>::warm_up(scratch(), scratch()), {.worker = worker}, site);
  }
}

/// Collective. `for_cores(count)` gives the tile where there is no GPU.
std::int64_t tile_for(Runtime& runtime, double order, const auto& for_cores,
                      decltype(&tile_for_gpus) for_gpus = tile_for_gpus) {
  const auto& workers = runtime.machine().workers;
  const auto cores = std::ranges::count(workers, DeviceKind::cpu, &Worker::kind);
  std::int64_t gpus = 0;
  std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  for (const Worker& worker : workers) {
    if (worker.kind == DeviceKind::cpu || !has_kernels(worker)) continue;
    // Tiles any smaller would cost the cores more than the device could give.
    constexpr std::int64_t smallest_useful = 32;
    if (cores > 0 && tile_for_memory(worker) < smallest_useful) continue;
    ++gpus;
    largest = std::min(largest, tile_for_memory(worker));
  }
  if (const std::size_t limit = runtime.machine().memory_limit; limit != 0)
    largest = std::min(largest, tile_for_memory({.memory = limit / workers.size()}));
  if (const auto& drivers = runtime.machine().gpu_drivers;
      !drivers.empty() && drivers[runtime.rank()] != runtime.rank())
    gpus = 0;
  std::array counts{cores, gpus};
  runtime.all_reduce(std::span{counts});
  runtime.all_reduce(std::span{&largest, 1}, [](auto a, auto b) { return std::min(a, b); });
  const auto [all_cores, all_gpus] = counts;
  return std::min(largest, all_gpus > 0
                               ? for_gpus(order, static_cast<double>(all_gpus))
                               : for_cores(static_cast<double>(std::max<std::int64_t>(all_cores, 1))));
}

}  // namespace

BlockCyclic choose_grid(int ranks) {
  if (ranks < 1) throw UsageError{"a grid needs at least one rank"};
  auto q = static_cast<int>(std::sqrt(ranks));
  while (ranks % q != 0) --q;
  return {ranks / q, q};
}

std::int64_t choose_tile(Runtime& runtime, std::int64_t order) {
  const auto n = static_cast<double>(order);
  return tile_for(runtime, n, [n](double cores) { return tile_for_cores(n, cores); });
}

std::int64_t choose_mixed_tile(Runtime& runtime, std::int64_t order) {
  const auto n = static_cast<double>(order);
  return tile_for(runtime, n, [n](double cores) { return tile_for_cores(n, cores); }, tile_for_tensor_cores);
}

std::int64_t choose_gemm_tile(Runtime& runtime, Size product) {
  const double n =
      std::sqrt(std::max(static_cast<double>(product.rows) * static_cast<double>(product.cols), 1.0));
  return tile_for(runtime, n, [&](double cores) {
    return product_tile_for_cores(n, cores, choose_grid(runtime.ranks()));
  });
}

template <class T>
void warm_up(Runtime& runtime, std::int64_t tile, Runtime::Site site) {
  submit_warm_up<T>(runtime, tile, site);
  runtime.wait();
}

void warm_up_mixed(Runtime& runtime, std::int64_t tile, Runtime::Site site) {
  submit_warm_up<TensorFloat>(runtime, tile, site);
  warm_up<double>(runtime, tile, site);
}

template void warm_up<float>(Runtime&, std::int64_t, Runtime::Site);
template void warm_up<double>(Runtime&, std::int64_t, Runtime::Site);

}  // namespace orrery::linalg
