// What bounds a rank's memory, and how payloads travel.

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

constexpr std::int64_t entries = 1 << 14;
constexpr std::size_t block_bytes = entries * sizeof(int);
constexpr Codelet<In<Numbers>, Out<Number>> slow_total{.cpu = total.cpu,
                                                       .flops = [](auto...) { return 1e9; }};

Handle<Numbers> block_of(Runtime& runtime, int value, int owner, std::int64_t size = entries) {
  auto block = runtime.create<Numbers>({size}, {.owner = owner});
  runtime.submit(fill(block, value));
  return block;
}

std::uint64_t over_all_ranks(Runtime& runtime, std::uint64_t Statistics::* counter) {
  runtime.wait();
  std::uint64_t count = runtime.statistics().*counter;
  runtime.all_reduce(std::span{&count, 1});
  return count;
}

const World with_room_for_four{.ranks = 2, .cpus = 1, .settings = {.remote_cache = 4 * block_bytes}};

TEST(RemoteCache, BoundsTheCopiesOfASlowReaderWhetherOrNotItKeepsTheHandles) {
  for (const bool keeps : {true, false}) {
    run_world(with_room_for_four, [&](Runtime& runtime) {
      const auto sum = runtime.create<Number>({}, {.owner = 1});
      std::vector<Handle<Numbers>> blocks;
      for (int i = 0; i < 50; ++i) {
        if (!keeps) blocks.clear();
        runtime.submit(slow_total(blocks.emplace_back(block_of(runtime, i, 0)), sum));
      }
      EXPECT_EQ(runtime.get(sum), 49 * entries);
      EXPECT_TRUE(runtime.rank() == 0 || runtime.statistics().peak_host_bytes < 5 * block_bytes)
          << runtime.statistics().peak_host_bytes;
    });
  }
}

TEST(RemoteCache, TakesAQuarterOfTheSmallestHostByDefault) {
  simulate({{.memory = 40 * block_bytes}, {}}, [](Runtime& runtime, const Timer&) {
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    std::vector<Handle<Numbers>> blocks;
    for (int i = 0; i < 50; ++i)
      runtime.submit(slow_total(blocks.emplace_back(block_of(runtime, i, 0)), sum));
    EXPECT_EQ(runtime.get(sum), 49 * entries);
    EXPECT_TRUE(runtime.rank() == 0 || runtime.statistics().peak_host_bytes < 11 * block_bytes)
        << runtime.statistics().peak_host_bytes;
  });
}

TEST(RemoteCache, KeepsAPanelByDefaultHoweverManyRanksThereAre) {
  // An equal share would hold two blocks.
  simulate(std::vector(16, SimulatedRank{.memory = 128 * block_bytes}), [](Runtime& runtime, const Timer&) {
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    std::vector<Handle<Numbers>> panel;
    for (int i = 0; i < 8; ++i) panel.push_back(block_of(runtime, i, 0));
    for (int i = 0; i < 80; ++i) runtime.submit(total(panel[i % 8], sum));
    EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_sent), 8 * block_bytes);
  });
}

TEST(RemoteCache, BoundsTheResultsForAnOwnerThatIsLate) {
  simulate({{}, {.settings = {.remote_cache = 4 * block_bytes}}}, [](Runtime& runtime, const Timer& time) {
    if (runtime.rank() == 0) time.sleep(1);
    std::vector<Handle<Numbers>> blocks;
    for (int i = 0; i < 50; ++i)
      runtime.submit(fill(blocks.emplace_back(runtime.create<Numbers>({entries}, {.owner = 0})), i),
                     {.rank = 1});
    runtime.wait();
    EXPECT_TRUE(runtime.rank() == 0 || runtime.statistics().peak_host_bytes < 5 * block_bytes)
        << runtime.statistics().peak_host_bytes;
  });
}

TEST(RemoteCache, SendsAgainOnlyWhatWasUsedLeastRecentlyAndNotAskedFor) {
  run_world(with_room_for_four, [](Runtime& runtime) {
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    std::vector<Handle<Numbers>> blocks;
    blocks.reserve(7);
    for (int i = 0; i < 7; ++i) blocks.push_back(block_of(runtime, i, 0));
    const auto read = [&](std::initializer_list<int> numbers) {
      for (const int number : numbers) runtime.submit(total(blocks[number], sum));
      return messages(runtime);
    };
    runtime.fetch(blocks[6], 1);
    EXPECT_EQ(read({6, 0, 1, 2, 3, 0, 1, 2, 3}), 5U);
    EXPECT_EQ(read({0, 4, 0, 2, 3, 6}), 6U);
    EXPECT_EQ(read({1}), 7U);
  });
}

TEST(RemoteCache, BoundsTheCopiesOfDataThatOnlyItsOwnerLends) {
  run_world(with_room_for_four, [](Runtime& runtime) {
    std::vector<int> values(runtime.rank() == 0 ? entries : 0, 1);
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    std::vector<Handle<Numbers>> blocks(20);
    for (auto& block : blocks)
      block = runtime.borrow(VectorView<int>{values.data(), entries}, {.owner = 0, .only_owner_lends = true});
    for (int round = 0; round < 2; ++round) {
      for (const auto& block : blocks) runtime.submit(slow_total(block, sum));
    }
    EXPECT_EQ(messages(runtime), 40U);
    EXPECT_EQ(runtime.get(sum), entries);
    EXPECT_LT(runtime.statistics().peak_host_bytes, 5 * block_bytes);
  });
}

TEST(Credits, ARankThatRunsAheadIsHeldBackByItsWindow) {
  const SimulatedRank rank{.settings = {.window = 64, .remote_cache = 1 << 20}};
  std::uint64_t sent_meanwhile = 0;
  const Runtime* sender = nullptr;
  simulate({rank, rank}, [&](Runtime& runtime, const Timer& time) {
    if (runtime.rank() == 0) sender = &runtime;
    if (runtime.rank() == 1) {
      time.sleep(1);
      sent_meanwhile = sender->statistics().messages_sent;
    }
    const auto x = runtime.create<Numbers>({900}, {.owner = 0});
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    for (int i = 0; i < 2000; ++i) {
      runtime.submit(fill(x, i));
      runtime.submit(total(x, sum));
    }
    EXPECT_EQ(runtime.get(sum), 1999 * 900);
  });
  EXPECT_THAT(sent_meanwhile, ::testing::AllOf(::testing::Gt(10U), ::testing::Lt(50U)));
}

TEST(Payloads, OfNoBytesTravelWithCreditAndWithout) {
  for (const std::size_t cache : {1, 1 << 20}) {
    run_world({.ranks = 2, .settings = {.remote_cache = cache}}, [](Runtime& runtime) {
      const auto sum = number(runtime, 5, {.owner = 1});
      runtime.submit(total(block_of(runtime, 1, 0, 0), sum));
      EXPECT_EQ(runtime.get(sum), 0);
    });
  }
}

TEST(Payloads, WithinAHostLetAnUrgentOneOvertakeThoseOfferedBefore) {
  static constexpr int count = 8;
  for_each_seed(10, [](std::uint64_t seed) {
    // Blocks in shared memory would be handed over without a payload.
    const World world{
        .ranks = 2, .ranks_per_host = 2, .cpus = 1, .seed = seed, .settings = {.shared_memory = 0}};
    run_world(world, [](Runtime& runtime) {
      std::vector<Handle<Numbers>> blocks;
      blocks.reserve(count);
      for (int block = 0; block < count; ++block) blocks.push_back(block_of(runtime, block, 0, 1 << 20));
      runtime.wait();
      std::vector<int> order;
      for (int block = 0; block < count; ++block) {
        runtime.submit(task(
                           "note", [&](auto numbers) { order.push_back(numbers[0]); }, In{blocks[block]}),
                       {.priority = block, .rank = 1});
      }
      runtime.wait();
      if (runtime.rank() == 0) return;
      ASSERT_EQ(order.size(), count);
      // Whichever was offered first is under way already.
      EXPECT_TRUE(std::is_sorted(order.begin() + 1, order.end(), std::greater{}))
          << ::testing::PrintToString(order);
    });
  });
}

TEST(BroadcastTree, TakesAboutTheLogarithmOfTheRanks) {
  constexpr std::int64_t size = 1 << 18;
  constexpr double one_send = size * sizeof(int) / 1e10;
  simulate(std::vector<SimulatedRank>(64), [&](Runtime& runtime, const Timer& time) {
    const auto block = block_of(runtime, 3, 5, size);
    EXPECT_LT(time([&] { runtime.broadcast(block); }), 8 * one_send);
    EXPECT_EQ(std::ranges::count(*runtime.read(block), 3), size);
    EXPECT_EQ(messages(runtime), 63U);
  });
}

TEST(BroadcastTree, DoesNotWaitForALateRank) {
  simulate(std::vector<SimulatedRank>(8), [](Runtime& runtime, const Timer& time) {
    const auto block = block_of(runtime, 3, 0);
    if (runtime.rank() % 2 == 1) time.sleep(1);
    runtime.broadcast(block);
    EXPECT_EQ((*runtime.read(block))[7], 3);
    EXPECT_EQ(time.now() < 0.5, runtime.rank() % 2 == 0);
    EXPECT_GT(over_all_ranks(runtime, &Statistics::bytes_relayed), 0U);
  });
}

TEST(DeviceBuffers, GoStraightToTheNetworkIfThatIsFasterOrForced) {
  struct Case {
    double rate;
    const char* setting;
    bool is_direct;
  };
  for (const Case& one : {Case{2e10, "auto", true},
                          {1e9, "auto", false},
                          {1e9, "direct", true},
                          {2e10, "staged", false},
                          {0, "auto", false}}) {
    const World world{.ranks = 2,
                      .cpus = 0,
                      .devices = 1,
                      .network_device_rate = one.rate,
                      .settings = {.device_buffers = one.setting}};
    run_world(world, [&](Runtime& runtime) {
      const auto sum = runtime.create<Number>({}, {.owner = 1});
      runtime.submit(total(block_of(runtime, 2, 0), sum));
      const std::uint64_t direct = one.is_direct ? block_bytes : 0;
      EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_sent_from_devices), direct);
      EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_received_on_devices), direct);
      EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_from_devices), block_bytes - direct);
      EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_to_devices), block_bytes - direct);
      EXPECT_EQ(runtime.get(sum), 2 * entries);
    });
  }
}

TEST(DeviceBuffers, LeaveFromAnyOfSeveralDevices) {
  run_world({.ranks = 2, .cpus = 0, .devices = 3, .network_device_rate = 2e10}, [](Runtime& runtime) {
    for (int device = 0; device < 3; ++device) {
      const auto numbers = runtime.create<Numbers>({1 << 16}, {.owner = 0});
      runtime.submit(fill(numbers, device), {.worker = device});
      runtime.fetch(numbers, 1);
      if (runtime.rank() == 1) {
        EXPECT_EQ((*runtime.read(numbers))[7], device);
      }
    }
    EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_sent_from_devices), (3 << 16) * sizeof(int));
    EXPECT_EQ(over_all_ranks(runtime, &Statistics::bytes_from_devices), 0U);
  });
}

}  // namespace
}  // namespace orrery::testing
