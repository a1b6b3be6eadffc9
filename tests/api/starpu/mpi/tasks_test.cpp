#include <array>

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using DistributedTasks = Ranks;
using Cache = SeveralRanks;

TEST_F(DistributedTasks, ATaskRunsWhereItsWrittenDataLivesUnlessItIsToldOtherwise) {
  starpu_data_handle_t written = owned_by(last, {99});
  starpu_data_handle_t other = owned_by(0, Values(100));
  EXPECT_EQ(starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, written, STARPU_R, other, 0), 0);
  EXPECT_THAT(everywhere(written), ElementsAre(last));
  starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, written, STARPU_EXECUTE_ON_DATA, other, 0);
  EXPECT_THAT(everywhere(written), ElementsAre(0));
  starpu_mpi_insert_task(MPI_COMM_WORLD, &sign, STARPU_RW, written, STARPU_EXECUTE_ON_NODE, ranks / 2, 0);
  EXPECT_THAT(everywhere(written), ElementsAre(ranks / 2));
}

TEST_F(DistributedTasks, APolicyChoosesAmongSeveralOwners) {
  starpu_data_handle_t small = owned_by(0, {99});
  starpu_data_handle_t large = owned_by(last, Values(100));
  const auto rank_under = [&](int policy) {
    starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_RW, small, STARPU_RW, large,
                           STARPU_NODE_SELECTION_POLICY, policy, 0);
    return everywhere(small).front();
  };
  const int middle = starpu_mpi_node_selection_register_policy(
      [](int, int size, starpu_data_descr*, int count) { return size / count; });
  EXPECT_EQ(rank_under(STARPU_MPI_NODE_SELECTION_CURRENT_POLICY), last);
  EXPECT_EQ(rank_under(middle), ranks / 2);
  starpu_mpi_node_selection_set_current_policy(middle);
  EXPECT_EQ(rank_under(STARPU_MPI_NODE_SELECTION_CURRENT_POLICY), ranks / 2);
  EXPECT_EQ(rank_under(STARPU_MPI_NODE_SELECTION_MOST_R_DATA), last);
}

TEST_F(DistributedTasks, RanksThatHaveNoPartMaySkipOrGiveNullHandles) {
  starpu_data_handle_t sum = owned_by(0, {1});
  starpu_data_handle_t term = owned_by(last, {10});
  starpu_data_handle_t temporary = rank == 0 ? local({0}) : nullptr;
  if (rank == 0) starpu_mpi_data_register(temporary, -1, 0);
  if (rank == 0 || rank == last)
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, STARPU_R, temporary, 0);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, temporary, 0);
  EXPECT_THAT(everywhere(sum), ElementsAre(11));
}

TEST_F(DistributedTasks, EachRankHasItsOwnPerNodeData) {
  starpu_data_handle_t own = unwritten();
  starpu_mpi_data_register(own, -1, STARPU_MPI_PER_NODE);
  starpu_data_handle_t sum = owned_by(last, {100});
  starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, own, 0);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, own, 0);
  EXPECT_THAT(everywhere(sum), ElementsAre(100 + last));

  starpu_mpi_data_set_rank(sum, STARPU_MPI_PER_NODE);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, own, 0);
  EXPECT_THAT(read(sum), ElementsAre(100 + last + rank));
}

TEST_F(DistributedTasks, TheWaitForAllCoversEveryContext) {
  static starpu_codelet linger = codelet_of("linger", [](void**, void*) { starpu_usleep(100'000); });
  ASSERT_EQ(starpu_task_insert(&linger, 0), 0);
  int worker = 0;
  unsigned other = starpu_sched_ctx_create(&worker, 1, "other", 0);
  starpu_sched_ctx_set_context(&other);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  EXPECT_EQ(starpu_task_nsubmitted(), 0);
}

TEST_F(DistributedTasks, TheProgramMaySubmitATaskBetweenItsTransfers) {
  starpu_data_handle_t sum = owned_by(0, {1});
  starpu_data_handle_t term = owned_by(0, {10});
  starpu_task* task = starpu_mpi_task_build(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term,
                                            STARPU_EXECUTE_ON_NODE, last, 0);
  EXPECT_EQ(task != nullptr, rank == last);
  EXPECT_EQ(task != nullptr ? starpu_task_submit(task) : 0, 0);
  starpu_mpi_task_post_build(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, STARPU_EXECUTE_ON_NODE,
                             last, 0);
  EXPECT_THAT(everywhere(sum), ElementsAre(11));

  starpu_data_handle_t total = owned_by(last, {100});
  task = starpu_task_build(&add, STARPU_RW, total, STARPU_R, sum, 0);
  std::array<starpu_data_descr, 2> operands{};
  starpu_mpi_task_exchange_params params{};
  starpu_mpi_cache_flush(MPI_COMM_WORLD, sum);
  starpu_mpi_task_exchange_data_before_execution(MPI_COMM_WORLD, task, operands.data(), &params);
  EXPECT_EQ(params.xrank, last);
  if (params.do_execute != 0) {
    EXPECT_EQ(starpu_task_submit(task), 0);
  } else {
    task->destroy = 0;
    starpu_task_destroy(task);
  }
  starpu_mpi_task_exchange_data_after_execution(MPI_COMM_WORLD, operands.data(), 2, params);
  EXPECT_THAT(everywhere(total), ElementsAre(111));
}

TEST_F(DistributedTasks, TasksFollowAMigration) {
  starpu_data_handle_t moved = owned_by(0, {7});
  starpu_data_handle_t place = owned_by(0, {99});
  starpu_mpi_data_migrate(MPI_COMM_WORLD, moved, last);
  EXPECT_EQ(starpu_mpi_data_get_rank(moved), last);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, place, STARPU_EXECUTE_ON_DATA, moved, 0);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, moved, STARPU_R, place, 0);
  starpu_mpi_get_data_on_node(MPI_COMM_WORLD, moved, 0);
  if (rank != 0) return;
  EXPECT_THAT(read(moved), ElementsAre(7 + last));
}

TEST_F(DistributedTasks, ATagMayBeUsedAgainWhileItsLastHandleStillHasTransfers) {
  starpu_data_handle_t sum = owned_by(last, {0});
  starpu_data_handle_t gate = owned_by(0, {1});
  if (rank == 0) starpu_data_acquire(gate, STARPU_RW);
  // The first handle is held up, so the second is ready to travel before it.
  for (starpu_data_handle_t source : {gate, owned_by(0, {10})}) {
    starpu_data_handle_t term = rank == 0 ? local({0}) : unwritten();
    starpu_mpi_data_register(term, 50, 0);
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, term, STARPU_R, source, 0);
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, sum, 0);
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, 0);
    starpu_data_unregister_submit(term);
  }
  if (rank == 0) starpu_data_release(gate);
  EXPECT_THAT(everywhere(sum), ElementsAre(12));
}

TEST_F(DistributedTasks, PartsOfAHandleTravelByThemselves) {
  starpu_data_handle_t whole = rank == 0 ? local({9, 9, 9, 9}) : unwritten(4);
  starpu_data_filter halves{};
  halves.filter_func = starpu_vector_filter_block;
  halves.nchildren = 2;
  std::array<starpu_data_handle_t, 2> parts{};
  starpu_data_partition_plan(whole, &halves, parts.data());
  starpu_mpi_data_register(parts[1], 1, 0);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_RW, parts[1], STARPU_EXECUTE_ON_NODE, last, 0);
  EXPECT_EQ(rank == 0 ? read(whole) : Values{},
            rank == 0 ? Values({9, 9, Value(last), Value(last)}) : Values{});
  starpu_data_partition_clean(whole, 2, parts.data());
}

TEST_F(Cache, AVersionTravelsOnceUntilItIsWrittenOrFlushed) {
  starpu_mpi_comm_stats_enable();
  starpu_data_handle_t term = owned_by(0, {1});
  starpu_data_handle_t sum = owned_by(1, {0});
  const auto expect_use_makes = [&](std::size_t transfers) {
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, 0);
    EXPECT_EQ(bytes_sent_to(1), rank == 0 ? transfers * sizeof(Value) : 0);
    EXPECT_EQ(starpu_mpi_cached_receive(term) != 0, rank == 1 && starpu_mpi_cache_is_enabled() != 0);
    EXPECT_EQ(starpu_mpi_cached_send(term, 1) != 0, rank == 0 && starpu_mpi_cache_is_enabled() != 0);
  };
  expect_use_makes(1);
  expect_use_makes(1);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, term, STARPU_R, term, 0);
  expect_use_makes(2);
  starpu_mpi_cache_flush(MPI_COMM_WORLD, term);
  expect_use_makes(3);
  starpu_mpi_cache_flush_all_data(MPI_COMM_WORLD);
  expect_use_makes(4);
  starpu_mpi_cache_set(0);
  expect_use_makes(5);
  expect_use_makes(6);
  EXPECT_THAT(everywhere(sum), ElementsAre(1 + 1 + 5 * 2));
}

TEST_F(Cache, TheProgramMayFillItItself) {
  starpu_mpi_comm_stats_enable();
  starpu_data_handle_t term = owned_by(0, {4});
  starpu_data_handle_t sum = owned_by(1, {1});
  if (rank == 0 && starpu_mpi_cached_send_set(term, 1) == 0) starpu_mpi_send(term, 1, 0, MPI_COMM_WORLD);
  if (rank == 1 && starpu_mpi_cached_receive_set(term) == 0)
    starpu_mpi_recv(term, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, 0);
  EXPECT_EQ(bytes_sent_to(1), rank == 0 ? sizeof(Value) : 0);
  EXPECT_THAT(everywhere(sum), ElementsAre(5));
}

TEST_F(Cache, AFetchCallsBackOnItsTarget) {
  Values copy{0};
  starpu_data_handle_t data = rank == 1 ? lent(copy) : local({6});
  starpu_mpi_data_register(data, 3, 0);
  starpu_mpi_get_data_on_node_detached(
      MPI_COMM_WORLD, data, 1, [](void* values) { static_cast<Values*>(values)->front() += 10; }, &copy);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  starpu_data_unregister(data);
  EXPECT_THAT(copy, ElementsAre(rank == 1 ? 16 : 0));
}

TEST_F(DistributedTasks, TheDefaultRankOwnsTheMostBytesReadAndWritten) {
  starpu_data_handle_t result = owned_by(0, {99});
  const auto rank_with = [&](std::size_t written_by_last, std::size_t read_by_first) {
    starpu_mpi_task_insert(MPI_COMM_WORLD, &sign, STARPU_W, result, STARPU_W,
                           owned_by(last, Values(written_by_last)), STARPU_R,
                           owned_by(0, Values(read_by_first)), 0);
    return everywhere(result).front();
  };
  EXPECT_EQ(rank_with(12, 10), last);
  EXPECT_EQ(rank_with(11, 10), 0);

  static bool has_run = false;
  static starpu_codelet note = codelet_of("note", [](void**, void*) { has_run = true; });
  starpu_data_handle_t own = local({0});
  starpu_mpi_data_register(own, -1, STARPU_MPI_PER_NODE);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &note, STARPU_R, own, 0);
  starpu_task_wait_for_all();
  EXPECT_EQ(has_run, rank == 0);
}

TEST_F(Cache, AWriteToAPartOrAWholeOutdatesCopiesOfWhatOverlapsIt) {
  starpu_data_handle_t whole = owned_by(0, {1, 2, 3, 4, 5, 6});
  const auto plan = [&](unsigned count) {
    std::vector<starpu_data_handle_t> parts(count);
    starpu_data_filter filter{.filter_func = starpu_vector_filter_block, .nchildren = count};
    starpu_data_partition_plan(whole, &filter, parts.data());
    for (int tag = 10 * static_cast<int>(count); starpu_data_handle_t part : parts)
      starpu_mpi_data_register(part, tag++, 0);
    return parts;
  };
  const auto halves = plan(2);
  const auto thirds = plan(3);
  const auto double_up = [](starpu_data_handle_t handle) {
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, handle, STARPU_R, handle, 0);
  };
  EXPECT_THAT(everywhere(whole), ElementsAre(1, 2, 3, 4, 5, 6));
  double_up(halves[0]);
  EXPECT_THAT(everywhere(whole), ElementsAre(2, 4, 6, 4, 5, 6));
  EXPECT_THAT(everywhere(thirds[1]), ElementsAre(6, 4));
  double_up(halves[1]);
  EXPECT_THAT(everywhere(thirds[1]), ElementsAre(6, 8));
  double_up(whole);
  EXPECT_THAT(everywhere(thirds[1]), ElementsAre(12, 16));
}

}  // namespace
}  // namespace orrery::testing
