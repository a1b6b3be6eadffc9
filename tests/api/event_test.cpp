// Order that does not follow from the data.

#include <gmock/gmock.h>

#include <atomic>
#include <numeric>
#include <random>

#include "support/codelets.hpp"
#include "support/messages_of.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Events, OrderRandomGraphsThatAreSubmittedInAnyOrder) {
  for_each_seed(12, [](std::uint64_t seed) {
    const World world{.cpus = 3,
                      .threads = seed % 2 == 0,
                      .seed = seed,
                      .settings = {.policy = policy_for(seed), .window = 16}};
    run_world(world, [&](Runtime& runtime) {
      constexpr std::size_t count = 60;
      std::mt19937_64 random{seed};
      std::vector<std::vector<std::size_t>> inputs(count);
      std::vector<Event> done;
      std::vector<std::uint64_t> expected(count);
      std::vector<std::uint64_t> values(count);
      const auto compute = [&](std::vector<std::uint64_t>& all, std::size_t i) {
        all[i] = i + 1;
        for (const std::size_t input : inputs[i]) all[i] = all[i] * 31 + all[input];
      };
      for (std::size_t i = 0; i < count; ++i) {
        for (auto left = i == 0 ? 0 : random() % 4; left != 0; --left) inputs[i].push_back(random() % i);
        done.push_back(runtime.event());
        compute(expected, i);
      }
      std::vector<std::size_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, random);
      for (const std::size_t i : order) {
        Dependencies dependencies{.signals = {done[i]}};
        for (const std::size_t input : inputs[i]) dependencies.after.push_back(done[input]);
        runtime.submit_with(dependencies, task("compute", [&, i] { compute(values, i); }));
      }
      runtime.wait_for(done.back());
      EXPECT_EQ(values.back(), expected.back());
      runtime.wait();
      EXPECT_EQ(values, expected);
    });
  });
}

TEST(Events, HoldATaskUntilTheProgramNotifies) {
  run_world({}, [](Runtime& runtime) {
    const Event go = runtime.event();
    const Event ended = runtime.event();
    const auto x = number(runtime, 1);
    runtime.submit_with({.after = {go}, .signals = {ended}}, set(x, 2));
    EXPECT_EQ(runtime.get(number(runtime, 5)), 5);
    EXPECT_FALSE(ended.has_happened());
    runtime.notify(go);
    EXPECT_EQ(runtime.get(x), 2);
  });
}

TEST(Events, InACycleAreAnErrorWithItsChain) {
  const auto messages = messages_of([] {
    run_world({}, [](Runtime& runtime) {
      const Event egg = runtime.event();
      const auto x = runtime.create<Number>();
      runtime.submit_with({.after = {egg}}, set(x, 1));
      runtime.submit_with({.signals = {egg}}, add(x, number(runtime, 0)));
      EXPECT_THAT(message_of<UsageError>([&] { runtime.wait(); }), HasSubstr("deadlock"));
      runtime.notify(egg);
    });
  });
  EXPECT_THAT(messages,
              ElementsAre(ContainsRegex("deadlock: .*'add' .*event_test.cpp.* waits for 'set' .*event 1")));
}

TEST(Events, AnAccessThatWaitedInVainLeavesTheDataUsable) {
  run_world({}, [](Runtime& runtime) {
    const Event go = runtime.event();
    const auto x = runtime.create<Number>();
    runtime.submit_with({.after = {go}}, set(x, 1));
    EXPECT_THROW(runtime.get(x), Error);
    runtime.notify(go);
    runtime.submit(add(number(runtime, 2), x));
    EXPECT_EQ(runtime.get(x), 3);
  });
}

TEST(OutOfOrder, ATaskMayOvertakeAnEarlierOneOnItsData) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    runtime.wait();
    const Event overtaken = runtime.event();
    runtime.submit_with({.after = {overtaken}}, add(number(runtime, 10), x));
    runtime.submit_with({.signals = {overtaken}, .follows_data = false}, set(x, 2));
    EXPECT_EQ(runtime.get(x), 12);
  });
}

TEST(OutOfOrder, TasksNeverOverlapWithAWriter) {
  for_each_seed(12, [](std::uint64_t seed) {
    run_world({.cpus = 3, .threads = true, .seed = seed, .settings = {.policy = policy_for(seed)}},
              [&](Runtime& runtime) {
                std::mt19937_64 random{seed};
                std::array<int, 8> values{};
                std::array<int, 8> expected{};
                std::atomic<int> torn = 0;
                {
                  std::vector<Handle<Number>> handles;
                  handles.reserve(values.size());
                  for (int& value : values) handles.push_back(runtime.borrow(ScalarView<int>{&value}));
                  const auto move = [&](auto from, auto to) {
                    const int before = *from;
                    const int sum = ++*to;
                    std::this_thread::yield();
                    *to = sum + 1;
                    if (before % 2 != 0 || *from != before) ++torn;
                  };
                  for (int step = 0; step < 300; ++step) {
                    const auto to = random() % values.size();
                    const auto from = (to + 1 + random() % (values.size() - 1)) % values.size();
                    expected[to] += 2;
                    // Seldom at first, so that data is loosened while it has users.
                    runtime.submit_with({.follows_data = std::cmp_greater(random() % 600, step)},
                                        task("move", move, In{handles[from]}, InOut{handles[to]}));
                  }
                }
                EXPECT_EQ(values, expected);
                EXPECT_EQ(torn, 0);
              });
  });
}

TEST(Pause, KeepsTasksFromStartingEvenPastTheWindow) {
  run_world({.settings = {.window = 8}}, [](Runtime& runtime) {
    int runs = 0;
    {
      const auto paused = runtime.pause();
      for (int i = 0; i < 50; ++i) runtime.submit(task("count", [&] { ++runs; }));
      EXPECT_EQ(runs, 0);
    }
    runtime.wait();
    EXPECT_EQ(runs, 50);
  });
}

}  // namespace
}  // namespace orrery::testing
