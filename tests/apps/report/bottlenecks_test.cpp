// Programs with one planted cause each, run by the real engine in virtual time and judged from their traces.
// Each also runs as the verdict advises, and must then be faster.

#include <gmock/gmock.h>

#include "report/analyse/verdict.hpp"
#include "report/read/reader.hpp"
#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"

namespace orrery::report {
namespace {

using namespace orrery::testing;
using ::testing::Contains;
using ::testing::HasSubstr;

constexpr double rate = 1e9;
constexpr Codelet<InOut<Numbers>, double> work{
    .name = "work", .cpu = [](auto, double) {}, .flops = [](auto, double seconds) { return rate * seconds; }};

std::vector<Handle<Numbers>> blocks(Runtime& runtime, int count, int size = 1, int owner = 0) {
  std::vector<Handle<Numbers>> made;
  while (std::ssize(made) < count)
    runtime.submit(fill(made.emplace_back(runtime.create<Numbers>({size}, {.owner = owner})), 0));
  return made;
}

std::vector<Handle<Numbers>> blocks_on_each_rank(Runtime& runtime, int count) {
  std::vector<Handle<Numbers>> all;
  for (int owner = 0; owner < runtime.ranks(); ++owner)
    std::ranges::copy(blocks(runtime, count, 1, owner), std::back_inserter(all));
  return all;
}

struct Bottlenecks : ::testing::Test {
  using Program = std::function<void(Runtime&, const Timer&)>;
  struct Run {
    Verdict verdict;
    double length;
  };

  Run run(const Program& program) {
    for (SimulatedRank& one : ranks) one.settings.trace = folder.path() / "run.json";
    simulate(ranks, program);
    const Recording recording = read_recording(*ranks[0].settings.trace);
    const Analysis analysis = analyse(recording, choose_period(recording, {}));
    EXPECT_NEAR(analysis.use.total(), analysis.period.length(), 1e-6 * analysis.period.length());
    return {judge(recording, analysis), analysis.period.length()};
  }

  /// Runs the program, and again once `follow` has been called and `is_advised` is set.
  void expect(
      std::string_view cause, const std::string& advice, const Program& program,
      const std::function<void()>& follow = [] {}) {
    is_advised = false;
    const auto [verdict, length] = run(program);
    EXPECT_EQ(key_of(verdict.bottleneck), cause) << ::testing::PrintToString(verdict.evidence);
    EXPECT_THAT(verdict.advice, Contains(HasSubstr(advice)));
    is_advised = true;
    follow();
    EXPECT_LT(run(program).length, 0.85 * length);
  }

  void use_single_cores(int count) {
    ranks.assign(count, {.settings = {.cpus = 1}, .core_flops_per_second = rate});
  }

  void use_a_device(std::size_t memory) {
    ranks[0].settings = {.cpus = 1, .device_memory = memory};
    core::Hardware& device = ranks[0].devices.emplace_back().hardware;
    device.flops_per_second = rate;
    device.link_bytes_per_second = 2e9;
  }

  enum class Ending : std::uint8_t { wait, get, nothing };
  /// In each round, the tasks of rank 0 are three times as long as the others.
  Program uneven_rounds(Ending ending, int tasks_a_rank) {
    return [=, this](Runtime& runtime, const Timer&) {
      const auto data = blocks_on_each_rank(runtime, tasks_a_rank);
      const auto sum = runtime.create<Number>({}, {.owner = 0});
      const auto count = [](auto, auto all) { ++*all; };
      for (int round = 0; round < 8; ++round) {
        for (int at = 0; const auto& x : data) runtime.submit(work(x, at++ < tasks_a_rank ? 0.03 : 0.01));
        if (ending == Ending::wait) runtime.wait();
        if (ending == Ending::get) {
          for (const auto& x : data) runtime.submit(task("count", count, In{x}, Reduce<Number, Sum>{sum}));
          runtime.get(sum);
        }
        if (is_advised && round == 0) runtime.rebalance(data);
      }
    };
  }

  ScratchFolder folder;
  std::vector<SimulatedRank> ranks{{.settings = {.cpus = 4}, .core_flops_per_second = rate}};
  bool is_advised = false;
};

TEST_F(Bottlenecks, IndependentTasksHaveNone) {
  const auto program = [](Runtime& runtime, const Timer&) {
    for (const auto& block : blocks(runtime, 100)) runtime.submit(work(block, 0.01));
  };
  EXPECT_EQ(run(program).verdict.bottleneck, Bottleneck::none);
}

TEST_F(Bottlenecks, AChainHasItsCriticalPath) {
  expect("critical path", "Split or speed up 'work'", [&](Runtime& runtime, const Timer&) {
    const auto chains = blocks(runtime, is_advised ? 2 : 1);
    for (const auto& block : blocks(runtime, 50)) {
      for (const auto& chain : chains) runtime.submit(work(chain, is_advised ? 0.005 : 0.01));
      runtime.submit(work(block, 0.005));
    }
  });
}

TEST_F(Bottlenecks, AChainThroughTheRanksHasItsCriticalPath) {
  use_single_cores(4);
  expect("critical path", "Split or speed up 'work'", [&](Runtime& runtime, const Timer&) {
    const auto chains = blocks(runtime, is_advised ? 2 : 1);
    for (int step = 0; step < 40; ++step) {
      for (int next = step; const auto& chain : chains)
        runtime.submit(work(chain, is_advised ? 0.005 : 0.01), {.rank = next++ % 4});
    }
  });
}

TEST_F(Bottlenecks, UnevenRoundsHaveImbalanceHoweverTheyEnd) {
  for (const int count : {2, 5}) {
    use_single_cores(count);
    for (const Ending ending : {Ending::wait, Ending::get, Ending::nothing}) {
      SCOPED_TRACE(::testing::Message() << count << " ranks, ending " << static_cast<int>(ending));
      expect("load imbalance", "rebalance()", uneven_rounds(ending, 8));
      is_advised = false;
      EXPECT_EQ(run(uneven_rounds(ending, 1)).verdict.bottleneck, Bottleneck::imbalance);
    }
  }
}

TEST_F(Bottlenecks, RanksThatAreBusyInTurnHaveImbalance) {
  use_single_cores(3);
  expect("load imbalance", "any_rank", [&](Runtime& runtime, const Timer&) {
    const auto data = blocks_on_each_rank(runtime, 3);
    for (int round = 0; round < 9; ++round) {
      for (const auto& x : data)
        runtime.submit(work(x, x.owner() == round % 3 ? 0.03 : 0.005),
                       {.rank = is_advised ? any_rank : x.owner()});
      runtime.wait();
    }
  });
}

TEST_F(Bottlenecks, ARankThatTakesLongerForEqualWorkIsSlow) {
  use_single_cores(4);
  ranks[2].core_flops_per_second = rate / 3;
  expect("slow rank", "rebalance()", [&](Runtime& runtime, const Timer&) {
    const auto data = blocks_on_each_rank(runtime, 12);
    for (int round = 0; round < 8; ++round) {
      for (const auto& x : data) runtime.submit(work(x, 0.01));
      is_advised ? void(runtime.rebalance(data)) : runtime.wait();
    }
  });
}

TEST_F(Bottlenecks, LittleWorkOnLargeRemoteDataHasTheNetwork) {
  ranks.push_back(ranks[0]);
  expect("network", "Send less", [&](Runtime& runtime, const Timer&) {
    for (const int owner : {0, 1}) {
      for (const auto& block : blocks(runtime, 16, 1 << 20, owner))
        runtime.submit(work(block, 3e-4), {.rank = is_advised ? owner : 1 - owner});
    }
  });
}

TEST_F(Bottlenecks, DataThatGoesToAndFromADeviceHasCopies) {
  use_a_device(1 << 30);
  expect("device copies", "Keep data on the device", [&](Runtime& runtime, const Timer&) {
    const auto data = blocks(runtime, 4, 1 << 20);
    for (int pass = 0; pass < 8; ++pass) {
      for (const auto& block : data) runtime.submit(work(block, 2e-4), {.worker = is_advised ? 1 : pass % 2});
    }
  });
}

TEST_F(Bottlenecks, DataThatOverflowsADeviceHasEviction) {
  use_a_device(12 << 20);
  const auto program = [](Runtime& runtime, const Timer&) {
    const auto data = blocks(runtime, 12, 1 << 20);
    for (int pass = 0; pass < 4; ++pass) {
      for (const auto& block : data) runtime.submit(work(block, 3e-4), {.worker = 1});
      runtime.wait();
    }
  };
  expect("eviction", "ORRERY_DEVICE_MEMORY", program, [&] { ranks[0].settings.device_memory.reset(); });
}

/// Each submission takes that long.
void submit_paced(Runtime& runtime, const Timer& timer, int count, double submission, double task) {
  const auto data = blocks(runtime, 16);
  for (int i = 0; i < count; ++i) {
    timer.sleep(submission);
    runtime.submit(work(data[i % 16], task));
  }
}

TEST_F(Bottlenecks, AProgramThatWorksBetweenTasksHasSubmission) {
  expect("submission", "into tasks", [&](Runtime& runtime, const Timer& timer) {
    submit_paced(runtime, timer, 500, is_advised ? 0 : 0.01, is_advised ? 0.02 : 0.01);
  });
}

TEST_F(Bottlenecks, TasksShorterThanTheirSubmissionAreTooSmall) {
  expect("small tasks", "merge tasks", [&](Runtime& runtime, const Timer& timer) {
    submit_paced(runtime, timer, is_advised ? 50 : 500, 5e-7, is_advised ? 3e-6 : 3e-7);
  });
}

TEST_F(Bottlenecks, LongWorkOutsideTasksIsSetUp) {
  for (const int tasks_before : {0, 4}) {
    const auto program = [&](Runtime& runtime, const Timer& timer) {
      for (const auto& block : blocks(runtime, tasks_before)) runtime.submit(work(block, 0.001));
      if (!is_advised) {
        const auto span = runtime.span("reading the mesh");
        timer.sleep(0.4);
      }
      for (const auto& block : blocks(runtime, is_advised ? 80 : 40)) runtime.submit(work(block, 0.01));
    };
    expect("set-up", "turn it into tasks", program);
    is_advised = false;
    EXPECT_THAT(run(program).verdict.evidence, Contains(HasSubstr("'reading the mesh'")));
  }
}

TEST_F(Bottlenecks, PhasesWithDifferentCausesHaveNoSingleOne) {
  const auto program = [](Runtime& runtime, const Timer& timer) {
    timer.sleep(0.3);
    const auto chain = blocks(runtime, 1)[0];
    for (int step = 0; step < 40; ++step) runtime.submit(work(chain, 0.01));
    runtime.wait();
    submit_paced(runtime, timer, 40, 0.01, 0.01);
  };
  const Verdict verdict = run(program).verdict;
  EXPECT_EQ(key_of(verdict.bottleneck), "no single cause") << ::testing::PrintToString(verdict.evidence);
}

}  // namespace
}  // namespace orrery::report
