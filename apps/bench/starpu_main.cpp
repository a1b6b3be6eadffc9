// With no argument, the cost of a task; with `ranks`, the same across ranks; with TILES TILE, a Cholesky
// factorisation.
#include <cmath>
#include <string>

#include "overhead_across_ranks.hpp"
#include "starpu_work.h"

using namespace orrery::bench;

namespace {

struct Runner {
  static double stencil(std::vector<Cell>& cells, int width, int work) {
    std::vector<int> points;
    for_each_point(width, [&](auto... cell) { (points.push_back(cell), ...); });
    return work_stencil(&cells.front().value, sizeof(Cell), static_cast<int>(cells.size()), points.data(),
                        width * stencil_steps, work);
  }

  static double chain(Cell& cell) { return work_chain(&cell.value, chain_length); }
};

void report_cholesky(int tiles, int tile) {
  const double seconds = std::min(work_cholesky(tiles, tile), work_cholesky(tiles, tile));
  if (seconds < 0) throw std::runtime_error{"the factor is wrong"};
  if (seconds > 0) std::printf("{\"gflops\":%.2f}\n", std::pow(tiles * tile, 3) / 3e9 / seconds);
}

}  // namespace

std::uint64_t work_point(std::uint64_t left, std::uint64_t middle, std::uint64_t right, int work) {
  return stencil_point(left, middle, right, work);
}

int main(int argc, char** argv) {
  const int with_mpi = argc > 1 ? 1 : 0;
  const int cores = work_start(&argc, &argv, with_mpi);
  Runner runner;
  if (argc == 3) {
    report_cholesky(std::stoi(argv[1]), std::stoi(argv[2]));
  } else {
    with_mpi != 0 ? report_overhead_across_ranks(runner) : report_overhead(runner, cores);
  }
  work_stop();
}
