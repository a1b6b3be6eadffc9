#include <gmock/gmock.h>

#include <latch>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

constexpr Codelet<int, Reduce<Number, Sum>> contribute{.name = "contribute",
                                                       .cpu = [](int term, auto sum) { *sum += term; }};

struct Max {
  static void identity(ScalarView<int> value) { *value = std::numeric_limits<int>::min(); }
  static void combine(ScalarView<const int> from, ScalarView<int> into) { *into = std::max(*into, *from); }
};

TEST(Commute, ATaskThatIsReadyOvertakesOneThatIsNot) {
  run_world({}, [](Runtime& runtime) {
    const auto digits = number(runtime, 0);
    const auto late = number(runtime, 1);
    const auto append = [](auto digit, auto all) { *all = 10 * *all + *digit; };
    auto held = std::optional{runtime.write(late)};
    runtime.submit(task("first", append, In{late}, Commute{digits}));
    const auto done = runtime.create<Nothing>();
    runtime.submit(task(
        "second", [&](auto digit, auto all, auto) { append(digit, all); }, In{number(runtime, 2)},
        Commute{digits}, Out{done}));
    runtime.read(done);
    held.reset();
    EXPECT_EQ(runtime.get(digits), 21);
  });
}

TEST(Scratch, TasksThatShareTheHandleRunTogetherOnSpaceOfTheirOwn) {
  run_world({.cpus = 3, .threads = true}, [](Runtime& runtime) {
    const auto space = runtime.create<Numbers>({50});
    std::latch all_written{3};
    for (int mark = 0; mark < 3; ++mark) {
      const auto work = [&, mark](auto mine) {
        std::ranges::fill(mine, mark);
        all_written.arrive_and_wait();
        EXPECT_EQ(std::ranges::count(mine, mark), 50);
      };
      runtime.submit(task("work", work, Scratch{space}));
    }
    runtime.wait();
  });
}

TEST(Reduce, ContributionsRunTogetherAndJoinTheOldValue) {
  run_world({.cpus = 3, .threads = true}, [](Runtime& runtime) {
    const auto sum = number(runtime, 100);
    std::latch all_running{3};
    for (int term = 1; term <= 3; ++term) {
      runtime.submit(task(
          "add", [&, term](auto part) { all_running.arrive_and_wait(), *part += term; },
          Reduce<Number, Sum>{sum}));
    }
    EXPECT_EQ(runtime.get(sum), 106);
  });
}

TEST(Reduce, AUsersOperatorStartsFromItsIdentityAndFollowsAnother) {
  constexpr Codelet<int, Reduce<Number, Max>> offer{
      .cpu = [](int value, auto best) { *best = std::max(*best, value); }};
  run_world({.devices = 2}, [&](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    for (int i = 0; i < 8; ++i) runtime.submit(offer(-50 + i, x), {.worker = i % 4});
    runtime.submit(contribute(3, x));
    EXPECT_EQ(runtime.get(x), -40);
  });
}

TEST(Reduce, EachRankSendsOneMessageAndNoneReceivesMoreThanALogarithmOfThem) {
  run_world({.ranks = 8}, [](Runtime& runtime) {
    int total = 0;
    const auto sum = runtime.borrow(ScalarView<int>{&total}, {.owner = 0});
    for (int i = 0; i < 80; ++i) runtime.submit(contribute(i, sum), {.rank = i % 8});
    EXPECT_EQ(messages(runtime), 7U);
    EXPECT_EQ(total, runtime.rank() == 0 ? 3160 : 0);
    // A rank keeps each partial sum that it receives, beside its two accumulators.
    EXPECT_LE(runtime.statistics().peak_host_bytes, (2 + 3) * sizeof(int));
  });
}

TEST(Resize, TheNewShapeTravelsAndTheOldContentsStay) {
  using List = Variable<Numbers>;
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto list = runtime.create<List>({0}, {.owner = 0});
    const auto append = [](auto data, int value) {
      const std::int64_t size = data.view().size;
      std::ranges::fill(std::span{data.resize({size + 700}).data + size, 700}, value);
    };
    for (int round = 1; round <= 3; ++round)
      runtime.submit(task("append", append, Resize{list}, round), {.rank = round % 2});
    runtime.broadcast(list);
    const auto held = runtime.read(list);
    ASSERT_EQ(held->size, 2100);
    EXPECT_EQ(std::accumulate(held->begin(), held->end(), 0), 4200);
  });
}

TEST(Variants, AWorkerRunsTheFirstThatThePredicateAllows) {
  constexpr auto one = [](auto out, int) { *out = 1; };
  constexpr auto two = [](auto out, int) { *out = 2; };
  constexpr Codelet<Out<Number>, int> choose{
      .cpu = variants<one, two>, .can_run = [](const Worker& worker, int variant, auto, int wanted) {
        return worker.kind == DeviceKind::simulated && worker.ordinal == 1 && variant >= wanted;
      }};
  run_world({.cpus = 1, .devices = 2}, [&](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    for (const int wanted : {0, 1}) {
      runtime.submit(choose(x, wanted));
      EXPECT_EQ(runtime.get(x), wanted + 1);
    }
    EXPECT_THROW(runtime.submit(choose(x, 2)), UsageError);
    EXPECT_EQ(runtime.statistics().workers[2].tasks, 2U);
  });
}

TEST(Access, ACallbackMayKeepTheDataAndALongChainOfThemEnds) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 0);
    std::optional<Acquired<ScalarView<int>>> kept;
    runtime.wait();
    runtime.write(x, [&](auto held) { kept = std::move(held); });
    for (int i = 0; i < 100000; ++i) runtime.write(x, [](auto held) { ++**held; });
    EXPECT_EQ(***kept, 0);
    kept.reset();
    EXPECT_EQ(runtime.get(x), 100000);

    runtime.write(x, [](auto) { throw std::runtime_error{"from a callback"}; });
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("from a callback"));
  });
}

TEST(Hints, PrefetchAndWillNotUseMoveTheDataWithNoTask) {
  run_world({.cpus = 1, .devices = 1}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({100});
    runtime.prefetch(x, 1);
    runtime.submit(fill(x, 1), {.worker = 0});
    runtime.prefetch(x, 1);
    runtime.wait();
    EXPECT_EQ(runtime.statistics().bytes_to_devices, 400U);
    runtime.submit(fill(x, 2), {.worker = 1});
    runtime.will_not_use(x);
    runtime.wait();
    EXPECT_EQ(runtime.statistics().bytes_from_devices, 400U);
    EXPECT_EQ(tasks_run(runtime), 2U);
  });
}

TEST(Hints, WillNotUseHoldsUpNoReader) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 3);
    const auto first = runtime.read(x);
    runtime.will_not_use(x);
    EXPECT_EQ(runtime.get(x), 3);
  });
}

TEST(Hints, RoundsOfWriteReadAndDiscardOnADeviceNeitherCopyNorAllocate) {
  run_world({.cpus = 0, .devices = 1}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({100}, {.host_home = true});
    const auto sum = runtime.create<Number>();
    for (int round = 0; round < 100; ++round) {
      runtime.submit(fill(x, round));
      runtime.submit(total(x, sum));
      runtime.discard(x);
    }
    runtime.wait();
    EXPECT_EQ(runtime.statistics().bytes_from_devices, 0U);
    EXPECT_EQ(runtime.statistics().device_allocations, 2U);
    EXPECT_EQ(runtime.get(sum), 9900);
    EXPECT_THROW(runtime.write(x), TaskError);
    EXPECT_NO_THROW(runtime.wait());
  });
}

}  // namespace
}  // namespace orrery::testing
