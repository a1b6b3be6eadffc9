// A program that waits for itself, on one rank.

#include <latch>
#include <thread>

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/messages_of.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Cycle, ThroughAHoldIsAnErrorWithItsChainAndTheRuntimeGoesOn) {
  const auto messages = messages_of([] {
    run_world({}, [](Runtime& runtime) {
      const auto x = number(runtime, 1);
      const auto sum = number(runtime, 1);
      {
        const auto held = runtime.write(x);
        runtime.submit(add(x, sum));
        EXPECT_THAT(message_of<UsageError>([&] { runtime.get(sum); }), HasSubstr("deadlock"));
        EXPECT_THAT(message_of<UsageError>([&] { runtime.wait(); }),
                    ContainsRegex("never return.*'write' .*deadlock_test.cpp"));
      }
      runtime.wait();
      EXPECT_EQ(runtime.get(sum), 2);
    });
  });
  EXPECT_THAT(messages,
              ElementsAre(ContainsRegex(
                  "deadlock: .*'get' .* waits for 'add' .*deadlock_test.cpp:[0-9]+., which waits for 'write' "
                  ".*release the handle made at .*codelets.hpp")));
}

TEST(Cycle, OfTwoThreadsIsAnErrorOnOne) {
  run_world({.threads = true}, [](Runtime& runtime) {
    const std::array numbers{number(runtime, 1), number(runtime, 2)};
    std::latch both_hold{2};
    std::atomic<int> errors = 0;
    const auto cross = [&](int own) {
      const auto held = runtime.write(numbers[own]);
      both_hold.arrive_and_wait();
      if (message_of<UsageError>([&] { runtime.get(numbers[1 - own]); }).starts_with("deadlock")) ++errors;
    };
    std::thread other{cross, 1};
    cross(0);
    other.join();
    EXPECT_EQ(errors, 1);
    runtime.wait();
  });
}

TEST(Window, GrowsForAHoldThatIsGrantedOnlyAfterItHasFilled) {
  run_world({.settings = {.window = 8}}, [](Runtime& runtime) {
    const auto x = number(runtime, 0);
    const auto one = number(runtime, 1);
    std::optional<Acquired<ScalarView<int>>> held;
    runtime.write(x, [&](auto view) { held = std::move(view); });
    for (int i = 0; i < 100; ++i) runtime.submit(add(one, x));
    held.reset();
    EXPECT_EQ(runtime.get(x), 100);
  });
}

void destroy_the_runtime_while_holding() {
  std::optional<Acquired<ScalarView<int>>> held;
  run_world({}, [&](Runtime& runtime) { held = runtime.write(number(runtime, 1)); });
}

TEST(Cycle, InADestructorEndsTheJob) {
  EXPECT_EXIT(destroy_the_runtime_while_holding(), ::testing::ExitedWithCode(1),
              "orrery: deadlock: .*destructor.*'write'");
}

void never_release_after_a_callback() {
  std::optional<Acquired<ScalarView<int>>> held;
  run_world({.settings = {.stall_abort = 12}}, [&](Runtime& runtime) {
    const auto x = number(runtime, 1);
    runtime.write(x, [&](auto view) { held = std::move(view); });
    runtime.submit(add(x, x));
    runtime.wait();
  });
}

TEST(Stall, OnOneRankIsReportedAndEndsTheJobIfTheSettingAsks) {
  EXPECT_EXIT(never_release_after_a_callback(), ::testing::ExitedWithCode(1),
              "orrery: nothing has run for 8 s: the program is in wait.., where 'add' .* waits for 'write' .*"
              "orrery: ending the job, as ORRERY_STALL_ABORT asks: nothing has run for 12 s");
}

void wait_on_a_thread_of_a_kernel() {
  Runtime runtime{{.cpus = 1, .cuda = 0, .opencl = 0, .stall_abort = 1}};
  runtime.submit(task("joins", [&] { std::jthread{[&] { runtime.wait(); }}.join(); }));
  runtime.wait();
}

TEST(Stall, IsReportedForAThreadThatAKernelStartsAndJoins) {
  EXPECT_EXIT(wait_on_a_thread_of_a_kernel(), ::testing::ExitedWithCode(1),
              "the program is in wait.., on a thread that a kernel has started");
}

struct Forgetful : Policy {
  void push(ReadyTask /*task*/, std::optional<int> /*from*/) noexcept override {}
  std::optional<ReadyTask> pop(int /*worker*/) noexcept override { return std::nullopt; }
};

void lose_a_task(int ranks) {
  const auto make = [](std::span<const Worker>) { return std::make_unique<Forgetful>(); };
  run_world({.ranks = ranks, .settings = {.policy = "mine", .policies = {{"mine", make}}, .stall_abort = 12}},
            [](Runtime& runtime) {
              number(runtime, 1, {.owner = 0});
              runtime.wait();
            });
}

TEST(Stall, NamesThePolicyThatKeepsAReadyTask) {
  for (const int ranks : {1, 2})
    EXPECT_DEATH(lose_a_task(ranks), "nothing has run for .*'set' .*the policy .mine. keeps a ready task");
}

}  // namespace
}  // namespace orrery::testing
