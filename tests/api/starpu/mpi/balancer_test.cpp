#include <starpu_mpi_lb.h>

#include <chrono>
#include <cstdlib>
#include <random>
#include <thread>

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {
namespace {

constexpr int cells_of_a_rank = 6;
std::vector<starpu_data_handle_t> cells;

void neighbours_in_a_row(int** ranks, int* count) {
  const int rank = starpu_mpi_world_rank();
  *ranks = static_cast<int*>(std::malloc(2 * sizeof(int)));
  *count = 0;
  for (const int other : {rank - 1, rank + 1}) {
    if (other >= 0 && other < starpu_mpi_world_size()) (*ranks)[(*count)++] = other;
  }
}

std::vector<starpu_data_handle_t> cells_of(int rank) {
  auto own = cells;
  std::erase_if(own, [rank](starpu_data_handle_t cell) { return starpu_mpi_data_get_rank(cell) != rank; });
  return own;
}

void nearest_cell(starpu_data_handle_t** unit, int* count, int neighbour) {
  const int rank = starpu_mpi_world_rank();
  const auto own = cells_of(rank);
  *count = own.size() > 1 ? 1 : 0;
  if (*count == 0) return;
  *unit = static_cast<starpu_data_handle_t*>(std::malloc(sizeof(starpu_data_handle_t)));
  **unit = neighbour > rank ? own.back() : own.front();
}

starpu_codelet slow_update = codelet_of("update", [](void** buffers, void* values) {
  int milliseconds = 0;
  starpu_codelet_unpack_args(values, &milliseconds);
  std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds});
  Value& value = values_in(buffers[0])[0];
  value = 3 * value + values_in(buffers[1])[0];
});

class LoadBalancer : public SeveralRanks {
 protected:
  /// Only the cells that begin on rank 0 take time. Returns what a sequential run gives.
  Values run_uneven_steps(starpu_mpi_lb_conf functions) {
    starpu_mpi_lb_init("heat", &functions);
    Values expected(static_cast<std::size_t>(cells_of_a_rank) * ranks);
    cells.clear();
    for (int cell = 0; cell < std::ssize(expected); ++cell)
      cells.push_back(owned_by(cell / cells_of_a_rank, {expected[cell] = cell}));
    std::minstd_rand random{static_cast<unsigned>(ranks)};
    for (int step = 0; step < 24; ++step) {
      for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        const std::size_t other = (cell + 1 + random() % (cells.size() - 1)) % cells.size();
        const int milliseconds = cell < cells_of_a_rank ? 4 : 0;
        starpu_mpi_task_insert(MPI_COMM_WORLD, &slow_update, STARPU_RW, cells[cell], STARPU_R, cells[other],
                               STARPU_VALUE, &milliseconds, sizeof milliseconds, 0);
        expected[cell] = 3 * expected[cell] + expected[other];
      }
    }
    return expected;
  }
};

TEST_F(LoadBalancer, MovesDataOffABusyRankAndReturnsItAtTheEnd) {
  const Values expected = run_uneven_steps({neighbours_in_a_row, nearest_cell});
  EXPECT_LT(cells_of(0).size(), cells_of_a_rank);
  starpu_mpi_lb_shutdown();
  for (int cell = 0; cell < std::ssize(cells); ++cell) {
    EXPECT_EQ(starpu_mpi_data_get_rank(cells[cell]), cell / cells_of_a_rank);
    EXPECT_EQ(everywhere(cells[cell]).front(), expected[cell]);
  }
}

TEST_F(LoadBalancer, MovesNothingIfTheProgramOffersNothing) {
  const Values expected =
      run_uneven_steps({neighbours_in_a_row, [](starpu_data_handle_t**, int* count, int) { *count = 0; }});
  EXPECT_EQ(cells_of(0).size(), cells_of_a_rank);
  EXPECT_EQ(everywhere(cells.back()).front(), expected.back());
}

}  // namespace
}  // namespace orrery::testing
