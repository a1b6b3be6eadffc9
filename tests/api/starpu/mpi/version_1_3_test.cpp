// What a program gets by linking the library of StarPU-MPI 1.3.

#include "api/starpu/mpi/reductions.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;

TEST_F(Reductions, WithNoTasksTheyCombineEachRanksOwnValue) {
  starpu_data_handle_t sum = summed(local(Values(1, rank + 1)));
  starpu_mpi_data_register(sum, 0, last);
  starpu_mpi_redux_data(MPI_COMM_WORLD, sum);
  EXPECT_THAT(everywhere(sum), ElementsAre(ranks * (ranks + 1) / 2));
}

TEST_F(Reductions, TreesOfAnyArityCountEachContributionOnce) {
  starpu_data_handle_t sum = summed(owned_by(ranks / 2, {1000}));
  Value expected = 1000;
  for (const int arity : {0, 1, 2, 5}) {
    EXPECT_THAT(everywhere(sum), ElementsAre(expected));
    expected += contribute(reducing_add, STARPU_REDUX, sum, arity == 2 ? last : 0);
    starpu_mpi_redux_data_tree(MPI_COMM_WORLD, sum, arity);
  }
  EXPECT_THAT(everywhere(sum), ElementsAre(expected));
}

TEST_F(Reductions, ARanksOwnValueCountsBesideItsTasksButAnOutdatedCopyDoesNot) {
  starpu_data_handle_t sum = summed(local(Values(1, 100)));
  starpu_mpi_data_register(sum, 1000, 0);
  // Only the last rank knows of its task, also at the wait.
  const auto contribute_on_last = [&] {
    starpu_data_handle_t term = local({5});
    starpu_mpi_data_register(term, -1, STARPU_MPI_PER_NODE);
    if (rank == last)
      starpu_mpi_task_insert(MPI_COMM_WORLD, &reducing_add, STARPU_REDUX, sum, STARPU_R, term,
                             STARPU_EXECUTE_ON_NODE, last, 0);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    starpu_mpi_redux_data(MPI_COMM_WORLD, sum);
  };
  contribute_on_last();
  EXPECT_THAT(everywhere(sum), ElementsAre(100 * ranks + 5));
  starpu_mpi_cache_flush(MPI_COMM_WORLD, sum);
  contribute_on_last();
  EXPECT_THAT(everywhere(sum), ElementsAre(100 * ranks + 10));
}

TEST_F(Ranks, TheBarrierDoesNotWaitForReceivesWhoseSendsComeLater) {
  starpu_data_handle_t landing = local({99});
  for (int round = 0; round < 2; ++round)
    starpu_mpi_irecv_detached(landing, previous, 0, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_barrier(MPI_COMM_WORLD);
  for (const Value value : {1, 2}) starpu_mpi_send(local({value}), next, 0, MPI_COMM_WORLD);
  EXPECT_THAT(read(landing), ElementsAre(2));
}

TEST_F(Ranks, TheBarrierWaitsForTasksAndMessages) {
  static starpu_codelet linger = codelet_of("linger", [](void**, void*) { starpu_usleep(200'000); });
  Values arrived{99};
  starpu_data_handle_t landing = lent(arrived);
  starpu_data_handle_t own = local(Values(1, rank));
  starpu_task_insert(&linger, STARPU_RW, own, 0);
  starpu_mpi_isend_detached(own, next, 0, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_irecv_detached(landing, previous, 0, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_barrier(MPI_COMM_WORLD);
  EXPECT_THAT(arrived, ElementsAre(previous));
  starpu_data_unregister(landing);
}

}  // namespace
}  // namespace orrery::testing
