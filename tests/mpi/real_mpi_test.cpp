// Runs under mpirun, in a program that has initialised MPI itself.

#include <gmock/gmock.h>
#include <sched.h>

#include <atomic>
#include <numeric>
#include <ranges>
#include <thread>

#include <orrery/mpi.hpp>

#include "support/codelets.hpp"
#include "support/random_program.hpp"
#include "support/random_tree.hpp"
#include "support/world.hpp"
#include "transport/mpi_transport.hpp"

namespace orrery::testing {
namespace {

const Settings two_cores{.cpus = 2, .cuda = 0, .opencl = 0};
const Settings by_messages{.cpus = 2, .cuda = 0, .opencl = 0, .shared_memory = 0};

TEST(Mpi, RandomGraphsEqualASequentialRun) {
  for (const std::uint64_t seed : seeds(12)) {
    SCOPED_TRACE(seed);
    Settings settings = two_cores;
    settings.window = seed % 4 == 0 ? 5 : 1000;
    settings.policy = policy_for(seed);
    if (seed % 3 == 2) settings.shared_memory = 0;
    if (seed % 5 < 2) settings.remote_cache = 1;
    if (seed % 7 < 2) settings.host_memory = 2 * largest_random_task;
    Runtime runtime{mpi::world(), settings};
    check_random_program(runtime, seed);
    check_random_trees(runtime, seed);
  }
}

TEST(Mpi, LargeDataTravelsInChunks) {
  Runtime runtime{Cluster{std::make_unique<mpi::MpiTransport>(MPI_COMM_WORLD, 1000)}, by_messages};
  check_random_program(runtime, 5);
}

TEST(Mpi, PayloadsOfOneChunkOrManyArriveWhole) {
  Runtime runtime{mpi::world(), by_messages};
  for (const std::int64_t size : {1 << 15, (1 << 15) + 1, (9 << 18) + 7}) {
    const auto numbers = runtime.create<Numbers>({size}, {.owner = 0});
    runtime.submit(task("count", [](auto x) { std::iota(x.begin(), x.end(), 0); }, Out{numbers}));
    runtime.broadcast(numbers);
    EXPECT_TRUE(std::ranges::equal(*runtime.read(numbers), std::views::iota(0, static_cast<int>(size))));
  }
}

TEST(Mpi, RanksOfOneHostReadDataInPlace) {
  Runtime runtime{mpi::world(), two_cores};
  const auto numbers = runtime.create<Numbers>({1 << 16}, {.owner = 0});
  runtime.submit(fill(numbers, 3));
  EXPECT_EQ(contents(runtime, numbers).back(), 3);
  EXPECT_EQ(runtime.statistics().bytes_shared, runtime.rank() == 0 ? 0 : sizeof(int) << 16);
}

TEST(Mpi, TheCallbackOfAReceiveMaySubmitWhileTheWindowIsFull) {
  Settings settings = two_cores;
  settings.window = 16;
  Runtime runtime{mpi::world(), settings};
  const int last = runtime.ranks() - 1;
  const auto large = runtime.create<Numbers>({1 << 18}, {.owner = last});
  const auto later = runtime.create<Number>({}, {.owner = last});
  const auto sum = number(runtime, 0, {.owner = 0});
  const auto slowly = [] { std::this_thread::sleep_for(std::chrono::milliseconds{50}); };
  std::atomic<int> logged = 0;

  runtime.submit(task("fill", [=](auto x) { slowly(), std::ranges::fill(x, 1); }, Out{large}));
  runtime.fetch(large, 0);
  if (runtime.rank() == 0) {
    runtime.read(large, [&](auto) {
      for (int i = 0; i < 32; ++i) runtime.submit(task("log", [&] { ++logged; }));
    });
  }
  runtime.submit(task("later", [=](auto x, auto y) { slowly(), *y = x[0]; }, In{large}, Out{later}));
  for (int i = 0; i < 100; ++i) runtime.submit(add(later, sum));
  runtime.wait();
  EXPECT_EQ(logged, runtime.rank() == 0 ? 32 : 0);
  EXPECT_EQ(runtime.get(sum), 100);
}

TEST(Mpi, AKernelThatThrowsOnOneRankFailsTheWaitOnAll) {
  Runtime runtime{mpi::world(), two_cores};
  const int last = runtime.ranks() - 1;
  const auto x = number(runtime, 1, {.owner = last});
  runtime.submit(explode(x));
  EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }),
              ::testing::EndsWith("rank " + std::to_string(last) + ": no luck"));
  runtime.submit(set(x, 2));
  runtime.wait();
  EXPECT_EQ(runtime.get(x), 2);
}

TEST(Mpi, RuntimesOnSeparateCommunicatorsLeaveTheProgramsMessagesAlone) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  int received = -1;
  MPI_Request anything = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &anything);

  Runtime runtime{mpi::communicator(half), two_cores};
  int rank_in_half = 0;
  MPI_Comm_rank(half, &rank_in_half);
  EXPECT_EQ(runtime.rank(), rank_in_half);
  check_random_program(runtime, 1 + rank % 2);

  MPI_Send(&rank, 1, MPI_INT, rank_in_half, 0, half);
  MPI_Wait(&anything, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, rank);
  MPI_Comm_free(&half);
  runtime.wait();
}

TEST(Mpi, RanksOfOneHostShareOutTheirCores) {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  MPI_Allreduce(MPI_IN_PLACE, &mask, sizeof mask, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
  Runtime runtime{mpi::world(), {.cuda = 0, .opencl = 0}};
  int workers = static_cast<int>(runtime.machine().workers.size());
  runtime.all_reduce(std::span{&workers, 1});
  EXPECT_LE(workers, std::max(CPU_COUNT(&mask), runtime.ranks()));
}

TEST(Mpi, ABadSettingOnOneRankIsAnErrorOnAll) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT_THROW((Runtime{mpi::world(), {.cpus = rank == 0 ? -1 : 1}}), SettingError);
}

}  // namespace
}  // namespace orrery::testing
