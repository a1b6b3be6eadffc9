// The stencil with no runtime: each rank swaps its cell with its neighbours, and computes the next.
#include <array>

#include "overhead_across_ranks.hpp"

namespace {

using namespace orrery::bench;

struct Runner {
  static double stencil(std::vector<Cell>& cells, int width, int work) {
    int x = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &x);
    const int left = std::max(x - 1, 0);
    const int right = std::min(x + 1, width - 1);
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds_of([&] {
      for (int step = 0; step < stencil_steps; ++step) {
        const int from = step % stencil_rows * width;
        Cell* row = &cells[from];
        std::array<MPI_Request, 4> requests{};
        std::array<MPI_Status, 4> statuses;
        int count = 0;
        for (const int peer : {left, right}) {
          if (peer == x) continue;
          MPI_Irecv(&row[peer].value, 1, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD, &requests[count++]);
          MPI_Isend(&row[x].value, 1, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD, &requests[count++]);
        }
        MPI_Waitall(count, requests.data(), statuses.data());
        cells[(step + 1) % stencil_rows * width + x].value =
            stencil_point(row[left].value, row[x].value, row[right].value, work);
      }
    });
  }
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Runner runner;
  report_overhead_across_ranks(runner);
  MPI_Finalize();
}
