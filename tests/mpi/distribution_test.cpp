#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Distribution, ATaskRunsWhereItsOutputLives) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto x = number(runtime, 2, {.owner = 0});
    const auto sum = number(runtime, 5, {.owner = 2});
    runtime.submit(add(x, sum));
    EXPECT_EQ(messages(runtime), 1U);
    EXPECT_THAT(runtime.all_gather(std::to_string(tasks_run(runtime))), ElementsAre("1", "0", "2"));
    EXPECT_EQ(runtime.get(sum), 7);
  });
}

TEST(Distribution, AVersionTravelsToARankOnce) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 0});
    const auto sum = number(runtime, 0, {.owner = 1});
    for (int i = 0; i < 5; ++i) runtime.submit(add(x, sum));
    EXPECT_EQ(messages(runtime), 1U);
    runtime.submit(add(x, sum));
    EXPECT_EQ(messages(runtime), 1U);

    runtime.submit(set(x, 10));
    runtime.submit(add(x, sum));
    EXPECT_EQ(messages(runtime), 2U);
    runtime.drop_copies(x);
    runtime.submit(add(x, sum));
    EXPECT_EQ(messages(runtime), 3U);
    EXPECT_EQ(runtime.get(sum), 26);
  });
}

TEST(Distribution, ATaskThatNamesItsRankSendsItsOutputHomeAndKeepsACopy) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>({}, {.owner = 0});
    runtime.submit(set(x, 4), {.rank = 1});
    EXPECT_EQ(runtime.get(x), 4);
    EXPECT_EQ(messages(runtime), 1U);
    EXPECT_EQ(tasks_run(runtime), runtime.rank() == 1 ? 1U : 0U);
  });
}

TEST(Distribution, AHandleMigratesWithItsContentsOrWithout) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto written = number(runtime, 3, {.owner = 0});
    const auto unwritten = runtime.create<Numbers>({5000}, {.owner = 1});
    runtime.migrate(written, 2);
    runtime.migrate(unwritten, 2);
    EXPECT_EQ(written.owner(), 2);
    EXPECT_EQ(written.is_here(), runtime.rank() == 2);
    runtime.submit(add(written, written));
    runtime.submit(fill(unwritten, 1));
    EXPECT_EQ(messages(runtime), 2U);
    EXPECT_THAT(runtime.all_gather(std::to_string(tasks_run(runtime))), ElementsAre("1", "0", "2"));
    EXPECT_EQ(runtime.get(written), 6);
  });
}

TEST(Distribution, ATaskThatWritesOnlyLocalDataRunsOnEveryRank) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const auto mine = number(runtime, runtime.rank());
    runtime.submit(add(number(runtime, 10, {.owner = 1}), mine));
    EXPECT_EQ(runtime.get(mine), 10 + runtime.rank());
  });
}

TEST(Distribution, ARankMaySkipWhatDoesNotConcernItInADeclaredScope) {
  run_world({.ranks = 3}, [](Runtime& runtime) {
    const Collection pair = runtime.new_collection();
    if (const auto scope = runtime.allow_skipping(); runtime.rank() != 2) {
      const auto sum = number(runtime, 1, {.owner = 1, .collection = pair, .index = 1});
      runtime.submit(add(number(runtime, 2, {.owner = 0, .collection = pair, .index = 0}), sum));
      if (sum.is_here()) {
        EXPECT_EQ(**runtime.read(sum), 3);
      }
    }
    EXPECT_EQ(messages(runtime), 1U);
  });
}

TEST(Distribution, DataThatIsReadyEarlyDoesNotAllArriveAtOnce) {
  run_world({.ranks = 2, .cpus = 1}, [](Runtime& runtime) {
    constexpr Codelet<In<Numbers>, Out<Number>> slow{.cpu = total.cpu, .flops = [](auto...) { return 1e12; }};
    std::vector<Handle<Numbers>> blocks;
    for (int i = 0; i < 24; ++i)
      runtime.submit(fill(blocks.emplace_back(runtime.create<Numbers>({1 << 18}, {.owner = 0})), 1));
    const auto sum = runtime.create<Number>({}, {.owner = 1});
    for (const auto& block : blocks) {
      runtime.submit(slow(block, sum));
      runtime.drop_copies(block);
    }
    EXPECT_EQ(runtime.get(sum), 1 << 18);
    if (runtime.rank() == 1) {
      EXPECT_LE(runtime.statistics().peak_host_bytes, 9U << 20);
    }
  });
}

TEST(Distribution, TheProgramMayTouchOnlyDataThatIsHereAndWriteOnlyTheSoleCopy) {
  run_world({.ranks = 2}, [](Runtime& runtime) {
    const auto x = number(runtime, 1, {.owner = 0});
    if (runtime.rank() == 1) {
      EXPECT_THAT(message_of<UsageError>([&] { runtime.read(x); }),
                  ::testing::ContainsRegex(
                      "made at .* is on rank 0; to read it at .*distribution_test.cpp:.* every rank must"));
    }
    runtime.fetch(x, 1);
    EXPECT_EQ(**runtime.read(x), 1);
    EXPECT_THROW(runtime.write(x), UsageError);
    runtime.drop_copies(x);
    if (runtime.rank() == 0) **runtime.write(x) = 8;
    EXPECT_EQ(runtime.get(x), 8);
  });
}

TEST(Distribution, CollectivesKeepTheOrderOfTheRanks) {
  for (const int ranks : {1, 2, 5, 8}) {
    run_world({.ranks = ranks}, [&](Runtime& runtime) {
      const auto texts = runtime.all_gather(std::string(runtime.rank(), 'x'));
      for (int rank = 0; rank < ranks; ++rank) EXPECT_EQ(texts.at(rank), std::string(rank, 'x'));
      std::array values{runtime.rank() + 1, 7};
      runtime.all_reduce(std::span{values}, [](int, int higher) { return higher; });
      EXPECT_THAT(values, ElementsAre(ranks, 7));
    });
  }
}

}  // namespace
}  // namespace orrery::testing
