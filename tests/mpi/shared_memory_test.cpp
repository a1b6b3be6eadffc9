// Ranks of one host that read each other's data in place.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <filesystem>

#include "memory/host_memory.hpp"
#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::Each;

constexpr std::int64_t large_count = 1 << 18;
constexpr std::size_t large_bytes = large_count * sizeof(int);
const World one_host{.ranks = 3, .ranks_per_host = 3, .cpus = 1};

/// Returns this rank's counters.
Statistics broadcast_versions(Runtime& runtime, int versions) {
  const auto numbers = runtime.create<Numbers>({large_count}, {.owner = 0});
  for (int version = 0; version < versions; ++version) {
    runtime.submit(fill(numbers, version));
    EXPECT_THAT(contents(runtime, numbers), Each(version));
  }
  runtime.wait();
  return runtime.statistics();
}

TEST(SharedMemory, NeighboursTakeNoMemoryForWhatTheyReadAndTheOwnerReusesItsBlocks) {
  run_world(one_host, [](Runtime& runtime) {
    EXPECT_TRUE(runtime.machine().shares_memory);
    const Statistics counted = broadcast_versions(runtime, 12);
    EXPECT_EQ(counted.bytes_shared, runtime.rank() == 0 ? 0 : 12 * large_bytes);
    EXPECT_LE(counted.peak_host_bytes, runtime.rank() == 0 ? 3 * large_bytes : 0);
  });
}

TEST(SharedMemory, AWriterNeitherWaitsForAReaderNorChangesWhatItSees) {
  run_world(one_host, [](Runtime& runtime) {
    const auto numbers = runtime.create<Numbers>({large_count}, {.owner = 0});
    runtime.submit(fill(numbers, 1));
    runtime.broadcast(numbers);
    const auto held = runtime.rank() == 1 ? std::optional{runtime.read(numbers)} : std::nullopt;
    runtime.submit(task(
        "double",
        [](auto x) {
          for (int& entry : x) entry *= 2;
        },
        InOut{numbers}));
    int seen = runtime.rank() == 0 ? (*runtime.read(numbers))[large_count - 1] : 0;
    runtime.all_reduce(std::span{&seen, 1});
    EXPECT_EQ(seen, 2);
    if (held) {
      EXPECT_EQ(std::ranges::count(**held, 1), large_count);
    }
  });
}

TEST(SharedMemory, DataMigratesThereAndBackInOneBlock) {
  run_world(one_host, [](Runtime& runtime) {
    const auto numbers = runtime.create<Numbers>({large_count}, {.owner = 2});
    runtime.submit(fill(numbers, 1));
    runtime.migrate(numbers, 0);
    runtime.wait();
    runtime.submit(fill(numbers, 2));
    runtime.migrate(numbers, 2);
    EXPECT_THAT(contents(runtime, numbers), Each(2));
    EXPECT_EQ(runtime.statistics().peak_host_bytes, runtime.rank() == 2 ? large_bytes : 0);
  });
}

TEST(SharedMemory, ARankThatHasLentItsOwnMemoryGetsACopy) {
  run_world(one_host, [](Runtime& runtime) {
    std::vector<int> own(large_count);
    const Placement placement{.owner = 1, .only_owner_lends = true};
    const auto numbers = runtime.rank() == 1 ? runtime.borrow(std::span{own}, placement)
                                             : runtime.create<Numbers>({large_count}, placement);
    runtime.submit(fill(numbers, 7), {.rank = 0});
    runtime.wait();
    EXPECT_THAT(own, Each(runtime.rank() == 1 ? 7 : 0));
    EXPECT_EQ(runtime.statistics().bytes_shared, runtime.rank() == 1 ? large_bytes : 0);
  });
}

TEST(SharedMemory, WithoutItTheSameDataTravelsInMessages) {
  const auto expect_messages = [](const World& world) {
    run_world(world, [](Runtime& runtime) { EXPECT_EQ(broadcast_versions(runtime, 2).bytes_shared, 0U); });
  };
  World turned_off = one_host;
  turned_off.settings.shared_memory = 0;
  expect_messages(turned_off);
  expect_messages({.ranks = 3, .cpus = 1});

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1 << 20, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  expect_messages(one_host);
  setrlimit(RLIMIT_FSIZE, &usual);
}

TEST(SharedMemory, AReaderThatCannotMapTheBlockAsksForAMessage) {
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  run_world(one_host, [&](Runtime& runtime) {
    const auto numbers = runtime.create<Numbers>({large_count}, {.owner = 0});
    runtime.submit(fill(numbers, 5));
    runtime.wait();
    const rlimit any_limit{std::min(usual.rlim_max, rlim_t{1} << 60), usual.rlim_max};
    setrlimit(RLIMIT_AS, &any_limit);
    runtime.wait();
    EXPECT_THAT(contents(runtime, numbers), Each(5));
    EXPECT_EQ(runtime.statistics().bytes_shared, 0U);
  });
  setrlimit(RLIMIT_AS, &usual);
}

TEST(SharedMemory, BlocksOfSizesThatAreNoLongerUsedAreGivenUp) {
  const auto open_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/fd"});
  };
  const auto before = open_files();
  run_world(one_host, [&](Runtime& runtime) {
    for (int size = 1; size <= 120; ++size) {
      const auto numbers = runtime.create<Numbers>({1024 * size}, {.owner = 0});
      runtime.submit(fill(numbers, size));
      EXPECT_EQ(contents(runtime, numbers).back(), size);
    }
    EXPECT_LT(open_files(), before + 50);
  });
  EXPECT_EQ(open_files(), before);
}

TEST(SharedMemory, FreeSharedAndPrivateBlocksMakeRoomForEachOther) {
  constexpr std::size_t each_bytes = 4 << 20;
  core::HostMemory memory{{}, SIZE_MAX};
  memory.start_sharing();
  const auto use_and_free = [&](bool is_shared) {
    std::vector<std::byte*> blocks(32);
    for (std::byte*& block : blocks) block = memory.allocate(each_bytes, 0, is_shared);
    for (std::byte* block : blocks) memory.free(block, each_bytes);
  };
  use_and_free(true);
  EXPECT_EQ(memory.shared()->committed(), 32 * each_bytes);
  use_and_free(false);
  EXPECT_LE(memory.shared()->committed(), 12 * each_bytes);
  EXPECT_EQ(memory.peak_in_use(), 32 * each_bytes);
}

}  // namespace
}  // namespace orrery::testing
