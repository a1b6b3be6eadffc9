#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

template <class Exception>
std::string error_on_all_ranks(Runtime& runtime) {
  std::string message = message_of<Exception>([&] { runtime.wait(); });
  EXPECT_THAT(runtime.all_gather(message), Each(message));
  return message;
}

TEST(ClusterFailure, AKernelThatThrowsOnOneRankGivesAllTheSameErrorAndTheRuntimeGoesOn) {
  for_each_seed(10, [](std::uint64_t seed) {
    run_world({.ranks = 4, .seed = seed}, [](Runtime& runtime) {
      const auto x = number(runtime, 1, {.owner = 2});
      const auto dependent = number(runtime, 1, {.owner = 0});
      const auto independent = number(runtime, 1, {.owner = 0});
      runtime.submit(explode(x));
      runtime.submit(add(x, dependent));
      runtime.submit(add(independent, independent));
      EXPECT_THAT(error_on_all_ranks<TaskError>(runtime),
                  AllOf(HasSubstr("'explode'"), HasSubstr("disagreement_test.cpp:"),
                        HasSubstr("on rank 2: no luck")));

      runtime.submit(set(x, 5));
      runtime.submit(add(x, independent));
      runtime.wait();
      EXPECT_EQ(runtime.get(independent), 7);
    });
  });
}

TEST(ClusterFailure, ATaskThatOnlyItsOwnRankCanRefuseBecomesAFailedTask) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    constexpr Codelet<InOut<Number>> gpu_only{.name = "gpu_only", .cuda = [](CudaContext&, auto) {}};
    runtime.submit(gpu_only(number(runtime, 1, {.owner = 1})));
    EXPECT_THAT(error_on_all_ranks<TaskError>(runtime), HasSubstr("has no kernel for any worker"));
  });
}

TEST(ClusterFailure, RanksThatDisagreeOnASizeAreTold) {
  for (const std::int64_t size : {10, 10000}) {
    run_world({.ranks = 2}, [&](Runtime& runtime) {
      const auto x = runtime.create<Numbers>({size + runtime.rank()}, {.owner = 0});
      runtime.submit(fill(x, 1));
      runtime.submit(total(x, runtime.create<Number>({}, {.owner = 1})));
      EXPECT_THAT(error_on_all_ranks<TaskError>(runtime),
                  HasSubstr(std::to_string(4 * size) + " bytes there"));
    });
  }
}

TEST(ClusterFailure, RanksThatSubmitDifferentTasksAreTold) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 0});
    if (runtime.rank() != 2) runtime.submit(add(x, x));
    EXPECT_THAT(error_on_all_ranks<UsageError>(runtime),
                HasSubstr("ranks 0 and 2 submitted different tasks"));
  });
}

TEST(ClusterFailure, ARankThatLeavesEarlyDoesNotHangTheOthers) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    if (runtime.rank() == 1) return;
    EXPECT_THAT(message_of<UsageError>([&] { runtime.wait(); }),
                HasSubstr("rank 1 is destroying its runtime"));
  });
}

TEST(ClusterFailure, TheFirstDifferentCallIsFoundAmongMany) {
  run_world({.ranks = 5}, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 0});
    for (int i = 0; i < 40'000; ++i)
      i == 30'000 && runtime.rank() == 3 ? runtime.discard(x) : runtime.drop_copies(x);
    EXPECT_THAT(error_on_all_ranks<UsageError>(runtime),
                AllOf(HasSubstr("as call 30002"), HasSubstr("rank 3 has 'discard'")));
  });
}

}  // namespace
}  // namespace orrery::testing
