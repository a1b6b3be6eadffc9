// Sizes and counts at which other runtimes fail, on two real ranks. Each test has a job of its own, since it
// looks at the process's memory. TEST_FULL_SIZE=1 runs them at the sizes that they name.

#include <malloc.h>
#include <sys/resource.h>

#include <ctime>
#include <iostream>
#include <ranges>
#include <thread>

#include <gmock/gmock.h>
#include <orrery/mpi.hpp>

#include "support/codelets.hpp"

// MPI's profiling interface lets the test stand in for a library with the lowest tag limit.
namespace {
constexpr int lowest_tag_limit = 32767;
std::atomic<int> sends_seen = 0;
}  // namespace

extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  ++sends_seen;
  return tag > lowest_tag_limit ? MPI_ERR_TAG : PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

namespace orrery::testing {
namespace {

const Settings one_core{.cpus = 1, .cuda = 0, .opencl = 0};

bool is_full_size() { return std::getenv("TEST_FULL_SIZE") != nullptr; }

rusage usage() {
  rusage own{};
  getrusage(RUSAGE_SELF, &own);
  return own;
}

double peak_mebibytes() { return static_cast<double>(usage().ru_maxrss) / 1024; }

double heap_bytes() { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); }

TEST(Limits, APayloadOfMoreThan4GiBArrivesWhole) {
  if (!is_full_size()) GTEST_SKIP() << "it needs 9 GiB, and TEST_FULL_SIZE=1";
  Runtime runtime{mpi::world(), one_core};
  const auto x = runtime.create<Numbers>({(1 << 30) + 12345}, {.owner = 0});
  runtime.submit(task("count", [](auto all) { std::iota(all.begin(), all.end(), 0); }, Out{x}));
  runtime.broadcast(x);
  EXPECT_TRUE(std::ranges::equal(*runtime.read(x), std::views::iota(0, (1 << 30) + 12345)));
}

TEST(Limits, AHundredThousandHandlesAreInFlightUnderTheLowestTagLimit) {
  constexpr int count = 100'000;
  Settings settings = one_core;
  settings.window = 1 << 20;
  // Otherwise the messages bypass MPI whenever the host's ring has room.
  settings.shared_memory = 0;
  Runtime runtime{mpi::world(), settings};
  std::vector<Handle<Numbers>> all;
  for (int i = 0; i < count; ++i)
    runtime.submit(
        fill(all.emplace_back(runtime.create<Numbers>({i % 10 == 0 ? 1000 : 1}, {.owner = 0})), i));
  // Rank 1 takes none until rank 0 has offered them all.
  if (runtime.rank() == 1) runtime.all_gather("");
  for (const auto& x : all) runtime.fetch(x, 1);
  if (runtime.rank() == 0) runtime.all_gather("");
  runtime.wait();
  for (int i = 0; i < count; ++i) ASSERT_EQ((*runtime.read(all[i]))[0], i);
  EXPECT_GE(sends_seen, runtime.rank() == 0 ? count : 1);
}

TEST(Limits, ARankReads2GiBOfRemoteTilesUnderACacheOf128MiB) {
  constexpr std::int64_t entries = 2 << 20;
  const int tiles = is_full_size() ? 256 : 64;
  Settings settings = one_core;
  settings.remote_cache = 128 << 20;
  // A tile that is read in place takes no memory, yet its pages count as resident in the reader too.
  settings.shared_memory = 0;
  Runtime runtime{mpi::world(), settings};
  std::vector<Handle<Numbers>> all;
  for (int i = 0; i < tiles; ++i)
    runtime.submit(fill(all.emplace_back(runtime.create<Numbers>({entries}, {.owner = 0})), 1));
  runtime.wait();
  const auto sum = number(runtime, 0, {.owner = 1});
  for (const auto& tile : all)
    runtime.submit(task(
        "add up", [](auto x, auto total) { *total += std::reduce(x.begin(), x.end()); }, In{tile},
        InOut{sum}));
  EXPECT_EQ(runtime.get(sum), tiles * entries);
  if (runtime.rank() == 0) return;
  std::cout << "peak MiB: " << peak_mebibytes() << '\n';
  EXPECT_LT(peak_mebibytes(), 350);
}

TEST(Limits, APendingSmallTaskCostsAtMost400Bytes) {
  constexpr int count = 300'000;
  Settings settings = one_core;
  settings.window = 2 * count;
  Runtime runtime{mpi::world(), settings};
  const auto x = number(runtime, 1);
  const auto sum = number(runtime, 0);
  {
    const auto held = runtime.write(x);
    const double before = heap_bytes();
    for (int i = 0; i < count; ++i) runtime.submit(add(x, sum));
    const double each = (heap_bytes() - before) / count;
    std::cout << "bytes a task: " << each << '\n';
    EXPECT_THAT(each, ::testing::AllOf(::testing::Gt(100), ::testing::Le(400)));
  }
  EXPECT_EQ(runtime.get(sum), count);
}

TEST(Limits, AMillionHaloStepsWithNoWaitRunInConstantMemory) {
  const int steps = is_full_size() ? 1'000'000 : 100'000;
  constexpr Codelet<In<Numbers>, Out<Numbers>> advance{
      .name = "advance",
      .cpu = [](auto now, auto next) { std::ranges::fill(next, 1 + std::min(now[0], now[now.size - 1])); }};
  Runtime runtime{mpi::world(), one_core};
  const std::array rows{runtime.create<Numbers>({64}, {.owner = 0}),
                        runtime.create<Numbers>({64}, {.owner = 0})};
  runtime.submit(fill(rows[0], 0));
  const Split how{.parts = 2, .halo = 1, .owners = {0, 1}};
  const std::array parts{rows[0].split(how), rows[1].split(how)};
  // The heap in use is level once the window is full, but the allocator touches its free pages only slowly.
  double early = 0;
  double early_heap = 0;
  double late_heap = 0;
  for (int step = 0; step < steps; ++step) {
    if (step == steps / 2) early = peak_mebibytes();
    double& heap = step < 30'000 ? early_heap : late_heap;
    if (step % 1000 == 0) heap = std::max(heap, heap_bytes());
    for (const int part : {0, 1}) runtime.submit(advance(parts[step % 2][part], parts[1 - step % 2][part]));
  }
  runtime.broadcast(rows[0]);
  EXPECT_EQ(std::ranges::count(*runtime.read(rows[0]), steps), 64);
  std::cout << "peak MiB: " << early << " early, " << peak_mebibytes() << " in the end\n";
  EXPECT_LT(peak_mebibytes(), early + 2);
  EXPECT_LT(late_heap, early_heap + (2 << 20));
}

TEST(Limits, AnIdleRuntimeUsesUnder5PercentOfACore) {
  const auto processor_seconds = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
  Runtime runtime{mpi::world(), {.cpus = 2, .cuda = 0, .opencl = 0}};
  EXPECT_EQ(runtime.get(number(runtime, 3, {.owner = 0})), 3);
  runtime.wait();
  const double before = processor_seconds();
  std::this_thread::sleep_for(std::chrono::seconds{2});
  std::cout << "processor seconds in 2 s: " << processor_seconds() - before << '\n';
  EXPECT_LT(processor_seconds() - before, 0.05 * 2);
}

}  // namespace
}  // namespace orrery::testing
