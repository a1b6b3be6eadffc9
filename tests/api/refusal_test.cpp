// A program that is tried on one rank must meet the refusals that it would meet on several.

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

class OnAnyNumberOfRanks : public ::testing::TestWithParam<int> {
 protected:
  using Call = std::function<void(Runtime&, const Handle<Numbers>&)>;

  /// Both calls get the same data, which rank 0 owns.
  static void expect_refusal(const char* words, const Call& call, const Call& first = {}) {
    run_world({.ranks = GetParam()}, [&](Runtime& runtime) {
      const auto x = runtime.create<Numbers>({4}, {.owner = 0});
      runtime.submit(fill(x, 1));
      if (first) first(runtime, x);
      const std::string message = message_of<UsageError>([&] { call(runtime, x); });
      if (runtime.rank() == 0) {
        EXPECT_THAT(message, ::testing::HasSubstr(words));
      }
      runtime.wait();
    });
  }

  static void expect_refusal_inside_a_task(const Call& call) {
    run_world({.ranks = GetParam()}, [&](Runtime& runtime) {
      const auto x = runtime.create<Numbers>({4}, {.owner = 0});
      std::string message;
      runtime.submit(task("try", [&] { message = message_of<UsageError>([&] { call(runtime, x); }); }));
      runtime.wait();
      EXPECT_THAT(message, ::testing::HasSubstr("inside a task"));
    });
  }
};

TEST_P(OnAnyNumberOfRanks, EventsAreRefusedOnDistributedData) {
  expect_refusal("distributed", [](Runtime& runtime, const auto& x) { runtime.submit_with({}, fill(x, 2)); });
}

TEST_P(OnAnyNumberOfRanks, PartsAndReductionsAreRefusedWhileRanksMaySkip) {
  expect_refusal("may skip", [](Runtime& runtime, const auto& x) {
    const auto scope = runtime.allow_skipping();
    runtime.submit(add_one(x));
  });
  expect_refusal("may skip", [](Runtime& runtime, const auto& x) {
    const auto scope = runtime.allow_skipping();
    runtime.submit(fill(x.split(2)[0], 2));
  });
}

TEST_P(OnAnyNumberOfRanks, TheProgramsOwnAccessIsRefusedWhereItNeedsOtherRanks) {
  const Call write = [](Runtime& runtime, const auto& x) { runtime.write(x); };
  const Call read = [](Runtime& runtime, const auto& x) { runtime.read(x); };
  for (const Call& first :
       {Call{[](Runtime& runtime, const auto& x) { runtime.submit(add_one(x)); }},
        Call{[](Runtime& runtime, const auto& x) { runtime.submit(fill(x.split(2)[0], 2)); }}}) {
    expect_refusal("only by tasks", write, first);
    expect_refusal("fetch()", read, first);
  }
}

TEST_P(OnAnyNumberOfRanks, TheOwnerMayWriteBroadcastDataOnlyOnceTheCopiesAreGone) {
  run_world({.ranks = GetParam()}, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 0});
    const auto increment = [&] {
      if (runtime.rank() == 0) ++**runtime.write(x);
    };
    EXPECT_EQ(runtime.get(x), 1);
    EXPECT_THAT(message_of<UsageError>([&] { runtime.write(x); }), ::testing::HasSubstr("drop_copies()"));
    runtime.drop_copies(x);
    increment();
    EXPECT_EQ(runtime.get(x), 2);
    runtime.submit(task("add", [](auto value) { ++*value; }, Commute{x}));
    increment();
    EXPECT_EQ(runtime.get(x), 4);
    runtime.submit(set(x, 7));
    increment();
    EXPECT_EQ(runtime.get(x), 8);
  });
}

TEST_P(OnAnyNumberOfRanks, CollectiveCallsAreRefusedInsideATask) {
  expect_refusal_inside_a_task([](Runtime& runtime, const auto& x) { runtime.submit(fill(x, 2)); });
  expect_refusal_inside_a_task([](Runtime& runtime, const auto& x) { runtime.discard(x); });
  expect_refusal_inside_a_task([](Runtime& runtime, const auto& x) { runtime.migrate(x, 0); });
  expect_refusal_inside_a_task([](Runtime&, const auto& x) { x.split(2); });
  expect_refusal_inside_a_task(
      [](Runtime& runtime, const auto&) { runtime.submit(task("nothing", [] {}), {.rank = any_rank}); });
}

INSTANTIATE_TEST_SUITE_P(Refusals, OnAnyNumberOfRanks, ::testing::Values(1, 2));

}  // namespace
}  // namespace orrery::testing
