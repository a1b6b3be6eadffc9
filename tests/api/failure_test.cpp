#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

TEST(Failure, TheErrorNamesTheCodeletTheLineAndTheCause) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    const int line = __LINE__ + 1;
    runtime.submit(explode(x));
    try {
      runtime.wait();
      ADD_FAILURE() << "nothing was thrown";
    } catch (const TaskError& error) {
      EXPECT_EQ(error.failure().codelet, "explode");
      EXPECT_THAT(error.failure().file, EndsWith("failure_test.cpp"));
      EXPECT_EQ(error.failure().line, line);
      EXPECT_EQ(error.failure().cause, "no luck");
      EXPECT_EQ(error.failure().code, 13);
    }
  });
}

TEST(Failure, PoisonSkipsDependentsUntilItIsOverwritten) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    const auto y = number(runtime, 1);
    runtime.submit(explode(x));
    runtime.submit(add(x, y));
    EXPECT_THROW(runtime.wait(), TaskError);
    EXPECT_EQ(tasks_run(runtime), 3U);
    runtime.wait();

    runtime.submit(add(y, y));
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("'explode'"));
    runtime.submit(set(y, 4));
    runtime.wait();
    EXPECT_EQ(runtime.get(y), 4);
  });
}

TEST(Failure, ReadingDataThatWasNeverWrittenFails) {
  run_world({}, [](Runtime& runtime) {
    runtime.submit(add(runtime.create<Number>(), number(runtime, 0)));
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("never written"));
  });
}

TEST(Failure, MisuseIsRefusedAtTheCallAndChangesNothing) {
  run_world({.threads = true}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    Runtime other{{.cpus = 1, .cuda = 0, .opencl = 0}};
    constexpr Codelet<InOut<Number>> gpu_only{.cuda = [](CudaContext&, auto) {}};
    std::array<int, 4> values{};
    EXPECT_THROW(runtime.submit(gpu_only(x)), UsageError);
    EXPECT_THROW(runtime.submit(add({}, x)), UsageError);
    EXPECT_THROW(runtime.submit(add(number(other, 1), x)), UsageError);
    EXPECT_THROW(runtime.submit(add(x, x), {.rank = 1}), UsageError);
    EXPECT_THROW(runtime.submit(add(x, x), {.worker = 2}), UsageError);
    EXPECT_THROW(runtime.create<Number>({}, {.owner = -1}), UsageError);
    EXPECT_THROW(runtime.create<Numbers>({-1}), UsageError);
    EXPECT_THROW(runtime.create<Matrix<int>>({1LL << 40, 1LL << 40}), UsageError);
    EXPECT_THROW(runtime.borrow(MatrixView<int>{values.data(), 2, 2, 1}), UsageError);
    runtime.wait();
    EXPECT_EQ(runtime.get(x), 1);
  });
}

TEST(Failure, AWaitThatCouldNeverEndIsRefused) {
  for (const bool threads : {false, true}) {
    run_world({.threads = threads}, [](Runtime& runtime) {
      runtime.submit(task("waits", [&] { runtime.wait(); }));
      EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("not allowed inside a task"));
      const auto held = runtime.read(number(runtime, 1));
      EXPECT_THAT(message_of<UsageError>([&] { runtime.wait(); }), HasSubstr("this thread holds it"));
    });
  }
}

TEST(Failure, ATaskTooLargeForTheDeviceRunsOnACoreOrIsRefusedWithTheSizes) {
  constexpr Codelet<Out<Numbers>> heavy{.cpu = [](auto) {}, .flops = [](auto) { return 1e12; }};
  run_world({.cpus = 1, .devices = 1, .device_memory = 100}, [&](Runtime& runtime) {
    runtime.submit(heavy(runtime.create<Numbers>({26})));
    runtime.wait();
    EXPECT_EQ(runtime.statistics().workers[0].tasks, 1U);
  });
  run_world({.cpus = 0, .devices = 1, .device_memory = 100}, [&](Runtime& runtime) {
    EXPECT_THAT(message_of<UsageError>([&] { runtime.submit(heavy(runtime.create<Numbers>({26}))); }),
                HasSubstr("needs 104 bytes on a device that has 100"));
  });
}

TEST(Failure, OneThatNoWaitReportsIsPrintedAtTheEnd) {
  ::testing::internal::CaptureStderr();
  run_world({}, [](Runtime& runtime) { runtime.submit(explode(number(runtime, 1))); });
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr("orrery: never reported by a wait: task 'explode'"));
}

}  // namespace
}  // namespace orrery::testing
