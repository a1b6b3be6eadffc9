// Split data of which only some entries are discarded, never written or poisoned.

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Runs on one rank, and on three with the parts spread over them.
void on_a_whole_of_four(const std::function<void(Runtime&, const Handle<Numbers>&, Split halves)>& program) {
  for (const int ranks : {1, 3}) {
    SCOPED_TRACE(ranks);
    run_world({.ranks = ranks}, [&](Runtime& runtime) {
      program(runtime, runtime.create<Numbers>({4}, {.owner = 0, .host_home = true}),
              {.parts = 2, .owners = {1 % ranks, 2 % ranks}});
    });
  }
}

TEST(SplitFlaws, AReductionIntoTheWholeStartsAfreshWherePartsWereDiscarded) {
  on_a_whole_of_four([](Runtime& runtime, const auto& whole, const Split& halves) {
    runtime.submit(fill(whole, 100));
    runtime.discard(whole.split(halves)[1]);
    runtime.submit(add_one(whole));
    EXPECT_THAT(contents(runtime, whole), ElementsAre(101, 101, 1, 1));
    for (const auto& part : whole.split(halves)) runtime.discard(part);
    runtime.submit(add_one(whole));
    EXPECT_THAT(contents(runtime, whole), ElementsAre(1, 1, 1, 1));
  });
}

TEST(SplitFlaws, AReductionIntoPartsStartsAfreshIfTheWholeIsNewOrDiscarded) {
  on_a_whole_of_four([](Runtime& runtime, const auto& whole, Split halves) {
    halves.halo = 1;
    for (int round = 0; round < 2; ++round) {
      runtime.submit(add_one(whole.split(halves)[0]));
      runtime.wait();
      runtime.submit(add_one(whole));
      EXPECT_THAT(contents(runtime, whole), ElementsAre(2, 2, 1, 1));
      runtime.discard(whole);
    }
  });
}

TEST(SplitFlaws, ReadingADiscardedEntryFailsAndLosesNoOther) {
  on_a_whole_of_four([](Runtime& runtime, const auto& whole, const Split& halves) {
    runtime.submit(fill(whole, 7));
    runtime.discard(whole.split(halves)[0]);
    runtime.wait();
    runtime.submit(total(whole, runtime.create<Number>({}, {.owner = runtime.ranks() - 1})));
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }),
                ::testing::AllOf(HasSubstr("'total'"), HasSubstr("never written")));
    runtime.migrate(whole, runtime.ranks() - 1);
    runtime.submit(fill(whole.split(halves)[0], 1));
    EXPECT_THAT(contents(runtime, whole), ElementsAre(1, 1, 7, 7));
  });
}

TEST(SplitFlaws, OverwritingAFailedPartCuresAWholeThatItsPartsDoNotCover) {
  on_a_whole_of_four([](Runtime& runtime, const auto& whole, const Split& halves) {
    runtime.submit(fill(whole, 7));
    runtime.submit(task("fail", [](auto) { throw KernelError{"no luck", 1}; }, Out{whole.split(halves)[1]}));
    EXPECT_THROW(contents(runtime, whole), TaskError);
    EXPECT_THROW(runtime.wait(), TaskError);
    runtime.submit(fill(whole.split(halves)[1], 1));
    EXPECT_THAT(contents(runtime, whole), ElementsAre(7, 7, 1, 1));
  });
}

TEST(SplitFlaws, AnOwnersWriteAfterADiscardReachesLaterParts) {
  on_a_whole_of_four([](Runtime& runtime, const auto& whole, const Split& halves) {
    runtime.submit(add_one(whole));
    runtime.discard(whole);
    if (runtime.rank() == 0) std::ranges::fill(*runtime.overwrite(whole), 5);
    runtime.submit(add_one(whole.split(halves)[1]));
    EXPECT_THAT(contents(runtime, whole), ElementsAre(5, 5, 6, 6));
  });
}

}  // namespace
}  // namespace orrery::testing
