// What becomes of splits and reductions when their handles are dropped, and at a wait.

#include <gmock/gmock.h>

#include <numeric>

#include "session.hpp"
#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

/// A vector whose shapes count themselves, and so count the data that the runtime has.
struct Counted : Numbers {
  static inline std::atomic<int> alive{0};
  struct Shape : Numbers::Shape {
    Shape(std::int64_t entries = 0) : Numbers::Shape{entries} { ++alive; }
    Shape(const Shape& other) : Shape{other.size} {}
    Shape& operator=(const Shape&) = default;
    ~Shape() { --alive; }  // NOLINT(bugprone-derived-method-shadowing-base-method)
  };
  static Shape with_extents(const Shape& /*shape*/, Index sizes) { return {sizes[0]}; }
};

constexpr Codelet<Out<Counted>> fill_counted{.cpu = [](auto x) { std::ranges::fill(x, 1); }};

TEST(SplitLifetime, ABoundaryThatMovesLeavesNoPartsBehind) {
  for (const int ranks : {1, 2}) {
    run_world({.ranks = ranks, .settings = {.window = 16}}, [&](Runtime& runtime) {
      constexpr std::int64_t size = 5000;
      const auto whole = runtime.create<Counted>({size}, {.owner = 0});
      for (std::int64_t cut = 1; cut < 300; ++cut) {
        // Each split is left with the only copy of one entry.
        const auto parts = whole.split({.sizes = {cut, size - cut}, .owners = {0, ranks - 1}});
        runtime.submit(fill_counted(parts[1]));
        ASSERT_LT(Counted::alive, 80 * ranks);
      }
      runtime.wait();
      EXPECT_LT(runtime.statistics().peak_host_bytes, 12 * size * sizeof(int));
    });
  }
}

TEST(SplitLifetime, PartsThatWereOnlyReadGoBeforeThoseOfTheNextSplitCome) {
  run_world({}, [](Runtime& runtime) {
    constexpr std::int64_t size = 1 << 16;
    const auto whole = runtime.create<Numbers>({size});
    runtime.submit(fill(whole, 1));
    for (std::int64_t cut = 1; cut < 10; ++cut)
      EXPECT_EQ((*runtime.read(whole.split({.sizes = {cut, size - cut}})[1]))[0], 1);
    EXPECT_LT(runtime.statistics().peak_host_bytes, 3 * size * sizeof(int));
  });
}

TEST(SplitLifetime, ValuesOutliveTheSplitThatWroteThem) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto whole = runtime.create<Numbers>({20}, {.owner = 0});
    const auto early = whole.split({.parts = 2, .owners = {1}});
    for (int entry = 0; entry < 20; ++entry)
      runtime.submit(fill(whole.split({.sizes = {entry, 1, 19 - entry}, .owners = {1}})[1], entry));
    EXPECT_THAT(contents(runtime, early[0]), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    runtime.submit(fill(early[0], 0));
    std::vector<int> expected(20);
    std::iota(expected.begin() + 10, expected.end(), 10);
    EXPECT_EQ(contents(runtime, whole), expected);
  });
}

TEST(SplitLifetime, ALoopThatAsksForTheSameSplitsAgainSendsNothingAgain) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto whole = runtime.create<Numbers>({12}, {.owner = 0});
    runtime.submit(fill(whole, 1));
    for (int round = 0; round < 3; ++round) {
      for (int parts = 1; parts <= 4; ++parts) runtime.scatter(whole, {.parts = parts, .owners = {1}});
      EXPECT_EQ(messages(runtime), 1U + 2 + 3 + 4);
    }
  });
}

TEST(SplitLifetime, MemoryThatOnlyItsOwnerLendsGetsItsPartsAndReductionsBack) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    std::vector<int> values(runtime.rank() == 1 ? 6 : 0, 1);
    {
      const auto whole =
          runtime.borrow(VectorView<int>{values.data(), 6}, {.owner = 1, .only_owner_lends = true});
      for (const auto& part : runtime.scatter(whole, {.parts = 3})) runtime.submit(fill(part, 2));
      runtime.wait();
      EXPECT_THAT(values, Each(2));
      for (int rank = 0; rank < 3; ++rank) runtime.submit(add_one(whole), {.rank = rank});
    }
    EXPECT_THAT(values, Each(5));
    runtime.wait();
  });
}

TEST(SplitLifetime, AReductionEndsOnARankThatAloneKeepsItsHandle) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    auto sum = runtime.create<Numbers>({1}, {.owner = 0});
    for (int rank = 0; rank < 3; ++rank) runtime.submit(add_one(sum), {.rank = rank});
    if (runtime.rank() != 0) sum = {};
    runtime.wait();
    if (sum) {
      EXPECT_EQ((*runtime.read(sum))[0], 3);
    }
  });
}

TEST(SplitLifetime, ReductionsThatAreDroppedUnreadDoNotPileUp) {
  run_world({.ranks = 2, .settings = {.window = 16}}, [](Runtime& runtime) {
    constexpr std::int64_t size = 1 << 18;
    for (int round = 0; round < 80; ++round)
      runtime.submit(add_one(runtime.create<Numbers>({size}, {.owner = 0})), {.rank = 1});
    runtime.wait();
    EXPECT_LT(runtime.statistics().peak_host_bytes, 32 * size * sizeof(int));
  });
}

TEST(SplitLifetime, AWaitRejoinsWhatTasksHaveSubmitted) {
  run_world({}, [](Runtime& runtime) {
    std::vector<int> values(2);
    const auto whole = runtime.borrow(std::span{values});
    runtime.submit(task("submit", [&] {
      runtime.submit(fill(whole.split(2)[1], 5));
      runtime.submit(add_one(whole));
    }));
    runtime.wait();
    EXPECT_THAT(values, ElementsAre(1, 6));
  });
}

TEST(SplitLifetime, AWaitVisitsOnlyDataThatIsUnsettled) {
  auto owned = std::make_unique<api::Session>(api::Platform{}, Settings{.cpus = 1, .cuda = 0, .opencl = 0});
  api::TaskFlow& flow = *owned->flow();
  Runtime runtime{std::move(owned)};
  const auto sum = runtime.create<Numbers>({2}, {.host_home = true});
  runtime.submit(add_one(sum));
  EXPECT_TRUE(flow.has_unsettled());
  runtime.wait();
  EXPECT_FALSE(flow.has_unsettled());
  runtime.submit(fill(sum.split(2)[0], 3));
  EXPECT_TRUE(flow.has_unsettled());
  EXPECT_THAT(contents(runtime, sum), ElementsAre(3, 1));
  EXPECT_FALSE(flow.has_unsettled());
}

}  // namespace
}  // namespace orrery::testing
