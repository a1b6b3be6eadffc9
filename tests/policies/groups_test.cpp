// Policies over changing sets of workers.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "support/codelets.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Words = Vector<std::uint64_t>;

constexpr std::uint64_t mixed(std::uint64_t own, std::uint64_t other) {
  return own * 6364136223846793005 + other + 1;
}

constexpr Codelet<In<Words>, InOut<Words>> mix{.name = "mix", .cpu = [](auto from, auto to) {
                                                 for (std::int64_t i = 0; i < to.size; ++i)
                                                   to[i] = mixed(to[i], from[i]);
                                               }};

/// Right only if each member runs once, and all at the same time.
constexpr Codelet<InOut<Words>> rotate{.name = "rotate", .spmd = [](Team& team, auto x) {
                                         const std::vector<std::uint64_t> seen{x.begin(), x.end()};
                                         team.barrier();
                                         for (std::int64_t i = team.member(); i < x.size; i += team.size())
                                           x[i] = seen[(i + 1) % x.size];
                                       }};

constexpr Codelet<Out<Number>> report_width{.name = "width",
                                            .fork_join = [](Team& team, auto x) { *x = team.size(); }};

std::vector<std::uint64_t> tasks_by_worker(Runtime& runtime) {
  runtime.wait();
  std::vector<std::uint64_t> counts;
  for (const WorkerStatistics& worker : runtime.statistics().workers) counts.push_back(worker.tasks);
  return counts;
}

/// Deals tasks to its workers in turn, so it works only if it is told who they are.
class Dealer final : public Policy {
 public:
  void set_workers(std::span<const int> workers) noexcept override {
    workers_ = {workers.begin(), workers.end()};
  }
  void push(ReadyTask task, std::optional<int> /*from*/) noexcept override { tasks_.push_back(task); }

  std::optional<ReadyTask> pop(int worker) noexcept override {
    if (tasks_.empty() || worker != workers_[dealt_ % workers_.size()]) return std::nullopt;
    ++dealt_;
    const ReadyTask task = tasks_.front();
    tasks_.pop_front();
    return task;
  }

 private:
  std::vector<int> workers_;
  std::deque<ReadyTask> tasks_;
  std::size_t dealt_ = 0;
};

const NamedPolicy dealer{"dealer", [](std::span<const Worker>) { return std::make_unique<Dealer>(); }};

/// Perhaps none, and perhaps with a team.
Members some_members(std::mt19937_64& random, int cpus, int workers) {
  Members members;
  for (int worker = 0; worker < workers; ++worker) {
    if (random() % 2 == 0) members.workers.push_back(worker);
  }
  std::ranges::shuffle(members.workers, random);
  std::vector<int> team;
  for (const int worker : members.workers) {
    if (worker < cpus && random() % 2 == 0) team.push_back(worker);
  }
  if (!team.empty()) members.teams.push_back(team);
  return members;
}

TEST(Groups, EqualASequentialRunWhileTheirMembersChange) {
  for_each_seed(48, [](std::uint64_t seed) {
    const World world{.cpus = 4,
                      .devices = static_cast<int>(seed % 3),
                      .threads = seed % 4 < 2,
                      .seed = seed,
                      .settings = {.policy = policy_for(seed)}};
    run_world(world, [&](Runtime& runtime) {
      std::mt19937_64 random{seed};
      const auto some = [&] { return some_members(random, world.cpus, world.cpus + world.devices); };
      const std::vector groups{runtime.add_group(some(), policy_for(seed + 1)),
                               runtime.add_group(some(), policy_for(seed + 2)),
                               runtime.add_group(some(), dealer)};

      std::vector values(6, std::vector<std::uint64_t>(9));
      for (auto& row : values) std::ranges::generate(row, std::ref(random));
      std::vector expected = values;
      std::vector<Handle<Words>> handles;
      for (auto& row : values) handles.push_back(runtime.borrow(std::span{row}));
      const auto signal = runtime.create<Number>();

      for (int step = 0; step < 150; ++step) {
        TaskOptions options{.priority = static_cast<int>(random() % 3)};
        if (random() % 4 != 0) options.group = groups[random() % groups.size()];
        const auto to = random() % values.size();
        if (random() % 3 == 0) {
          if (random() % 2 == 0) options.width = 1 + random() % 4;
          runtime.submit(rotate(handles[to]), options);
          std::ranges::rotate(expected[to], expected[to].begin() + 1);
        } else {
          const auto from = (to + 1 + random() % (values.size() - 1)) % values.size();
          runtime.submit(mix(handles[from], handles[to]), options);
          std::ranges::transform(expected[to], expected[from], expected[to].begin(), mixed);
        }
        if (random() % 5 == 0) runtime.change_group(groups[random() % groups.size()], some());
        if (random() % 5 != 0) continue;
        // In virtual time, workers run only while the program waits.
        runtime.submit(set(signal, step));
        EXPECT_EQ(runtime.get(signal), step);
      }
      for (const int group : groups)
        runtime.change_group(group, {.workers = {static_cast<int>(random() % 4)}});
      runtime.wait();
      EXPECT_EQ(values, expected);
    });
  });
}

TEST(Groups, KeepTasksOnTheirMembersUnderEveryPolicy) {
  for_each_seed(12, [](std::uint64_t seed) {
    run_world({.cpus = 3, .devices = 2, .threads = seed % 2 == 0, .seed = seed}, [&](Runtime& runtime) {
      const auto submit_to = [&](int group) {
        for (int i = 0; i < 20; ++i) runtime.submit(set(runtime.create<Number>(), i), {.group = group});
      };
      const int group = runtime.add_group({.workers = {1}}, policy_for(seed));
      submit_to(group);
      EXPECT_THAT(tasks_by_worker(runtime), ElementsAre(0, 20, 0, 0, 0));
      runtime.change_group(group, {});
      submit_to(group);
      runtime.change_group(group, {.workers = {4}});
      EXPECT_THAT(tasks_by_worker(runtime), ElementsAre(0, 20, 0, 0, 20));
    });
  });
}

TEST(Groups, TellAProgramsPolicyTheirWorkers) {
  run_world({.cpus = 4, .threads = true}, [](Runtime& runtime) {
    const int group = runtime.add_group({.workers = {3, 1}}, dealer);
    for (int i = 0; i < 10; ++i) runtime.submit(set(runtime.create<Number>(), i), {.group = group});
    EXPECT_THAT(tasks_by_worker(runtime), ElementsAre(0, 5, 0, 5));
  });
}

TEST(Groups, RunParallelTasksOnATeamUnderItsLeader) {
  run_world({.cpus = 4, .threads = true}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    const int group = runtime.add_group({.workers = {0, 1, 2}, .teams = {{2, 0, 1}}});
    runtime.submit(report_width(x), {.group = group});
    EXPECT_EQ(runtime.get(x), 3);
    runtime.submit(report_width(x), {.width = 2, .group = group});
    EXPECT_EQ(runtime.get(x), 2);
    EXPECT_THAT(tasks_by_worker(runtime), ElementsAre(0, 0, 2, 0));

    runtime.change_group(group, {.workers = {0, 3}});
    runtime.submit(report_width(x), {.width = 4, .group = group});
    EXPECT_EQ(runtime.get(x), 2);
  });
}

TEST(Groups, AreRefusedIfTheyMakeNoSense) {
  run_world({.devices = 1}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    const int group = runtime.add_group({.workers = {0}});
    const auto refusal = [&](const Members& members) {
      return message_of<UsageError>([&] { runtime.change_group(group, members); });
    };
    EXPECT_THAT(refusal({.workers = {3}}), HasSubstr("names worker 3, but this rank has 3"));
    EXPECT_THAT(refusal({.workers = {0}, .teams = {{1}}}), HasSubstr("a team names worker 1"));
    EXPECT_THAT(refusal({.workers = {0, 2}, .teams = {{0, 2}}}), HasSubstr("a team names worker 2"));
    EXPECT_THAT(refusal({.workers = {0, 1}, .teams = {{0, 1}, {1}}}), HasSubstr("a team names worker 1"));
    EXPECT_THROW(runtime.add_group({}, "nobody's"), SettingError);
    EXPECT_THROW(runtime.change_group(group + 1, {}), UsageError);
    EXPECT_THROW(runtime.submit(set(x, 1), {.group = group + 1}), UsageError);
    EXPECT_THROW(runtime.submit(set(x, 1), {.worker = 0, .group = group}), UsageError);

    runtime.submit(set(x, 1), {.group = group});
    EXPECT_THAT(tasks_by_worker(runtime), ElementsAre(1, 0, 0));
  });
}

}  // namespace
}  // namespace orrery::testing
