#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

TEST(Submission, TheWindowBoundsUnfinishedTasks) {
  run_world({.settings = {.window = 16}}, [](Runtime& runtime) {
    int finished = 0;
    int most_unfinished = 0;
    for (int submitted = 1; submitted <= 500; ++submitted) {
      runtime.submit(task("count", [&] { ++finished; }));
      most_unfinished = std::max(most_unfinished, submitted - finished);
    }
    runtime.wait();
    EXPECT_EQ(most_unfinished, 16);
  });
}

TEST(Submission, TheWindowGrowsWhileItsTasksAwaitTheProgram) {
  for (const bool threads : {false, true}) {
    run_world({.threads = threads, .settings = {.window = 4}}, [](Runtime& runtime) {
      const auto x = number(runtime, 0);
      const auto sum = number(runtime, 0);
      {
        const auto held = runtime.write(x);
        for (int i = 0; i < 100; ++i) runtime.submit(add(x, sum));
        **held = 2;
      }
      EXPECT_EQ(runtime.get(sum), 200);
    });
  }
}

TEST(Submission, TasksMaySubmitPastAFullWindow) {
  run_world({.cpus = 1, .threads = true, .settings = {.window = 2}}, [](Runtime& runtime) {
    const auto one = number(runtime, 1);
    const auto sum = number(runtime, 0);
    runtime.submit(task("parent", [&] {
      for (int i = 0; i < 100; ++i) runtime.submit(add(one, sum));
    }));
    runtime.wait();
    EXPECT_EQ(runtime.get(sum), 100);
  });
}

TEST(Submission, ManyThreadsMaySubmitAndWaitAtOnce) {
  run_world({.cpus = 3, .devices = 1, .threads = true, .settings = {.window = 32}}, [](Runtime& runtime) {
    const auto sum = number(runtime, 0);
    std::vector<std::jthread> submitters;
    for (int thread = 1; thread <= 4; ++thread) {
      submitters.emplace_back([&, thread] {
        for (int i = 0; i < 500; ++i) {
          runtime.submit(add(number(runtime, thread), sum));
          if (i % 100 == 0) runtime.wait();
        }
      });
    }
    submitters.clear();
    EXPECT_EQ(runtime.get(sum), 5000);
  });
}

TEST(Submission, EverySleepingWorkerWakesForIndependentTasks) {
  for (const char* policy : {"lws", "dmdas"}) {
    run_world({.cpus = 4, .threads = true, .settings = {.policy = policy}}, [](Runtime& runtime) {
      for (int round = 0; round < 200; ++round) {
        std::this_thread::sleep_for(std::chrono::microseconds{2 * round});
        std::latch all_running{4};
        for (int i = 0; i < 4; ++i) runtime.submit(task("meet", [&] { all_running.arrive_and_wait(); }));
        runtime.wait();
      }
      EXPECT_THAT(runtime.statistics().workers,
                  ::testing::Each(::testing::Field(&WorkerStatistics::tasks, 200U)));
    });
  }
}

}  // namespace
}  // namespace orrery::testing
