// The sizes of tiles.

#include "tuning.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "blocks.hpp"
#include "kernels/blas.hpp"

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

/// A panel of LU or QR is one task, or a few, and the work in all panels grows with the tile. Where each core
/// is a rank, one core also updates the whole of the next panel.
std::int64_t panel_tile_for_cores(Size size, double cores, int ranks) {
  const auto narrow_side = static_cast<double>(std::min(size.rows, size.cols));
  constexpr double unit = 48;
  const double tiles = (2 * ranks > cores ? 13 : 8) * std::sqrt(cores);
  return static_cast<std::int64_t>(unit * std::clamp(std::round(narrow_side / tiles / unit), 2.0, 12.0));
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
std::int64_t tile_for_memory(const Worker& device, std::size_t entry_bytes) {
  const auto side_for = [&](std::size_t tiles) {
    std::size_t bytes = device.memory / tiles;
    if (device.largest_operand != 0) bytes = std::min(bytes, device.largest_operand);
    return static_cast<std::int64_t>(
        std::sqrt(static_cast<double>(bytes) / static_cast<double>(entry_bytes)));
  };
  constexpr std::int64_t unit = 64;
  const std::int64_t roomy = side_for(8) / unit * unit;
  return roomy >= unit ? roomy : std::clamp<std::int64_t>(side_for(3), 1, unit);
}

bool has_kernels(const Worker& worker) { return worker.kind != DeviceKind::opencl || has_opencl_kernels; }

/// Collective. `for_cores(count)` gives the tile where there is no GPU.
std::int64_t tile_for(Runtime& runtime, double order, std::size_t entry_bytes, const auto& for_cores,
                      decltype(&tile_for_gpus) for_gpus = tile_for_gpus) {
  const auto& workers = runtime.machine().workers;
  const auto cores = std::ranges::count(workers, DeviceKind::cpu, &Worker::kind);
  std::int64_t gpus = 0;
  std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  for (const Worker& worker : workers) {
    if (worker.kind == DeviceKind::cpu || !has_kernels(worker)) continue;
    // Tiles any smaller would cost the cores more than the device could give.
    constexpr std::int64_t smallest_useful = 32;
    if (cores > 0 && tile_for_memory(worker, entry_bytes) < smallest_useful) continue;
    ++gpus;
    largest = std::min(largest, tile_for_memory(worker, entry_bytes));
  }
  if (const std::size_t limit = runtime.machine().memory_limit; limit != 0)
    largest = std::min(largest, tile_for_memory({.memory = limit / workers.size()}, entry_bytes));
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

std::int64_t choose_tile_for(Runtime& runtime, Algorithm algorithm, Size size, std::size_t entry_bytes) {
  const auto longer = static_cast<double>(std::max(size.rows, size.cols));
  const double mean =
      std::sqrt(std::max(static_cast<double>(size.rows) * static_cast<double>(size.cols), 1.0));
  if (algorithm == Algorithm::gemm) {
    return tile_for(runtime, mean, entry_bytes, [&](double cores) {
      return product_tile_for_cores(mean, cores, choose_grid(runtime.ranks()));
    });
  }
  if (algorithm != Algorithm::lu && algorithm != Algorithm::qr)
    return tile_for(runtime, longer, entry_bytes,
                    [&](double cores) { return tile_for_cores(longer, cores); });

  const std::int64_t tile = tile_for(runtime, mean, entry_bytes, [&](double cores) {
    return panel_tile_for_cores(size, cores, runtime.ranks());
  });
  if (algorithm == Algorithm::qr) return tile;
  // A task of LU takes a whole column of tiles twice, while another column is being updated.
  constexpr double columns_at_once = 6;
  // Rather than make the tiles narrower than this, cores take the panels from a small device.
  constexpr double narrowest_for_a_device = 256;
  const auto& workers = runtime.machine().workers;
  const bool has_cores = std::ranges::count(workers, DeviceKind::cpu, &Worker::kind) != 0;
  double widest = HUGE_VAL;
  for (const Worker& worker : workers) {
    const double width =
        static_cast<double>(worker.memory) / static_cast<double>(size.rows * entry_bytes) / columns_at_once;
    const bool counts = worker.kind == DeviceKind::cpu || !has_cores ||
                        (worker.kind != DeviceKind::opencl && width >= narrowest_for_a_device);
    if (worker.memory != 0 && counts) widest = std::min(widest, width);
  }
  runtime.all_reduce(std::span{&widest, 1}, [](double a, double b) { return std::min(a, b); });
  constexpr std::int64_t unit = 32;
  if (widest >= static_cast<double>(tile)) return tile;
  const auto fitting = static_cast<std::int64_t>(widest);
  return fitting >= unit ? fitting / unit * unit : std::max<std::int64_t>(fitting, 1);
}

std::int64_t choose_leaf(Runtime& runtime, std::int64_t tile, std::size_t tile_bytes) {
  // A task takes a leaf twice, and another may be arriving.
  constexpr double leaves_at_once = 4;
  struct Limits {
    double room;
    bool has_gpu;
  } limits{room_in_tiles(runtime.machine(), tile_bytes) / leaves_at_once,
           std::ranges::count(runtime.machine().workers, DeviceKind::cuda, &Worker::kind) != 0};
  runtime.all_reduce(std::span{&limits, 1}, [](Limits a, Limits b) {
    return Limits{std::min(a.room, b.room), a.has_gpu || b.has_gpu};
  });
  // A GPU takes about as long for a panel of any height, whereas cores need many leaves.
  const double rows = limits.has_gpu ? 131072 : 4096;
  constexpr double fewest_that_pay = 8;
  return static_cast<std::int64_t>(
      std::max(std::min(std::max(rows / static_cast<double>(tile), fewest_that_pay), limits.room), 1.0));
}

std::int64_t choose_tile(Runtime& runtime, std::int64_t order) {
  return choose_tile_for(runtime, Algorithm::cholesky, {order, order}, sizeof(double));
}

std::int64_t choose_mixed_tile(Runtime& runtime, std::int64_t order) {
  const auto n = static_cast<double>(order);
  return tile_for(
      runtime, n, sizeof(double), [n](double cores) { return tile_for_cores(n, cores); },
      tile_for_tensor_cores);
}

std::int64_t choose_gemm_tile(Runtime& runtime, Size product) {
  return choose_tile_for(runtime, Algorithm::gemm, product, sizeof(double));
}

void release_memory(Runtime& runtime) {
  runtime.release_memory();
  release_cuda_temporaries();
}

}  // namespace orrery::linalg
