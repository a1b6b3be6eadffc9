// Tasks that submit tasks.

#include <gmock/gmock.h>

#include <atomic>

#include "support/codelets.hpp"
#include "support/messages_of.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void count_leaves(Runtime& runtime, const Handle<Number>& out, int depth) {
  const auto node = [&runtime, out, depth](auto own) {
    *own = 1;
    if (depth == 0) return;
    const auto left = runtime.create<Number>();
    const auto right = runtime.create<Number>();
    count_leaves(runtime, left, depth - 1);
    count_leaves(runtime, right, depth - 1);
    runtime.submit(
        task("sum", [](auto a, auto b, auto sum) { *sum = *a + *b; }, In{left}, In{right}, Out{out}));
  };
  runtime.submit(task("node", node, Out{out}));
}

TEST(Recursion, ChildrenComeBeforeLaterTasksOnTheirParentsOperands) {
  for (const World& world : {World{}, World{.threads = true}, World{.devices = 2}, World{.ranks = 3}}) {
    run_world(world, [](Runtime& runtime) {
      const auto leaves = runtime.create<Number>({}, {.owner = runtime.ranks() - 1});
      const auto sum = number(runtime, 100, {.owner = 0});
      count_leaves(runtime, leaves, 5);
      runtime.submit(add(leaves, sum));
      EXPECT_EQ(runtime.get(sum), 132);
    });
  }
}

TEST(Recursion, LaterTasksAlsoWaitForChildrenWithNoOperand) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    int ended = 0;
    const auto parent = [&](auto) {
      for (int child = 0; child < 20; ++child) runtime.submit(task("child", [&] { ++ended; }));
    };
    runtime.submit(task("parent", parent, Out{x}));
    runtime.submit(task("later", [&](auto own) { *own = ended; }, Out{x}));
    EXPECT_EQ(runtime.get(x), 20);
  });
}

TEST(Recursion, ATreeIsWalkedDepthFirstUnderEveryPolicy) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    run_world({.cpus = 3, .settings = {.policy = policy_for(seed)}}, [](Runtime& runtime) {
      const auto leaves = runtime.create<Number>();
      count_leaves(runtime, leaves, 11);
      EXPECT_EQ(runtime.get(leaves), 2048);
      EXPECT_LT(runtime.statistics().peak_host_bytes, 200 * sizeof(int)) << runtime.machine().policy;
    });
  }
}

void count_by_reduction(Runtime& runtime, const Handle<Number>& leaves, int depth) {
  const auto node = [&runtime, leaves, depth](auto own) {
    *own += depth == 0 ? 1 : 0;
    for (int child = 0; depth != 0 && child < 2; ++child) count_by_reduction(runtime, leaves, depth - 1);
  };
  runtime.submit(task("node", node, Reduce<Number, Sum>{leaves}));
}

TEST(Recursion, ATreeThatReducesKeepsFewAccumulators) {
  run_world({.cpus = 4}, [](Runtime& runtime) {
    const auto leaves = runtime.create<Number>();
    count_by_reduction(runtime, leaves, 13);
    EXPECT_EQ(runtime.get(leaves), 1 << 13);
    EXPECT_LT(runtime.statistics().peak_host_bytes, 100 * sizeof(int));
  });
}

/// Each link makes the next one's operand.
void pass_on(Runtime& runtime, const Handle<Number>& count, const Handle<Number>& result, int links) {
  const auto link = [&runtime, count, result, links](auto so_far, auto own) {
    *own = *so_far;
    if (links == 0) return;
    const auto next = number(runtime, 1);
    runtime.submit(add(count, next));
    pass_on(runtime, next, result, links - 1);
  };
  runtime.submit(task("link", link, In{count}, Out{result}));
}

TEST(Recursion, AChainOfTailCallsTakesNoMemory) {
  for (const bool threads : {false, true}) {
    run_world({.threads = threads}, [](Runtime& runtime) {
      const auto result = runtime.create<Number>();
      pass_on(runtime, number(runtime, 0), result, 5000);
      EXPECT_EQ(runtime.get(result), 5000);
      EXPECT_LT(runtime.statistics().peak_host_bytes, 300 * sizeof(int));
    });
  }
}

void iterate(Runtime& runtime, const Handle<Numbers>& x, const Handle<Numbers>& count, int steps) {
  const auto step = [&runtime, x, count, steps](auto, auto counted) {
    if (steps == 0) return;
    ++counted[0];
    for (const auto& part : x.split(2))
      runtime.submit(task("sweep", [](auto own) { ++own[0]; }, InOut{part}));
    iterate(runtime, x, count, steps - 1);
  };
  runtime.submit(task("step", step, InOut{x}, Reduce<Numbers, Sum>{count}));
}

TEST(Recursion, ASolverThatSplitsAndReducesInEachStepTakesNoMemory) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({2});
    const auto count = runtime.create<Numbers>({1});
    runtime.submit(fill(x, 0));
    iterate(runtime, x, count, 2000);
    EXPECT_THAT(contents(runtime, x), ElementsAre(2000, 2000));
    EXPECT_THAT(contents(runtime, count), ElementsAre(2000));
    EXPECT_LT(runtime.statistics().peak_host_bytes, 300 * sizeof(int));
  });
}

TEST(Recursion, ATaskThatSubmitsItselfLetsOthersRun) {
  run_world({.cpus = 1}, [](Runtime& runtime) {
    bool is_told = false;
    int polls = 0;
    const std::function<void()> poll = [&] {
      if (!is_told && ++polls < 10'000) runtime.submit(task("poll", poll));
    };
    poll();
    runtime.submit(task("tell", [&] { is_told = true; }));
    runtime.wait();
    EXPECT_LT(polls, 1000);
  });
}

void sort(Runtime& runtime, const Handle<Numbers>& values) {
  const auto kernel = [&runtime, values](auto own) {
    if (own.size <= 4) return std::sort(own.begin(), own.end());
    const auto halves = values.split(2);
    for (const auto& half : halves) sort(runtime, half);
    const auto merge = [](auto all, std::int64_t middle) {
      std::inplace_merge(all.begin(), all.begin() + middle, all.end());
    };
    runtime.submit(task("merge", merge, InOut{values}, halves[0].cut.size));
  };
  runtime.submit(task("sort", kernel, InOut{values}));
}

TEST(Recursion, ATaskSplitsItsOperandWhereverThatLives) {
  run_world({.ranks = 2, .devices = 1}, [](Runtime& runtime) {
    std::vector<int> values(100);
    for (int at = 0; int& value : values) value = 37 * at++ % 100;
    const auto x = runtime.borrow(std::span{values}, {.owner = 1});
    sort(runtime, x);
    std::vector<int> sorted(100);
    std::iota(sorted.begin(), sorted.end(), 0);
    EXPECT_EQ(contents(runtime, x), sorted);
  });
}

TEST(Recursion, PartsThatATaskHasMadeOfItsOperandEndWithIt) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({4});
    std::vector<Part<Numbers>> parts;
    runtime.submit(task("split", [&](auto) { parts = x.split(2); }, Out{x}));
    runtime.wait();
    EXPECT_THAT(message_of<UsageError>([&] { runtime.submit(fill(parts[0], 1)); }),
                HasSubstr("only that task's children"));
  });
}

TEST(Recursion, AFailedChildPoisonsItsParentsResult) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    const auto sum = number(runtime, 0);
    runtime.submit(task("parent", [&](auto) { runtime.submit(explode(x)); }, InOut{x}));
    runtime.submit(add(x, sum));
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("'explode'"));
    EXPECT_THROW(runtime.get(sum), TaskError);
  });
}

TEST(Recursion, AChildMayUseOtherDataThatNoLaterTaskWaitsOn) {
  for_each_seed(10, [](std::uint64_t seed) {
    run_world({.cpus = 3, .seed = seed}, [](Runtime& runtime) {
      const auto counter = number(runtime, 0);
      std::vector<Handle<Number>> results;
      const auto count = [](auto own, auto shared) { *own = 1, ++*shared; };
      for (int root = 0; root < 8; ++root) {
        const auto x = results.emplace_back(number(runtime, 0));
        runtime.submit(task(
            "parent", [&, x](auto) { runtime.submit(task("child", count, Out{x}, Commute{counter})); },
            InOut{x}));
      }
      for (const auto& x : results) EXPECT_EQ(runtime.get(x), 1);
      EXPECT_EQ(runtime.get(counter), 8);
    });
  });
}

TEST(Recursion, AChildKeepsThePlaceWhileTheProgramHoldsDataThatNothingAwaits) {
  run_world({}, [](Runtime& runtime) {
    const auto unrelated = number(runtime, 0);
    const auto held = runtime.read(unrelated);
    const auto x = number(runtime, 0);
    const auto other = number(runtime, 0);
    // Enough to be unfinished when the child is submitted.
    for (int step = 0; step < 100; ++step) runtime.submit(task("step", [](auto n) { ++*n; }, InOut{other}));
    runtime.submit(task("parent", [&](auto) { runtime.submit(add(other, x)); }, InOut{x}));
    EXPECT_EQ(runtime.get(x), 100);
  });
}

TEST(Recursion, AChildDoesNotHoldItsParentBehindDataThatTheProgramHolds) {
  run_world({}, [](Runtime& runtime) {
    const auto x = number(runtime, 0);
    const auto other = number(runtime, 0);
    {
      const auto held = runtime.read(other);
      runtime.submit(set(other, 1));
      const auto parent = [&](auto own) {
        *own = 5;
        runtime.submit(task("child", [](auto value) { *value *= 10; }, InOut{other}));
      };
      runtime.submit(task("parent", parent, Out{x}));
      EXPECT_EQ(runtime.get(x), 5);
    }
    EXPECT_EQ(runtime.get(other), 10);
  });
}

TEST(Recursion, AChildThatWouldWaitForItsParentRunsLaterAndSaysSo) {
  for (const bool is_split : {false, true}) {
    const auto messages = messages_of([&] {
      run_world({}, [&](Runtime& runtime) {
        const auto x = runtime.create<Numbers>({2});
        if (is_split) std::ignore = x.split(2);
        const auto sum = number(runtime, 0);
        const auto parent = [&](auto own) {
          std::ranges::fill(own, 1);
          runtime.submit(task("child", [](auto in, auto out) { out[0] = 10 * *in; }, In{sum}, InOut{x}));
          runtime.submit(task("sibling", [](auto out) { ++out[0]; }, InOut{x}));
        };
        runtime.submit(task("parent", parent, Out{x}));
        runtime.submit(total(x, sum));
        runtime.wait();
        EXPECT_THAT(contents(runtime, x), ElementsAre(21, 1));
      });
    });
    EXPECT_THAT(messages, ElementsAre(HasSubstr("cannot take the place of 'parent'")));
  }
}

TEST(Recursion, AChildDoesNotHoldItsParentBehindTheProgram) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    const auto other = number(runtime, 0);
    const Event told = runtime.event();
    runtime.submit_with({.after = {told}}, set(other, 1));
    const auto parent = [&](auto own) {
      *own = 5;
      runtime.submit(task("child", [](auto value) { *value *= 10; }, InOut{other}));
    };
    runtime.submit(task("parent", parent, Out{x}));
    EXPECT_EQ(runtime.get(x), 5);
    runtime.notify(told);
    EXPECT_EQ(runtime.get(other), 10);
  });
}

TEST(Recursion, AChildOnAPartMayUsePartsAndReductionsThatLaterTasksUse) {
  messages_of([] {
    run_world({}, [](Runtime& runtime) {
      const auto make = [&] {
        auto made = runtime.create<Numbers>({2});
        runtime.submit(fill(made, 1));
        return made;
      };
      const auto own = make().split(2)[0];
      const auto other = make();
      const auto other_part = other.split(2)[0];
      const auto sum = make();
      const auto add_first = [](auto from, auto into) { into[0] += from[0]; };
      const auto parent = [&](auto) {
        runtime.submit(task("reduce", add_first, In{own}, Reduce<Numbers, Sum>{sum}));
        runtime.submit(task("child", add_first, In{other_part}, InOut{own}));
      };
      runtime.submit(task("parent", parent, InOut{own}));
      for (int later = 0; later < 4; ++later)
        runtime.submit(task("reduce", add_first, In{own}, Reduce<Numbers, Sum>{sum}));
      runtime.submit(task("later", add_first, In{own}, InOut{other}));
      runtime.wait();
      EXPECT_THAT(contents(runtime, sum), ElementsAre(6, 1));
      EXPECT_THAT(contents(runtime, own), ElementsAre(3));
    });
  });
}

TEST(Recursion, AChildOnItsParentsOwnPartsMayNotWaitForAnEvent) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({2});
    const Event never = runtime.event();
    runtime.submit(task(
        "parent", [&](auto) { runtime.submit_with({.after = {never}}, fill(x.split(2)[0], 1)); }, Out{x}));
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("cannot wait for an event"));
  });
}

TEST(Recursion, AChildMayWaitForItsParentsEvent) {
  run_world({}, [](Runtime& runtime) {
    const Event ended = runtime.event();
    const auto x = runtime.create<Number>();
    runtime.submit_with({.signals = {ended}},
                        task("parent", [&] { runtime.submit_with({.after = {ended}}, set(x, 7)); }));
    runtime.wait();
    EXPECT_EQ(runtime.get(x), 7);
  });
}

TEST(Recursion, EveryMemberOfATeamSubmitsChildren) {
  run_world({.cpus = 3, .threads = true}, [](Runtime& runtime) {
    struct Context {
      Runtime* runtime;
      Handle<Numbers> x;
    };
    constexpr Codelet<const Context*, InOut<Numbers>> team{
        .name = "team",
        .spmd = [](Team&, const Context* context, auto) { context->runtime->submit(add_one(context->x)); }};
    const Context context{&runtime, runtime.create<Numbers>({1})};
    runtime.submit(fill(context.x, 0));
    runtime.submit(team(&context, context.x), {.width = 3});
    EXPECT_THAT(contents(runtime, context.x), ElementsAre(3));
  });
}

TEST(Recursion, ACallbackOnAnOperandSeesItInTheParentsPlace) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    int seen = 0;
    const auto parent = [&](auto own) {
      *own = 1;
      runtime.read(x, [&](const auto& held) { seen = **held; });
    };
    runtime.submit(task("parent", parent, Out{x}));
    runtime.submit(set(x, 2));
    runtime.wait();
    EXPECT_EQ(seen, 1);
  });
}

}  // namespace
}  // namespace orrery::testing
