// Idle ranks that take tasks from busy ones, in virtual time.

#include <gmock/gmock.h>

#include <iostream>
#include <random>

#include "support/codelets.hpp"
#include "support/simulation.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

/// Nothing tells the models its time.
constexpr Codelet<InOut<Number>, int> unforeseen{.name = "unforeseen", .cpu = [](auto x, int milliseconds) {
                                                   if (milliseconds == 13) throw KernelError{"no luck", 13};
                                                   *x += milliseconds;
                                                 }};

/// The simulator must read the time from somewhere, and the models ignore priorities.
TaskOptions lasting(int milliseconds) { return {.priority = milliseconds, .rank = any_rank}; }

std::vector<SimulatedRank> single_cores(int count, Settings settings = {}) {
  settings.cpus = 1;
  settings.policy = "ws";  // It ignores priorities too.
  return std::vector(count, SimulatedRank{.settings = settings, .cpu_pace = [](const core::Node& task) {
                                            return 1e-6 + 1e-3 * task.priority;
                                          }});
}

std::vector<Handle<Number>> zeros_in_runs(Runtime& runtime, int count) {
  std::vector<Handle<Number>> made;
  made.reserve(count);
  for (int at = 0; at < count; ++at)
    made.push_back(number(runtime, 0, {.owner = at * runtime.ranks() / count}));
  return made;
}

std::uint64_t tasks_stolen(Runtime& runtime) {
  std::uint64_t count = runtime.statistics().tasks_stolen;
  runtime.all_reduce(std::span{&count, 1});
  return count;
}

void occupy_rank_0(Runtime& runtime, const Timer& time) {
  runtime.submit(task("long", [] {}), {.priority = 100, .rank = 0});
  time.sleep(1e-3);
}

struct Outcome {
  double over_a_queue = 0;
  double messages_a_rank = 0;
};

/// 16 tasks a rank, of which one in 8 is 30 times dearer.
Outcome run_unknown_costs(int ranks, std::uint64_t seed, const Settings& settings = {}) {
  Outcome outcome;
  simulate(single_cores(ranks, settings), [&](Runtime& runtime, const Timer& time) {
    const auto data = zeros_in_runs(runtime, 16 * ranks);
    std::mt19937_64 random{seed};
    std::vector<int> costs;
    std::vector<int> queue(ranks);
    const double seconds = time([&] {
      for (const auto& x : data) {
        *std::ranges::min_element(queue) += costs.emplace_back(random() % 8 == 0 ? 150 : 5);
        runtime.submit(unforeseen(x, costs.back()), lasting(costs.back()));
      }
    });
    for (std::size_t at = 0; at < data.size(); ++at) {
      if (data[at].owner() != runtime.rank()) continue;
      EXPECT_EQ(**runtime.read(data[at]), costs[at]);
    }
    outcome.over_a_queue = 1e3 * seconds / std::ranges::max(queue);
    outcome.messages_a_rank += static_cast<double>(time.stealing_messages()) / ranks;
  });
  return outcome;
}

TEST(Stealing, EndsUnknownCostsNearlyAsSoonAsAWorkQueue) {
  for (const std::uint64_t seed : {1, 2, 3, 4})
    EXPECT_LT(run_unknown_costs(8, seed).over_a_queue, 1.15) << seed;
  EXPECT_GT(run_unknown_costs(8, 1, {.stealing = 0}).over_a_queue, 1.15);
}

TEST(Stealing, TrafficGrowsNoFasterThanTheLogarithmOfTheRanks) {
  const Outcome few = run_unknown_costs(16, 1);
  const int ranks = std::getenv("TEST_FULL_SIZE") != nullptr ? 256 : 64;
  const Outcome many = run_unknown_costs(ranks, 1);
  std::cout << "simulated, 16 and " << ranks << " ranks: " << few.over_a_queue << " and " << many.over_a_queue
            << " of a work queue's time; " << few.messages_a_rank << " and " << many.messages_a_rank
            << " messages a rank\n";
  EXPECT_LT(many.over_a_queue, 1.25);
  EXPECT_LT(many.messages_a_rank, few.messages_a_rank * std::log2(ranks) / std::log2(16));
}

TEST(Stealing, ARankWithAllTheWorkFindsMoreThievesThanItsPartners) {
  constexpr int ranks = 16;
  simulate(single_cores(ranks), [](Runtime& runtime, const Timer& time) {
    const auto data = zeros_in_runs(runtime, 64 * ranks);
    const double seconds = time([&] {
      for (int at = 0; const auto& x : data) runtime.submit(unforeseen(x, 1), lasting(at++ < 64 ? 100 : 1));
    });
    EXPECT_LT(seconds, 64 * 0.1 / 8);
  });
}

TEST(Stealing, AnIdleJobSendsNothing) {
  simulate(single_cores(4), [](Runtime& runtime, const Timer& time) {
    for (int at = 0; const auto& x : zeros_in_runs(runtime, 32))
      runtime.submit(unforeseen(x, 1), lasting(at++ < 8 ? 50 : 1));
    runtime.wait();
    const std::uint64_t before = time.stealing_messages();
    time.sleep(1 + runtime.rank());
    runtime.wait();
    EXPECT_EQ(time.stealing_messages(), before);
    EXPECT_GT(tasks_stolen(runtime), 0);
  });
}

TEST(Stealing, LeavesATaskWhoseDataWouldTakeLongerThanItsWait) {
  simulate(single_cores(2), [](Runtime& runtime, const Timer&) {
    for (int count = 0; count < 4; ++count) {
      const auto x = runtime.create<Numbers>({4 << 20}, {.owner = 0});
      runtime.submit(fill(x, 0));
      runtime.submit(task("touch", [](auto) {}, InOut{x}), lasting(1));
    }
    runtime.wait();
    EXPECT_EQ(tasks_stolen(runtime), 0);
  });
}

TEST(Stealing, AStolenTasksFailureIsReportedOnceOnEveryRank) {
  for (const bool has_output : {true, false}) {
    simulate(single_cores(2), [&](Runtime& runtime, const Timer& time) {
      const auto data = zeros_in_runs(runtime, 4);
      runtime.wait();
      occupy_rank_0(runtime, time);
      const auto fail = [](auto) { throw KernelError{"no luck", 13}; };
      has_output ? runtime.submit(unforeseen(data[0], 13), lasting(1))
                 : runtime.submit(task("fail", fail, In{data[0]}), lasting(1));
      try {
        runtime.wait();
        ADD_FAILURE() << "nothing was thrown";
      } catch (const TaskError& error) {
        EXPECT_THAT(error.what(), HasSubstr("failed on rank 1: no luck"));
        EXPECT_EQ(error.failure().code, 13);
      }
      EXPECT_NO_THROW(runtime.wait());
      EXPECT_EQ(tasks_stolen(runtime), 1);
    });
  }
}

TEST(Stealing, TakesTasksThatReduceResizeOrRecurse) {
  using Growing = Variable<Numbers>;
  simulate(single_cores(2), [](Runtime& runtime, const Timer& time) {
    const auto sum = runtime.create<Numbers>({1}, {.owner = 0});
    const auto grown = runtime.create<Growing>({1}, {.owner = 0});
    const auto nested = number(runtime, 1, {.owner = 0});
    runtime.submit(task("start", [](auto x) { x[0] = 5; }, Out{grown}));
    const auto steal = [&](const std::function<void()>& submit) {
      runtime.wait();
      const std::uint64_t before = tasks_stolen(runtime);
      occupy_rank_0(runtime, time);
      submit();
      runtime.wait();
      return tasks_stolen(runtime) - before;
    };
    EXPECT_EQ(steal([&] {
                for (int count = 0; count < 8; ++count) runtime.submit(add_one(sum), lasting(1));
              }),
              4);
    EXPECT_EQ(steal([&] {
                runtime.submit(task("grow", [](auto x) { x.resize({3})[2] = 7; }, Resize{grown}), lasting(1));
              }),
              1);
    EXPECT_EQ(
        steal([&] {
          runtime.submit(
              task("overwrite", [](auto x) { std::iota(x.begin(), x.end(), 5); }, Out{grown}), lasting(1));
        }),
        1);
    const auto parent = [&runtime, nested](auto) { runtime.submit(unforeseen(nested, 2)); };
    EXPECT_EQ(steal([&] { runtime.submit(task("parent", parent, InOut{nested}), lasting(1)); }), 1);

    EXPECT_EQ(contents(runtime, sum)[0], 8);
    EXPECT_EQ(runtime.get(nested), 3);
    runtime.broadcast(grown);
    const auto held = runtime.read(grown);
    EXPECT_EQ(std::tuple((*held).size, (*held)[0], (*held)[2]), std::tuple(3, 5, 7));
  });
}

TEST(Stealing, KeepsNoHandleToBorrowedMemoryAlive) {
  simulate(single_cores(2), [](Runtime& runtime, const Timer&) {
    const auto result = number(runtime, 0, {.owner = 0});
    int memory = 0;
    {
      const auto borrowed = runtime.borrow(ScalarView<int>{&memory});
      runtime.submit(task("captures", [borrowed](auto) {}, InOut{result}), lasting(1));
      runtime.get(result);
      runtime.submit(set(borrowed, 9), {.priority = 50});
    }
    EXPECT_EQ(memory, 9);
  });
}

TEST(Stealing, AStolenTasksChildDoesNotWaitForTheTasksResult) {
  simulate(single_cores(2), [](Runtime& runtime, const Timer& time) {
    const auto result = number(runtime, 1, {.owner = 0});
    const auto own = number(runtime, 0);
    runtime.wait();
    occupy_rank_0(runtime, time);
    const auto parent = [&](auto) { runtime.submit(unforeseen(own, 10)); };
    runtime.submit(task("parent", parent, InOut{result}), lasting(1));
    runtime.submit(add(result, own), {.rank = 1});
    runtime.wait();
    EXPECT_EQ(runtime.get(own), runtime.rank() == 1 ? 11 : 0);
  });
}

TEST(Stealing, LeavesATaskOnRankLocalData) {
  simulate(single_cores(2), [](Runtime& runtime, const Timer& time) {
    const auto own = number(runtime, 0);
    runtime.wait();
    occupy_rank_0(runtime, time);
    runtime.submit(unforeseen(own, 1), lasting(1));
    runtime.wait();
    EXPECT_EQ(tasks_stolen(runtime), 0);
  });
}

}  // namespace
}  // namespace orrery::testing
