// Tasks that span several cores.

#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "catalogue.hpp"
#include "support/codelets.hpp"
#include "support/simulation.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

/// Every member needs what another has written, so the result is right only if they run together.
void rotate_row(Team& team, Numbers::View x) {
  std::vector<int> seen;
  for (std::int64_t i = team.member(); i < x.size; i += team.size()) seen.push_back(x[(i + 1) % x.size]);
  team.barrier();
  for (std::int64_t i = team.member(); i < x.size; i += team.size()) x[i] = seen[i / team.size()];
}

constexpr Codelet<InOut<Numbers>> rotate_spmd{.name = "rotate", .spmd = rotate_row};
constexpr Codelet<InOut<Numbers>> rotate_forking{.name = "rotate", .fork_join = [](Team& team, auto x) {
                                                   team.run([&](Team& member) { rotate_row(member, x); });
                                                 }};
constexpr Codelet<Out<Number>> tell_width{.name = "width",
                                          .fork_join = [](Team& team, auto x) { *x = team.size(); },
                                          .flops = [](auto) { return 1e9; }};

TEST(ParallelTasks, EqualASequentialRunUnderEveryPolicy) {
  const auto names = policies::policy_names();
  for_each_seed(48, [&](std::uint64_t seed) {
    const World world{.cpus = 4,
                      .devices = seed % 5 == 0 ? 1 : 0,
                      .threads = seed / names.size() % 2 == 0,
                      .seed = seed,
                      .settings = {.policy = std::string{names[seed % names.size()]}}};
    run_world(world, [&](Runtime& runtime) {
      std::mt19937_64 random{seed};
      std::vector<int> start(11);
      std::iota(start.begin(), start.end(), 0);
      std::vector values(3, start);
      std::vector expected = values;
      std::vector<Handle<Numbers>> handles;
      for (auto& row : values) handles.push_back(runtime.borrow(std::span{row}));
      for (int step = 0; step < 40; ++step) {
        const auto row = random() % values.size();
        TaskOptions options;
        if (random() % 2 == 0) options.width = 1 + random() % 5;
        runtime.submit((random() % 2 == 0 ? rotate_spmd : rotate_forking)(handles[row]), options);
        std::ranges::rotate(expected[row], expected[row].begin() + 1);
      }
      runtime.wait();
      EXPECT_EQ(values, expected);
    });
  });
}

TEST(ParallelTasks, HaveTheWidthThatTheyNameAsFarAsThereAreCores) {
  run_world({.cpus = 4, .threads = true}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    for (const int width : {1, 3, 4, 100}) {
      runtime.submit(tell_width(x), {.width = width});
      EXPECT_EQ(runtime.get(x), std::min(width, 4));
    }
  });
}

TEST(ParallelTasks, TakeIdleCoresUnderPeagerButNotUnderLws) {
  for (const auto& [policy, width] : {std::pair{"peager", 4}, {"lws", 1}}) {
    run_world({.cpus = 4, .settings = {.policy = policy}}, [expected = width](Runtime& runtime) {
      const auto x = runtime.create<Number>();
      runtime.submit(tell_width(x));
      EXPECT_EQ(runtime.get(x), expected);
    });
  }
}

TEST(ParallelTasks, GetTheWidthThatTheModelsFindBestUnderPheft) {
  for (const int best : {1, 4, 16}) {
    const auto pace = [best](const core::Node& task) {
      return 0.01 * (1.0 * best / task.width + 1.0 * task.width / best);
    };
    simulate({{.settings = {.cpus = 16, .policy = "pheft"}, .cpu_pace = pace}},
             [&](Runtime& runtime, const Timer&) {
               const auto x = runtime.create<Number>();
               for (int i = 0; i < 60; ++i) runtime.submit(tell_width(x));
               EXPECT_EQ(runtime.get(x), best);
             });
  }
}

TEST(ParallelTasks, FailWithoutHangingWhenAMemberThrowsOrMissesABarrier) {
  constexpr Codelet<bool> deserter{.spmd = [](Team& team, bool throws) {
    if (team.member() != 1) return team.barrier();
    if (throws) throw std::runtime_error{"deserted"};
  }};
  run_world({.cpus = 3, .threads = true}, [&](Runtime& runtime) {
    runtime.submit(deserter(true), {.width = 3});
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("deserted"));
    runtime.submit(deserter(false), {.width = 3});
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), HasSubstr("barrier"));
  });
}

TEST(ParallelTasks, AreRefusedIfTheyMakeNoSense) {
  run_world({}, [](Runtime& runtime) {
    const auto x = runtime.create<Number>();
    EXPECT_THROW(runtime.submit(set(x, 1), {.width = 2}), UsageError);
    EXPECT_THROW(runtime.submit(tell_width(x), {.width = 0}), UsageError);
    EXPECT_THROW(runtime.submit(tell_width(x), {.worker = 0, .width = 2}), UsageError);
    auto both = tell_width;
    both.cpu = [](auto) {};
    EXPECT_THROW(runtime.submit(both(x)), UsageError);
  });
}

}  // namespace
}  // namespace orrery::testing
