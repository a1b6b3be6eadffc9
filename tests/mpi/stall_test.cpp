// Stalls and deadlocks across ranks, in virtual time.

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/messages_of.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr Codelet<InOut<Number>> half_a_minute{
    .name = "slow", .cpu = [](auto x) { ++*x; }, .flops = [](auto) { return 30 * 50e9; }};

/// Expects `mistake` and then a wait to throw on every rank within ten seconds. Returns the printed messages,
/// and rank 0's error if it says more.
std::vector<std::string> outcome_of(int ranks, const std::function<void(Runtime&)>& mistake) {
  std::string error;
  auto messages = messages_of([&] {
    simulate(std::vector<SimulatedRank>(ranks), [&](Runtime& runtime, const Timer& time) {
      const std::string own = message_of<Error>([&] {
        mistake(runtime);
        runtime.wait();
      });
      EXPECT_THAT(own, ContainsRegex("deadlock|disagree"));
      EXPECT_LT(time.now(), 10);
      if (runtime.rank() == 0) error = own;
    });
  });
  if (error.starts_with("the ranks disagree")) messages.push_back(error);
  return messages;
}

TEST(Deadlock, OfARankThatSkipsASendIsAnErrorWithTheChainAndTheCall) {
  const auto messages = outcome_of(3, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 0});
    const auto sum = number(runtime, 1, {.owner = 1});
    if (runtime.rank() != 0) runtime.submit(add(x, sum));
  });
  EXPECT_THAT(
      messages,
      ElementsAre(
          ContainsRegex(
              "deadlock: rank 1 is in wait.., where 'add' .*stall_test.cpp:[0-9]+. waits for rank 0 to send "
              "handle 1.0 made at .*; rank 0 is in wait.. with nothing to run, after 'set'"),
          ContainsRegex("as call 3 .* rank 0 has nothing after 'set' .* rank 1 has 'add' .*stall_test.cpp")));
}

TEST(Deadlock, OfRanksThatDifferOnAnOwnerNamesTheHandleAndBothOwners) {
  const auto messages = outcome_of(2, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 1 - runtime.rank()});
    runtime.get(x);
  });
  EXPECT_THAT(messages, ElementsAre(AllOf(HasSubstr("deadlock: rank 0 is in an access to data"),
                                          HasSubstr("waits for rank 1 to send handle 1.0"),
                                          HasSubstr("waits for rank 0 to send handle 1.0"))));
}

TEST(Deadlock, OfRanksThatDifferOnAnIdShowsBothEvenWhileSkipping) {
  const auto messages = outcome_of(2, [](Runtime& runtime) {
    const Collection tiles = runtime.new_collection();
    const auto scope = runtime.allow_skipping();
    runtime.fetch(number(runtime, 1, {.owner = 0, .collection = tiles, .index = 7 + runtime.rank()}), 1);
  });
  EXPECT_THAT(messages,
              ElementsAre(AllOf(HasSubstr("waits for rank 0 to send handle 1.8"),
                                HasSubstr("rank 0 has sent handle 1.7 for 'fetch' (stall_test.cpp:"))));
}

TEST(Deadlock, OfManyRanksIsReportedOnceAndBriefly) {
  const auto messages = outcome_of(40, [](Runtime& runtime) {
    const auto scope = runtime.allow_skipping();
    runtime.fetch(runtime.create<Number>({}, {.owner = (runtime.rank() + 1) % 40}), runtime.rank());
  });
  EXPECT_THAT(messages, ElementsAre(HasSubstr("so on through 33 ranks")));
}

TEST(Deadlock, WithARankThatHasLeftIsAnErrorForTheOthers) {
  const auto messages = messages_of([] {
    simulate({{}, {}}, [](Runtime& runtime, const Timer&) {
      const auto x = number(runtime, 1, {.owner = 0});
      if (runtime.rank() == 0) return;
      EXPECT_THAT(message_of<TaskError>([&] { runtime.get(x); }), HasSubstr("deadlock"));
      EXPECT_THROW(runtime.wait(), TaskError);
    });
  });
  EXPECT_THAT(messages, ElementsAre(HasSubstr("rank 0 is destroying its runtime")));
}

TEST(Stall, ALongKernelIsNoneEvenWhenStallsEndTheJob) {
  const auto messages = messages_of([] {
    simulate(std::vector<SimulatedRank>(3, {.settings = {.stall_abort = 2}}),
             [](Runtime& runtime, const Timer&) {
               const auto x = number(runtime, 1, {.owner = 2});
               runtime.submit(half_a_minute(x));
               EXPECT_EQ(runtime.get(x), 2);
               runtime.submit(half_a_minute(x));
               runtime.wait();
             });
  });
  EXPECT_THAT(messages, IsEmpty());
}

void be_late_on_one_rank(int late, const Settings& settings) {
  simulate(std::vector<SimulatedRank>(6, {.settings = settings}), [&](Runtime& runtime, const Timer& time) {
    if (runtime.rank() == late) time.sleep(30);
    EXPECT_EQ(runtime.get(number(runtime, 4, {.owner = late})), 4);
    runtime.wait();
  });
}

TEST(Stall, ALateRankGetsOneWarningAndIsNoError) {
  for (const int late : {0, 1, 5}) {
    EXPECT_THAT(messages_of([&] { be_late_on_one_rank(late, {}); }),
                ElementsAre(ContainsRegex("nothing has run for [789] s: .*; rank " + std::to_string(late) +
                                          " does not answer")));
  }
}

TEST(Stall, EndsTheJobIfTheSettingAsks) {
  EXPECT_DEATH(be_late_on_one_rank(3, {.stall_abort = 20}),
               "orrery: ending the job, as ORRERY_STALL_ABORT asks: nothing has run for 2[0-2] s");
}

TEST(Stall, ARankThatHasFinishedDoesNotComplainOfTheOthers) {
  EXPECT_THAT(messages_of([] {
                simulate({{}, {}},
                         [](Runtime& runtime, const Timer& time) { time.sleep(runtime.rank() * 60); });
              }),
              IsEmpty());
}

TEST(Stall, ARankThatHasFinishedDoesNotWaitForEverInSilence) {
  const auto outstay_the_others = [](const Settings& settings) {
    simulate(std::vector<SimulatedRank>(3, {.settings = settings}),
             [](Runtime& runtime, const Timer& time) { time.sleep(runtime.rank() == 0 ? 200 : 0); });
  };
  EXPECT_THAT(
      messages_of([&] { outstay_the_others({}); }),
      ElementsAre(ContainsRegex("for 9[0-9] s: rank 1 is destroying its runtime.*rank 0 does not answer")));
  EXPECT_DEATH(outstay_the_others({.stall_abort = 20}), "ending the job.* for 9[0-9] s");
}

TEST(Stall, OfAHoldThatMayYetBeReleasedIsNoDeadlock) {
  const auto messages = messages_of([] {
    simulate({{}, {}}, [](Runtime& runtime, const Timer& time) {
      const auto x = number(runtime, 1, {.owner = 0});
      std::optional<Acquired<ScalarView<int>>> held;
      if (runtime.rank() == 0) runtime.write(x, [&](auto view) { held = std::move(view); });
      runtime.broadcast(x);
      // With a transfer pending, rank 0 answers from outside Orrery.
      const auto y = runtime.create<Number>({}, {.owner = 1});
      runtime.submit(set(y, 1));
      runtime.submit(add(x, y));
      runtime.fetch(y, 0);
      if (runtime.rank() == 0) time.sleep(30);
      held.reset();
      EXPECT_EQ(runtime.get(y), 2);
    });
  });
  EXPECT_THAT(
      messages,
      ElementsAre(ContainsRegex(
          "rank 1 is in .*rank 0 to send.*; rank 0 is outside Orrery, where 'fetch' .* waits for 'write' "
          ".*, which waits for the program to release handle 1.0")));
}

}  // namespace
}  // namespace orrery::testing
