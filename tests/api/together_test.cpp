#include <gmock/gmock.h>

#include <numeric>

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
    EXPECT_THROW(runtime.together([&] {
      if (runtime.rank() == 1) throw 1;
    }),
                 Error);
  });
}

TEST(Together, AReadOfPoisonedDataThrowsTheTasksErrorEverywhere) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto x = runtime.create<Scalar<int>>({}, {.owner = 1});
    runtime.submit(task("fail", [](auto) { throw std::runtime_error{"on purpose"}; }, Out{x}));
    const auto read = [&] {
      if (x.is_here()) runtime.read_packed(x);
    };
    // The second time, no wait has the failure to report.
    for (int time = 0; time < 2; ++time)
      EXPECT_THAT(message_of<TaskError>([&] { runtime.together(read); }), ::testing::HasSubstr("on purpose"));
  });
}

TEST(PackedAccess, CopiesDataOfTheSameShapeAndRefusesAnother) {
  run_world({}, [](Runtime& runtime) {
    const auto from = runtime.create<Matrix<int>>({2, 3});
    runtime.submit(task("fill", [](auto a) { std::iota(a.data, a.data + 6, 0); }, Out{from}));
    const auto view = runtime.read_packed(from);
    std::vector<std::byte> room;
    const auto fill = [&](std::span<std::byte> bytes) {
      std::ranges::copy(view->bytes(room), bytes.begin());
    };
    const auto to = runtime.create<Matrix<int>>({2, 3});
    runtime.overwrite_packed(to, view->shape(), fill);
    EXPECT_EQ((*runtime.read(to))(1, 2), 5);
    EXPECT_THROW(runtime.overwrite_packed(runtime.create<Matrix<int>>({3, 2}), view->shape(), fill),
                 UsageError);
  });
}

}  // namespace
}  // namespace orrery::testing
