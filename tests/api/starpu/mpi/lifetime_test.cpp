#include <malloc.h>

#include <array>

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using Lifetime = UnstartedRanks;

TEST_F(Lifetime, ARunningRuntimeMayJoinAndLeaveMoreThanOnce) {
  ASSERT_EQ(starpu_init(&conf), 0);
  starpu_data_handle_t term = owned_by(0, {3});
  starpu_data_handle_t sum = owned_by(last, {0});
  for (const Value expected : {3, 6}) {
    ASSERT_EQ(starpu_mpi_init(nullptr, nullptr, 0), 0);
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, 0);
    starpu_mpi_get_data_on_all_nodes_detached(MPI_COMM_WORLD, sum);
    starpu_mpi_shutdown();
    ASSERT_EQ(starpu_is_initialized(), 1);
    EXPECT_THAT(read(sum), ElementsAre(expected));
  }
  starpu_shutdown();
}

TEST_F(Lifetime, TheShutdownFinishesTransfersAndEndsTheRuntimeThatItStarted) {
  start();
  Values arrived{99};
  starpu_mpi_irecv_detached(lent(arrived), previous, 0, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_isend_detached(local(Values(1, rank)), next, 0, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_shutdown();
  EXPECT_EQ(starpu_is_initialized(), 0);
  EXPECT_THAT(arrived, ElementsAre(previous));
}

TEST_F(Lifetime, RanksCountWithinTheirCommunicator) {
  // The ranks of one parity, in reverse order.
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  const int highest = last - (last + rank) % 2;
  int its_rank = 0;
  int its_size = 0;
  for (MPI_Comm job : {MPI_COMM_WORLD, half}) {
    start(job);
    starpu_mpi_comm_rank(half, &its_rank);
    starpu_mpi_comm_size(half, &its_size);
    starpu_data_handle_t signature = local({99});
    starpu_mpi_data_register_comm(signature, 0, its_size - 1, half);
    starpu_mpi_task_insert(half, &sign, STARPU_W, signature, STARPU_EXECUTE_ON_NODE, 0, 0);
    starpu_mpi_get_data_on_all_nodes_detached(half, signature);
    EXPECT_THAT(read(signature), ElementsAre(highest));
    starpu_mpi_barrier(half);
    starpu_mpi_shutdown();
  }
  MPI_Comm_free(&half);
  EXPECT_EQ(its_rank, (highest - rank) / 2);
}

TEST_F(Ranks, MessagesStayWithinTheirCommunicator) {
  std::array comms{MPI_COMM_WORLD, MPI_COMM_NULL, MPI_COMM_NULL};
  for (MPI_Comm& twin : std::span{comms}.subspan(1)) MPI_Comm_dup(MPI_COMM_WORLD, &twin);
  for (const Value number : {0, 1, 2}) starpu_mpi_send(local({number}), next, 0, comms[number]);
  starpu_data_handle_t arrived = unwritten();
  for (const Value number : {2, 1, 0}) {
    starpu_mpi_recv(arrived, number == 1 ? MPI_ANY_SOURCE : previous, 0, comms[number], MPI_STATUS_IGNORE);
    EXPECT_THAT(read(arrived), ElementsAre(number));
  }
  for (MPI_Comm& twin : std::span{comms}.subspan(1)) MPI_Comm_free(&twin);
}

TEST_F(Ranks, HandlesWithOneTagOnTwinCommunicatorsStayApartAlsoWhenThoseAreReplaced) {
  for (Value round = 0; round < 20; ++round) {
    std::array<MPI_Comm, 2> twins{};
    std::array<starpu_data_handle_t, 2> handles{};
    for (const int twin : {0, 1}) {
      MPI_Comm_dup(MPI_COMM_WORLD, &twins[twin]);
      handles[twin] = rank == 0 ? local({2 * round + twin}) : unwritten();
      starpu_mpi_data_register_comm(handles[twin], 7, 0, twins[twin]);
    }
    for (const int turn : {0, 1}) {
      const int twin = rank == 0 ? turn : 1 - turn;
      starpu_mpi_get_data_on_all_nodes_detached(twins[twin], handles[twin]);
    }
    for (const int twin : {0, 1}) {
      MPI_Comm_free(&twins[twin]);
      EXPECT_THAT(read(handles[twin]), ElementsAre(2 * round + twin));
      starpu_data_unregister(handles[twin]);
    }
  }
}

TEST_F(Ranks, TheProgramMayCallMpiWhileTransfersArePending) {
  starpu_data_handle_t arrived = unwritten(1000);
  for (Value round = 0; round < 200; ++round) {
    starpu_mpi_isend_detached(local(Values(1000, round)), next, 0, MPI_COMM_WORLD, nullptr, nullptr);
    starpu_mpi_irecv_detached(arrived, previous, 0, MPI_COMM_WORLD, nullptr, nullptr);
    int count = 1;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    ASSERT_EQ(count, ranks);
  }
  EXPECT_EQ(read(arrived), Values(1000, 199));
}

TEST_F(SeveralRanks, TagsOfTemporaryHandlesLeaveNothingBehind) {
  const auto heap_after = [&](starpu_mpi_tag_t first, int count) {
    for (starpu_mpi_tag_t tag = first; tag < first + count; ++tag) {
      starpu_data_handle_t temporary = unwritten();
      starpu_mpi_data_register(temporary, tag, 0);
      starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, temporary, STARPU_EXECUTE_ON_NODE, 1, 0);
      starpu_data_unregister_submit(temporary);
      if (tag % 100 != 99) continue;
      starpu_mpi_wait_for_all(MPI_COMM_WORLD);
      starpu_mpi_barrier(MPI_COMM_WORLD);
    }
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double before = heap_after(0, 2000);
  EXPECT_LT((heap_after(2000, 10'000) - before) / 10'000, 30);
}

TEST_F(Ranks, RangesOfTagsDoNotOverlapAndAreUsedAgain) {
  const std::int64_t* bound = nullptr;
  int is_set = 0;
  starpu_mpi_comm_get_attr(MPI_COMM_WORLD, STARPU_MPI_TAG_UB, static_cast<void*>(&bound), &is_set);
  ASSERT_EQ(is_set, 1);
  const std::int64_t first = starpu_mpi_tags_allocate(10);
  const std::int64_t second = starpu_mpi_tags_allocate(5);
  EXPECT_GE(second, first + 10);
  EXPECT_EQ(starpu_mpi_tags_allocate(*bound), -1);
  starpu_mpi_tags_free(first);
  EXPECT_EQ(starpu_mpi_tags_allocate(10), first);
  starpu_mpi_tags_free(first);
  starpu_mpi_tags_free(second);
}

}  // namespace
}  // namespace orrery::testing
