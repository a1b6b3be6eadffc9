#include <gmock/gmock.h>

#include "support/world.hpp"

namespace orrery::testing {
namespace {

TEST(Together, AllRanksThrowTheErrorOfTheEarliestTypeAndThenTheLowestRank) {
  run_world({.ranks = 4}, [](Runtime& runtime) {
    const auto step = [&](int first_other) {
      runtime.together<std::runtime_error, UsageError>([&] {
        const std::string rank = std::to_string(runtime.rank());
        if (runtime.rank() >= first_other) throw std::logic_error{rank};
        if (runtime.rank() >= 1) throw UsageError{rank};
      });
    };
    EXPECT_EQ(message_of<UsageError>([&] { step(4); }), "1");
    EXPECT_EQ(message_of<std::runtime_error>([&] { step(2); }), "2");
    EXPECT_NO_THROW(runtime.together([] {}));
  });
}

TEST(Together, AReadOfPoisonedDataThrowsTheTasksErrorEverywhere) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto x = runtime.create<Scalar<int>>({}, {.owner = 1});
    runtime.submit(task("fail", [](auto) { throw std::runtime_error{"on purpose"}; }, Out{x}));
    const auto read = [&] {
      if (x.is_here()) runtime.read_packed(x);
    };
    EXPECT_THAT(message_of<TaskError>([&] { runtime.together(read); }), ::testing::HasSubstr("on purpose"));
  });
}

}  // namespace
}  // namespace orrery::testing
