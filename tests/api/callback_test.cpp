// The program's code that the runtime calls: it may submit, it must not wait, and it runs under no lock.

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <thread>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

TEST(NestedSubmission, AWaitCoversTheTasksThatTasksSubmit) {
  constexpr int links = 300;
  std::atomic<int> steps = 0;
  std::function<void()> step;
  run_world({.cpus = 3, .threads = true, .settings = {.window = 8}}, [&](Runtime& runtime) {
    step = [&] {
      if (++steps % links != 0) runtime.submit(task("link", [&] { step(); }));
    };
    for (int round = 1; round <= 200; ++round) {
      step();
      runtime.wait();
      ASSERT_EQ(steps, round * links);
    }
    step();
  });
  EXPECT_EQ(steps, 201 * links);
}

TEST(NestedSubmission, AKernelsOwnThreadsMaySubmitPastAFullWindow) {
  run_world({.threads = true, .settings = {.window = 4}}, [](Runtime& runtime) {
    const auto one = number(runtime, 1);
    const auto sum = number(runtime, 0);
    const auto submit_all = [&] {
      for (int i = 0; i < 50; ++i) runtime.submit(add(one, sum));
    };
    runtime.submit(task("fork", [&](auto) { std::thread{submit_all}.join(); }, InOut{sum}));
    runtime.wait();
    EXPECT_EQ(runtime.get(sum), 50);
  });
}

TEST(NestedSubmission, APoolThatAKernelAwaitsMaySubmitPastAFullWindow) {
  run_world({.threads = true, .settings = {.window = 8}}, [](Runtime& runtime) {
    const auto one = number(runtime, 1);
    const auto sum = number(runtime, 0);
    std::latch asked{1};
    std::thread pool{[&] {
      asked.wait();
      for (int i = 0; i < 10; ++i) runtime.submit(add(one, sum));
    }};
    runtime.submit(task(
        "delegate",
        [&](auto) {
          asked.count_down();
          pool.join();
        },
        InOut{sum}));
    runtime.wait();
    EXPECT_EQ(runtime.get(sum), 10);
  });
}

TEST(Callback, NeverWaitsForRoomOnWhicheverThreadItRuns) {
  for (const bool threads : {false, true}) {
    run_world({.threads = threads, .settings = {.window = 4}}, [](Runtime& runtime) {
      const auto x = number(runtime, 0);
      const auto one = number(runtime, 1);
      runtime.wait();
      int submitted = 0;
      // The data is ready, so the callback runs at once on this thread, and all its tasks wait for it.
      runtime.write(x, [&](auto) {
        for (; submitted < 50; ++submitted) runtime.submit(add(one, x));
      });
      EXPECT_EQ(submitted, 50);
      EXPECT_EQ(runtime.get(x), 50);
    });
  }
}

TEST(Callback, MayNotWaitEvenOnTheProgramsThread) {
  run_world({.threads = true}, [](Runtime& runtime) {
    const auto x = number(runtime, 0);
    runtime.wait();
    runtime.read(x, [&](auto) { runtime.wait(); });
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }),
                ::testing::HasSubstr("wait() is not allowed inside a task or a callback"));
  });
}

TEST(Callback, OfAReceiveLetsOtherThreadsGoOnWithTheMessages) {
  std::atomic<int> stage = 0;
  const auto set_at = [&](int due) {
    return [&stage, due](auto x) {
      while (stage < due) std::this_thread::yield();
      *x = due;
    };
  };
  run_world({.ranks = 2, .threads = true}, [&](Runtime& runtime) {
    const auto first = runtime.create<Number>({}, {.owner = 1});
    const auto second = runtime.create<Number>({}, {.owner = 1});
    runtime.submit(task("first", set_at(1), Out{first}));
    runtime.submit(task("second", set_at(2), Out{second}));
    runtime.fetch(first, 0);
    runtime.fetch(second, 0);
    if (runtime.rank() == 0) {
      runtime.read(second, [&](auto) { stage = 3; });
      runtime.read(first, [&](auto) {
        for (stage = 2; stage != 3;) std::this_thread::yield();
      });
      stage = 1;
    }
    runtime.wait();
  });
  EXPECT_EQ(stage, 3);
}

/// Its copies have data of their own, as a program's array class might.
struct Deep {
  explicit Deep(Runtime& owner) : runtime{owner}, value{number(owner, 7)} {}
  Deep(const Deep& other) : runtime{other.runtime}, value{number(runtime, 0)} {
    runtime.submit(add(other.value, value));
  }
  Deep& operator=(const Deep&) = delete;

  Runtime& runtime;
  Handle<Number> value;
};

TEST(NestedSubmission, CopyingATasksValueMaySubmit) {
  run_world({.threads = true}, [](Runtime& runtime) {
    const auto sum = number(runtime, 0);
    const Deep deep{runtime};
    runtime.submit(task("use", [deep, sum] { deep.runtime.submit(add(deep.value, sum)); }));
    runtime.wait();
    EXPECT_EQ(runtime.get(sum), 7);
  });
}

}  // namespace
}  // namespace orrery::testing
