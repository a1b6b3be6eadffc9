#include <array>
#include <atomic>
#include <mutex>

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using Messages = Ranks;

/// Small data rides with its offer, and large data does not.
constexpr std::array<std::size_t, 2> lengths{3, 100'000};

TEST_F(Messages, AReceiveGivesTheValuesAndTheStatus) {
  for (const std::size_t length : lengths) {
    starpu_data_handle_t arrived = unwritten(length);
    starpu_mpi_req request = nullptr;
    ASSERT_EQ(starpu_mpi_isend(local(Values(length, rank)), &request, next, 7, MPI_COMM_WORLD), 0);
    MPI_Status status;
    ASSERT_EQ(starpu_mpi_recv(arrived, previous, 7, MPI_COMM_WORLD, &status), 0);
    ASSERT_EQ(starpu_mpi_wait(&request, MPI_STATUS_IGNORE), 0);

    EXPECT_EQ(read(arrived), Values(length, previous));
    EXPECT_EQ(status.MPI_SOURCE, previous);
    EXPECT_EQ(status.MPI_TAG, 7);
    int count = 0;
    MPI_Get_count(&status, MPI_UINT64_T, &count);
    EXPECT_EQ(count, length);
  }
}

TEST_F(Messages, ASendEndsBeforeItsReceiveIsPosted) {
  for (const std::size_t length : lengths) {
    starpu_data_handle_t swapped = local(Values(length, rank));
    starpu_mpi_send(swapped, next, 1, MPI_COMM_WORLD);
    starpu_mpi_recv(swapped, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_EQ(read(swapped), Values(length, previous));
  }
}

TEST_F(Messages, ASynchronousSendDoesNot) {
  starpu_mpi_req request = nullptr;
  starpu_mpi_issend(local({5}), &request, next, 1, MPI_COMM_WORLD);
  // The other message has gone the same way.
  starpu_mpi_send(local({6}), next, 2, MPI_COMM_WORLD);
  starpu_data_handle_t arrived = unwritten();
  starpu_mpi_recv(arrived, previous, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  starpu_mpi_barrier(MPI_COMM_WORLD);
  int has_ended = 1;
  starpu_mpi_test(&request, &has_ended, MPI_STATUS_IGNORE);
  EXPECT_EQ(has_ended, 0);

  starpu_mpi_barrier(MPI_COMM_WORLD);
  starpu_mpi_recv(arrived, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  while (has_ended == 0) starpu_mpi_test(&request, &has_ended, MPI_STATUS_IGNORE);
  EXPECT_THAT(read(arrived), ElementsAre(5));
}

TEST_F(Messages, ThoseWithOneTagKeepTheOrderOfTheirSubmission) {
  starpu_data_handle_t held = local({1});
  starpu_data_acquire(held, STARPU_RW);
  starpu_mpi_isend_detached(held, next, 4, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_isend_detached(local({2}), next, 4, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_mpi_isend_detached(local({3}), next, INT64_MAX, MPI_COMM_WORLD, nullptr, nullptr);
  starpu_data_handle_t arrived = unwritten();
  const auto receive = [&](starpu_mpi_tag_t tag) {
    starpu_mpi_recv(arrived, previous, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return read(arrived).front();
  };
  EXPECT_EQ(receive(INT64_MAX), 3);
  starpu_data_release(held);
  EXPECT_EQ(receive(4), 1);
  EXPECT_EQ(receive(4), 2);
}

TEST_F(Messages, WildcardsTakeAnySenderAndTag) {
  starpu_mpi_isend_detached(local({100U + rank}), 0, 20 + rank, MPI_COMM_WORLD, nullptr, nullptr);
  if (rank != 0) return;
  std::vector<int> heard(ranks);
  for (int count = 0; count < ranks; ++count) {
    starpu_data_handle_t arrived = unwritten();
    MPI_Status status;
    starpu_mpi_recv(arrived, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    EXPECT_EQ(status.MPI_TAG, 20 + status.MPI_SOURCE);
    EXPECT_THAT(read(arrived), ElementsAre(100 + status.MPI_SOURCE));
    ++heard.at(status.MPI_SOURCE);
  }
  EXPECT_THAT(heard, ::testing::Each(1));
}

TEST_F(Messages, TheyAreOrderedWithTasks) {
  constexpr int laps = 50;
  starpu_data_handle_t token = local({0});
  starpu_data_handle_t one = local({1});
  for (int lap = 0; lap < laps; ++lap) {
    if (lap != 0 || rank != 0)
      starpu_mpi_irecv_detached(token, previous, 0, MPI_COMM_WORLD, nullptr, nullptr);
    starpu_task_insert(&add, STARPU_RW, token, STARPU_R, one, 0);
    if (lap != laps - 1 || rank != last)
      starpu_mpi_isend_detached(token, next, 0, MPI_COMM_WORLD, nullptr, nullptr);
  }
  EXPECT_THAT(read(token), ElementsAre((laps - 1) * ranks + rank + 1));
}

TEST_F(Messages, TheWaitForAllCoversThoseThatCallbacksBegin) {
  struct Relay {
    starpu_data_handle_t handle;
    int to;
    std::atomic<int> callbacks{0};
  } relay{unwritten(), next};
  const auto pass_on = [](void* argument) {
    auto& state = *static_cast<Relay*>(argument);
    const auto count = [](void* counter) { ++*static_cast<std::atomic<int>*>(counter); };
    starpu_mpi_isend_detached(state.handle, state.to, 2, MPI_COMM_WORLD, count, &state.callbacks);
  };
  Values second{99};
  starpu_mpi_irecv_detached(relay.handle, previous, 1, MPI_COMM_WORLD, pass_on, &relay);
  starpu_mpi_irecv_detached(lent(second), previous, 2, MPI_COMM_WORLD, nullptr, nullptr);
  // Neither of these waits for the receives.
  starpu_task_wait_for_all();
  starpu_mpi_barrier(MPI_COMM_WORLD);

  starpu_mpi_send(local(Values(1, rank)), next, 1, MPI_COMM_WORLD);
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  EXPECT_EQ(relay.callbacks, 1);
  EXPECT_THAT(second, ElementsAre((previous + last) % ranks));
  starpu_mpi_shutdown();
}

TEST_F(Messages, ACallbackMayTakeALockThatIsHeldAroundItsCall) {
  struct Count {
    std::mutex mutex;
    int value = 0;
  } count;
  const auto raise = [](void* argument) {
    const std::scoped_lock lock{static_cast<Count*>(argument)->mutex};
    ++static_cast<Count*>(argument)->value;
  };
  starpu_data_handle_t sent = local({1});
  starpu_data_handle_t arrived = unwritten();
  for (int round = 0; round < 200; ++round) {
    const std::scoped_lock lock{count.mutex};
    starpu_mpi_isend_detached(sent, next, 0, MPI_COMM_WORLD, raise, &count);
    starpu_mpi_irecv_detached(arrived, previous, 0, MPI_COMM_WORLD, raise, &count);
  }
  starpu_mpi_wait_for_all(MPI_COMM_WORLD);
  EXPECT_EQ(count.value, 400);
}

TEST_F(Messages, ATagIsUnlockedOnceAllOfAnArrayHaveEnded) {
  std::array<Values, 2> arrived{Values{0}, Values{0}};
  std::array sent{local({8}), local({9})};
  std::array received{lent(arrived[0]), lent(arrived[1])};
  std::array to{next, next};
  std::array from{previous, previous};
  std::array<starpu_mpi_tag_t, 2> tags{1, 2};
  std::array comms{MPI_COMM_WORLD, MPI_COMM_WORLD};
  starpu_mpi_irecv_array_detached_unlock_tag(2, received.data(), from.data(), tags.data(), comms.data(), 41);
  starpu_mpi_isend_array_detached_unlock_tag(2, sent.data(), to.data(), tags.data(), comms.data(), 42);
  starpu_tag_wait(41);
  EXPECT_THAT(arrived, ElementsAre(Values{8}, Values{9}));
  starpu_tag_wait(42);
  starpu_mpi_shutdown();
}

TEST_F(Messages, AMatrixWithGapsArrivesInOneWithNone) {
  Values wide{1, 2, 0, 3, 4, 0};
  starpu_data_handle_t sent = nullptr;
  starpu_data_handle_t arrived = nullptr;
  Values tight(4);
  starpu_matrix_data_register(&sent, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(wide.data()), 3, 2, 2,
                              sizeof(Value));
  starpu_matrix_data_register(&arrived, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(tight.data()), 2, 2,
                              2, sizeof(Value));
  starpu_mpi_send(sent, next, 0, MPI_COMM_WORLD);
  starpu_mpi_recv(arrived, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  starpu_data_unregister(sent);
  starpu_data_unregister(arrived);
  EXPECT_THAT(tight, ElementsAre(1, 2, 3, 4));
}

TEST_F(Messages, StatisticsCountOnlyWhileTheyAreEnabled) {
  const auto pass = [&](std::size_t length) {
    starpu_mpi_send(local(Values(length)), next, 0, MPI_COMM_WORLD);
    starpu_mpi_recv(unwritten(length), previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  pass(1);
  starpu_mpi_comm_stats_enable();
  pass(10);
  starpu_mpi_comm_stats_disable();
  pass(100);
  EXPECT_EQ(bytes_sent_to(next), 10 * sizeof(Value));
}

TEST_F(UnstartedRanks, TheWindowGrowsForReceivesThatArePostedAheadOfTheirSends) {
  set_variable("ORRERY_WINDOW", "16");
  start();
  std::vector<starpu_data_handle_t> arrived(24);
  for (int tag = 0; starpu_data_handle_t & handle : arrived)
    starpu_mpi_irecv_detached(handle = unwritten(), previous, tag++, MPI_COMM_WORLD, nullptr, nullptr);
  for (Value tag = 0; tag < arrived.size(); ++tag)
    starpu_mpi_send(local({tag}), next, static_cast<int>(tag), MPI_COMM_WORLD);
  for (Value tag = 0; tag < arrived.size(); ++tag) EXPECT_THAT(read(arrived[tag]), ElementsAre(tag));
}

TEST_F(SeveralRanks, AMessageWithItsHandlesTagMayBeOneEndOfATasksTransfer) {
  for (const std::size_t length : {1, 5000}) {
    starpu_data_handle_t term = owned_by(0, Values(length, 7));
    starpu_data_handle_t sum = owned_by(1, Values(length, 10));
    const starpu_mpi_tag_t tag = starpu_mpi_data_get_tag(term);
    if (rank == 0) starpu_mpi_send(term, 1, tag, MPI_COMM_WORLD);
    if (rank == 1) starpu_mpi_task_insert(MPI_COMM_WORLD, &add, STARPU_RW, sum, STARPU_R, term, 0);
    EXPECT_EQ(everywhere(sum), Values(length, 17));

    starpu_data_handle_t other = owned_by(0, Values(length, 3));
    if (rank == 0) starpu_mpi_get_data_on_node(MPI_COMM_WORLD, other, 1);
    if (rank != 1) continue;
    starpu_mpi_recv(other, 0, starpu_mpi_data_get_tag(other), MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_EQ(read(other), Values(length, 3));
  }
}

}  // namespace
}  // namespace orrery::testing
