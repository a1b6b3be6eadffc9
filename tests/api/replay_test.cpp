// Recording and replaying, and data that is borrowed from a device.

#include <gmock/gmock.h>

#include <random>

#include "support/codelets.hpp"
#include "support/random_replay.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

constexpr Codelet<InOut<Numbers>> double_all{.name = "double", .cpu = [](auto x) {
                                               for (int& entry : x) entry *= 2;
                                             }};

TEST(Replay, EqualsSubmittingAgainOnAnyMachine) {
  std::uint64_t graph_launches = 0;
  for_each_seed(120, [&](std::uint64_t seed) {
    std::mt19937_64 random{seed << 32};
    World world{
        .cpus = 0, .devices = 1, .refuses_captures = seed % 8 == 7, .threads = seed % 16 == 5, .seed = seed};
    if (seed % 3 == 0)
      world = {.ranks = 1 + static_cast<int>(random() % 3),
               .devices = static_cast<int>(random() % 3),
               .seed = seed};
    world.device_memory = random() % 4 == 0 ? 1500 : 1 << 20;
    world.settings = {.policy = policy_for(seed), .window = std::array{3, 16384, 16384}[random() % 3]};
    run_world(world, [&](Runtime& runtime) {
      check_random_replay(runtime, seed);
      if (runtime.rank() == 0) graph_launches += runtime.statistics().graph_launches;
    });
  });
  EXPECT_GT(graph_launches, 0U);
}

TEST(Replay, BehindAFailingTaskPoisonsOnlyWhatDependsOnIt) {
  for_each_seed(10, [](std::uint64_t seed) {
    run_world({.cpus = 0, .devices = 1, .seed = seed}, [seed](Runtime& runtime) {
      const auto one = number(runtime, 1);
      const auto spoilt = number(runtime, 0);
      const auto sound = number(runtime, 0);
      const Recording step = runtime.record([&] {
        runtime.submit(add(one, spoilt));
        runtime.submit(add(one, sound));
      });
      for (int round = 0; round < 4; ++round) runtime.replay(step);
      runtime.wait();
      EXPECT_GT(runtime.statistics().graph_launches, 0U);
      runtime.submit(explode(spoilt));
      // With a task between them, the failure is not a direct predecessor's own.
      if (seed % 2 == 0) runtime.submit(add(one, spoilt));
      runtime.replay(step);
      EXPECT_THROW(runtime.wait(), TaskError);
      EXPECT_THROW(runtime.get(spoilt), TaskError);
      EXPECT_EQ(runtime.get(sound), 6);
    });
  });
}

TEST(Replay, ByAPlanEqualsSubmittingAgainAcrossRanks) {
  std::uint64_t planned = 0;
  for_each_seed(40, [&](std::uint64_t seed) {
    const Settings settings{
        .policy = policy_for(seed),
        .remote_cache = std::array<std::optional<std::size_t>, 3>{{{}, 2000, 1 << 20}}[seed % 3]};
    run_world({.ranks = 2 + static_cast<int>(seed % 4), .cpus = 1, .seed = seed, .settings = settings},
              [&](Runtime& runtime) {
                check_random_replay(runtime, seed);
                if (runtime.rank() == 0) planned += runtime.statistics().planned_replays;
              });
  });
  EXPECT_GT(planned, 0U);
}

TEST(Replay, KeepsItsPlanWhileOtherDataIsUsedAndAgreesWithARankThatSubmits) {
  constexpr Codelet<In<Numbers>, Out<Numbers>> move_on{.name = "shift", .cpu = [](auto now, auto next) {
                                                         for (std::int64_t i = 1; i < now.size; ++i)
                                                           next[i] = now[i - 1] + 1;
                                                       }};
  run_world({.ranks = 3, .ranks_per_host = 3, .cpus = 1}, [&](Runtime& runtime) {
    const Split how{.axes = {{.parts = 3, .halo = 1000, .periodic = true}}};
    const auto field = runtime.create<Numbers>({6000}, {.owner = 0});
    const auto even = runtime.scatter(field, how);
    const auto odd = runtime.scatter(runtime.create<Numbers>({6000}, {.owner = 0}), how);
    for (const auto& part : even) runtime.submit(fill(part, 0));
    const auto two_steps = [&] {
      for (int part = 0; part < 3; ++part) runtime.submit(move_on(even[part], odd[part]));
      for (int part = 0; part < 3; ++part) runtime.submit(move_on(odd[part], even[part]));
    };
    const Recording recording = runtime.record(two_steps);
    for (int round = 1; round < 20; ++round) {
      runtime.rank() == 1 ? two_steps() : runtime.replay(recording);
      EXPECT_EQ(runtime.get(number(runtime, round, {.owner = 2})), round);
    }
    runtime.wait();
    EXPECT_EQ(runtime.statistics().planned_replays, runtime.rank() == 1 ? 0U : 15U);
    EXPECT_THAT(contents(runtime, field), ::testing::Each(40));
  });
}

TEST(Replay, BecomesOneGraphWhoseTasksAreCounted) {
  run_world({.cpus = 0, .devices = 1}, [](Runtime& runtime) {
    const auto one = number(runtime, 1);
    const auto sum = number(runtime, 0);
    const Recording step = runtime.record([&] {
      runtime.submit(add(one, sum));
      runtime.submit(add(one, sum));
    });
    for (int replays = 1; replays <= 10; ++replays) {
      runtime.replay(step);
      EXPECT_EQ(runtime.get(sum), 2 + 2 * replays);
    }
    EXPECT_EQ(runtime.statistics().graph_launches, 9U);
    EXPECT_EQ(tasks_run(runtime), 24U);
  });
}

TEST(Replay, KeepsItsDataAndItsCapturesAlive) {
  std::optional<Recording> step;
  const auto total = std::make_shared<int>();
  run_world({}, [&](Runtime& runtime) {
    step = runtime.record([&, terms = std::vector{1, 2, 3}] {
      runtime.submit(task(
          "sum", [=](auto first) { *total += std::accumulate(terms.begin(), terms.end(), *first); },
          In{number(runtime, 4)}));
    });
    runtime.replay(*step);
    runtime.wait();
  });
  EXPECT_EQ(*total, 20);
  step.reset();
  EXPECT_EQ(total.use_count(), 1);
}

TEST(Replay, KeepsTheMembersOfACollectionThatRanksMakeAtDifferentMoments) {
  run_world({.ranks = 2, .cpus = 1}, [](Runtime& runtime) {
    const Collection collection = runtime.new_collection();
    std::array<Handle<Numbers>, 2> members;
    const auto member = [&](int index) {
      if (!members[index]) {
        members[index] =
            runtime.create<Numbers>({3}, {.owner = index, .collection = collection, .index = index});
      }
      return members[index];
    };
    member(runtime.rank());
    const Recording step = runtime.record([&] {
      for (const int index : {0, 1}) runtime.submit(add_one(member(index)));
    });
    runtime.replay(step);
    runtime.replay(step);
    for (const int index : {0, 1}) EXPECT_THAT(contents(runtime, member(index)), Each(3));
    EXPECT_THROW(runtime.record([&] { runtime.new_collection(); }), UsageError);
  });
}

TEST(Replay, RefusesWhatItCouldNotRepeat) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    const auto refusal = [&](const std::function<void()>& body) {
      return message_of<UsageError>([&] { runtime.record(body); });
    };
    EXPECT_THAT(refusal([&] { runtime.wait(); }), HasSubstr("wait() is not allowed in the body of record()"));
    EXPECT_THAT(refusal([&] { runtime.get(x); }), HasSubstr("an access to data is not allowed"));
    EXPECT_THAT(refusal([&] { runtime.record([] {}); }), HasSubstr("only one recording"));
    EXPECT_THAT(refusal([&] { runtime.submit(task("counts", [calls = 0]() mutable { ++calls; })); }),
                HasSubstr("task 'counts'"));
    EXPECT_THAT(refusal([&] { runtime.submit(task("moves", [](const std::string&) {}, std::string{})); }),
                HasSubstr("not trivially copyable"));
    EXPECT_THROW(runtime.replay({}), UsageError);
    EXPECT_EQ(runtime.get(x), 1);
  });
}

TEST(BorrowedFromADevice, IsUsedInPlaceAndIsCurrentAfterAWaitOrADrop) {
  run_world({.cpus = 1, .devices = 2, .device_memory = 300}, [](Runtime& runtime) {
    std::vector<int> values(100, 1);
    auto x = runtime.borrow_from_device(VectorView<int>{values.data(), 100});
    runtime.submit(double_all(x), {.worker = 1});
    runtime.wait();
    EXPECT_THAT(values, Each(2));
    EXPECT_EQ(runtime.statistics().bytes_to_devices + runtime.statistics().bytes_from_devices, 0U);

    runtime.submit(double_all(x), {.worker = 0});
    runtime.wait();
    EXPECT_THAT(values, Each(4));

    for (int worker = 0; const auto& part : x.split(3))
      runtime.submit(double_all(part), {.worker = worker++});
    x = {};
    EXPECT_THAT(values, Each(8));
  });
}

TEST(BorrowedFromADevice, ByItsOwnerReturnsFromOtherRanks) {
  run_world({.ranks = 3, .cpus = 1, .devices = 1}, [](Runtime& runtime) {
    std::vector<int> values(runtime.rank() == 1 ? 90 : 0, 1);
    const auto x = runtime.borrow_from_device(VectorView<int>{values.data(), 90}, {.owner = 1});
    runtime.submit(double_all(x), {.rank = 2});
    for (const auto& part : runtime.scatter(x, {.parts = 3, .halo = 1})) runtime.submit(double_all(part));
    runtime.wait();
    EXPECT_THAT(values, Each(4));
    EXPECT_THROW(runtime.migrate(x, 0), UsageError);
  });
}

TEST(BorrowedFromADevice, NeedsADeviceAndNoGaps) {
  run_world({}, [](Runtime& runtime) {
    std::vector<int> values(12);
    EXPECT_THAT(
        message_of<UsageError>([&] { runtime.borrow_from_device(VectorView<int>{values.data(), 12}); }),
        HasSubstr("not on a CUDA device"));
    EXPECT_THAT(
        message_of<UsageError>([&] { runtime.borrow_from_device(MatrixView<int>{values.data(), 2, 3, 4}); }),
        HasSubstr("no gaps"));
  });
}

}  // namespace
}  // namespace orrery::testing
