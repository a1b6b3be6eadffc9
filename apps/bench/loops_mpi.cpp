// bench_loops_mpi SIZE hand|submitted|replayed: the time of a step of a 7-point stencil on SIZE^3 points, in
// one slab for each rank. The halos move through Orrery or by MPI_Sendrecv. It also prints a checksum of the
// result.

#include <fmt/core.h>

#include <string>

#include <orrery/mpi.hpp>
#include <orrery/orrery.hpp>

#include "orrery_runner.hpp"

namespace {

using namespace orrery;
using namespace orrery::bench;
using Cube = Block<double>;

/// The outer entries of the cube keep their values. Outer planes that are halos are left out.
[[gnu::noinline]] void sweep(Cube::ConstView now, Cube::View next, Cut cut) {
  const auto [rows, cols, planes] = std::to_array(now.extents);
  const std::int64_t plane = rows * cols;
  for (std::int64_t k = cut.before; k < cut.before + cut.size; ++k) {
    for (std::int64_t j = 0; j < cols; ++j) {
      const double* __restrict at = &now(0, j, k);
      double* __restrict out = &next(0, j, k);
      if (k == 0 || k + 1 == planes || j == 0 || j + 1 == cols) {
        std::copy_n(at, rows, out);
        continue;
      }
      out[0] = at[0];
      for (std::int64_t i = 1; i + 1 < rows; ++i)
        out[i] =
            (at[i] + at[i - 1] + at[i + 1] + at[i - rows] + at[i + rows] + at[i - plane] + at[i + plane]) *
            (1.0 / 7);
      out[rows - 1] = at[rows - 1];
    }
  }
}

void initialise(Cube::View slab, Cut cut) {
  const std::int64_t plane = slab.strides[2];
  for (std::int64_t i = 0; i < plane * slab.extents[2]; ++i)
    slab.data[i] = static_cast<double>((i + (cut.offset - cut.before) * plane) % 13);
}

double checksum_of(Cube::ConstView slab, Cut cut) {
  const std::span own{slab.data + cut.before * slab.strides[2],
                      static_cast<std::size_t>(cut.size * slab.strides[2])};
  double sum = 0;
  for (std::size_t i = 0; i < own.size(); ++i) sum += own[i] * static_cast<double>(1 + i % 251);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/// Each has two steps, so that the values end in the array where they began.
std::int64_t rounds_for(std::int64_t size) { return 10 + 50'000'000 / (size * size * size); }

struct Result {
  double step_seconds;
  double checksum;
};

Result by_hand(std::int64_t size, int rank, int ranks) {
  const Cut cut{rank * (size / ranks) + std::min<std::int64_t>(rank, size % ranks),
                size / ranks + (rank < size % ranks ? 1 : 0), rank > 0 ? 1 : 0, rank + 1 < ranks ? 1 : 0};
  const Cube::Shape shape{size, size, cut.before + cut.size + cut.after};
  std::vector<std::byte> first(Cube::bytes(shape));
  std::vector<std::byte> second(first.size());
  Cube::View now = Cube::bind(shape, first.data());
  Cube::View next = Cube::bind(shape, second.data());
  initialise(now, cut);
  const int below = cut.before != 0 ? rank - 1 : MPI_PROC_NULL;
  const int above = cut.after != 0 ? rank + 1 : MPI_PROC_NULL;
  const auto shift = [&](std::int64_t sent, int to, std::int64_t received, int from) {
    const auto count = static_cast<int>(size * size);
    MPI_Sendrecv(&now(0, 0, sent), count, MPI_DOUBLE, to, 0, &now(0, 0, received), count, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  const auto step = [&] {
    shift(cut.before, below, shape[2] - 1, above);
    shift(shape[2] - 1 - cut.after, above, 0, below);
    sweep(now, next, cut);
    std::swap(now, next);
  };
  const double seconds =
      step_seconds(rounds_for(size), [&] { step(), step(); }, [] { MPI_Barrier(MPI_COMM_WORLD); });
  return {seconds, checksum_of(now, cut)};
}

constexpr Codelet<Out<Cube>, Cut> initialise_slab{.name = "initialise", .cpu = initialise};
constexpr Codelet<In<Cube>, Out<Cube>, Cut> sweep_slab{.name = "sweep", .cpu = sweep};

Result through_orrery(std::int64_t size, bool replays) {
  Runtime rt{mpi::world(), {.cpus = 1, .cuda = 0, .opencl = 0}};
  const Split slabs{.parts = rt.ranks(), .axis = 2, .halo = 1};
  auto now = rt.scatter(rt.create<Cube>({size, size, size}, {.owner = 0}), slabs);
  auto next = rt.scatter(rt.create<Cube>({size, size, size}, {.owner = 0}), slabs);
  for (const auto& part : now) rt.submit(initialise_slab(part, part.cut));
  const auto step = [&] {
    for (int part = 0; part < rt.ranks(); ++part) rt.submit(sweep_slab(now[part], next[part], now[part].cut));
    std::swap(now, next);
  };
  const double seconds =
      step_seconds(rounds_for(size), loop_body(rt, replays, [&] { step(), step(); }), [&] { rt.wait(); });
  for (int part = 0; part < rt.ranks(); ++part) rt.fetch(now[part], part);
  rt.wait();
  return {seconds, checksum_of(*rt.read(now[rt.rank()]), now[rt.rank()].cut)};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: bench_loops_mpi SIZE hand|submitted|replayed\n", stderr), 2;
  const bool is_by_hand = std::string{argv[2]} == "hand";
  int level = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, is_by_hand ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::int64_t size = std::stoll(argv[1]);
  const Result result =
      is_by_hand ? by_hand(size, rank, ranks) : through_orrery(size, std::string{argv[2]} == "replayed");
  if (rank == 0)
    fmt::print("{{\"step_us\":{:.2f},\"checksum\":{}}}\n", 1e6 * result.step_seconds, result.checksum);
  MPI_Finalize();
}
