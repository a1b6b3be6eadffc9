#include "api/starpu/mpi/reductions.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using Collectives = Ranks;

TEST_F(Reductions, EachContributionAndTheOwnersValueCountOnce) {
  starpu_data_handle_t sum = summed(owned_by(ranks / 2, {1000}));
  Value expected = 1000;
  for (const int arity : {0, 1, 2, 5}) {
    // This leaves copies on all ranks, which must not count.
    EXPECT_THAT(everywhere(sum), ElementsAre(expected));
    expected += contribute(reducing_add, STARPU_REDUX, sum, arity == 2 ? last : 0);
    starpu_mpi_redux_data_tree(MPI_COMM_WORLD, sum, arity);
  }
  expected += contribute(commuting_add, STARPU_MPI_REDUX, sum, 0);
  starpu_mpi_redux_data(MPI_COMM_WORLD, sum);
  EXPECT_THAT(everywhere(sum), ElementsAre(expected));
}

TEST_F(Reductions, TheyEndByThemselvesBeforeAReadOrAWaitForAll) {
  starpu_data_handle_t sum = summed(owned_by(0, {1}));
  starpu_data_handle_t seen = owned_by(last, {0});
  const Value once = contribute(commuting_add, STARPU_MPI_REDUX, sum, 0);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, seen, STARPU_R, sum, 0);
  EXPECT_THAT(everywhere(seen), ElementsAre(1 + once));

  contribute(reducing_add, STARPU_REDUX, sum, 0);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  if (rank != 0) return;
  EXPECT_THAT(read(sum), ElementsAre(1 + 2 * once));
}

TEST_F(Reductions, RanksThatDoNotContributeNeedNoMethodsAndMaySkipEverything) {
  starpu_data_handle_t sum = owned_by(0, {40});
  starpu_data_handle_t term = owned_by(last, {2});
  for (const bool calls_redux : {true, false}) {
    if (rank == 0 || rank == last) {
      starpu_mpi_task_insert(MPI_COMM_WORLD, &commuting_add, STARPU_MPI_REDUX, summed(sum), STARPU_R, term,
                             0);
      EXPECT_EQ(starpu_mpi_data_get_redux_map(sum)[last], 1);
    }
    if (calls_redux || rank == 0 || rank == last) starpu_mpi_redux_data(MPI_COMM_WORLD, sum);
    EXPECT_EQ(starpu_mpi_data_get_redux_map(sum), nullptr);
  }
  EXPECT_THAT(everywhere(sum), ElementsAre(44));
}

TEST_F(Collectives, DataIsScatteredToItsOwnersAndGatheredAgain) {
  std::vector<starpu_data_handle_t> pieces(2 * static_cast<std::size_t>(ranks));
  for (int piece = 0; piece < std::ssize(pieces); ++piece) {
    if (rank != last && rank != piece % ranks) continue;
    pieces[piece] = rank == last ? local(Values(1, piece)) : unwritten();
    starpu_mpi_data_register(pieces[piece], piece, piece % ranks);
  }
  std::string calls;
  const auto on_sent = [](void* text) { *static_cast<std::string*>(text) += 's'; };
  const auto on_received = [](void* text) { *static_cast<std::string*>(text) += 'r'; };

  starpu_mpi_scatter_detached(pieces.data(), 2 * ranks, last, MPI_COMM_WORLD, on_sent, &calls, on_received,
                              &calls);
  for (const int piece : {rank, rank + ranks})
    starpu_task_insert(&add, STARPU_RW, pieces[piece], STARPU_R, local({100}), 0);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  starpu_mpi_gather_detached(pieces.data(), 2 * ranks, last, MPI_COMM_WORLD, on_sent, &calls, on_received,
                             &calls);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);

  EXPECT_EQ(calls, rank == last ? "sr" : "rs");
  for (int piece = 0; rank == last && piece < std::ssize(pieces); ++piece)
    EXPECT_THAT(read(pieces[piece]), ElementsAre(100 + piece));
}

TEST_F(Collectives, ACopyCrossesRanksAndOutdatesTheCache) {
  starpu_data_handle_t from = owned_by(0, {5, 6});
  starpu_data_handle_t to = owned_by(last, {1, 1});
  EXPECT_THAT(everywhere(to), ElementsAre(1, 1));
  int callbacks = 0;
  EXPECT_EQ(starpu_mpi_data_cpy(
                to, from, MPI_COMM_WORLD, 0, [](void* count) { ++*static_cast<int*>(count); }, &callbacks),
            0);
  EXPECT_EQ(callbacks, rank == 0 || rank == last ? 1 : 0);
  EXPECT_THAT(everywhere(to), ElementsAre(5, 6));
}

TEST_F(Collectives, NoRankLeavesABarrierBeforeAllHaveEntered) {
  // Each rank in turn enters only after every other has heard from it by other means.
  for (int late = 0; late < ranks; ++late) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank != late) MPI_Irecv(nullptr, 0, MPI_INT, late, 0, MPI_COMM_WORLD, &request);
    for (int other = 0; rank == late && other < ranks; ++other) {
      if (other != late) MPI_Ssend(nullptr, 0, MPI_INT, other, 0, MPI_COMM_WORLD);
    }
    EXPECT_EQ(starpu_mpi_barrier(MPI_COMM_WORLD), 0);
    int has_heard = 0;
    MPI_Test(&request, &has_heard, MPI_STATUS_IGNORE);
    EXPECT_NE(has_heard, 0);
  }
}

}  // namespace
}  // namespace orrery::testing
