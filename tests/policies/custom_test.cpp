// Policies of the program's own.

#include <cmath>

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/random_program.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

/// The newest task first. A careless one does not ask who can run it.
class Stack final : public Policy {
 public:
  explicit Stack(bool is_careless) : is_careless_{is_careless} {}

  void push(ReadyTask task, std::optional<int> /*from*/) noexcept override { tasks_.push_back(task); }
  std::optional<ReadyTask> pop(int worker) noexcept override {
    for (auto task = tasks_.end(); task != tasks_.begin();) {
      const ReadyTask found = *--task;
      if (!is_careless_ && !found.can_run(worker)) continue;
      tasks_.erase(task);
      return found;
    }
    return std::nullopt;
  }

  void finished(ReadyTask task, int worker) noexcept override { EXPECT_LT(task.seconds(worker), HUGE_VAL); }

 private:
  bool is_careless_;
  std::vector<ReadyTask> tasks_;
};

Settings with_stack(bool is_careless = false) {
  return {
      .policy = "stack",
      .policies = {{"stack", [=](std::span<const Worker>) { return std::make_unique<Stack>(is_careless); }}}};
}

TEST(CustomPolicy, DecidesTheOrder) {
  run_world({.cpus = 1, .settings = with_stack()}, [](Runtime& runtime) {
    std::vector<int> order;
    for (int i = 0; i < 3; ++i) runtime.submit(task("note", [&, i] { order.push_back(i); }));
    runtime.wait();
    EXPECT_THAT(order, ::testing::ElementsAre(2, 1, 0));
    EXPECT_EQ(runtime.machine().policy, "stack");
  });
}

TEST(CustomPolicy, PassesTheRandomGraphs) {
  for_each_seed(12, [](std::uint64_t seed) {
    run_world({.ranks = 2, .devices = 1, .threads = seed % 2 == 0, .seed = seed, .settings = with_stack()},
              [&](Runtime& runtime) { check_random_program(runtime, seed); });
  });
}

TEST(CustomPolicy, ThatPicksAWrongWorkerLosesNoTask) {
  run_world({.cpus = 1, .devices = 2, .settings = with_stack(true)}, [](Runtime& runtime) {
    int done = 0;
    for (int i = 0; i < 30; ++i) runtime.submit(task("on a core", [&] { ++done; }));
    runtime.wait();
    EXPECT_EQ(done, 30);
  });
}

TEST(CustomPolicy, MayAskAboutATaskWhoseValuesAreGone) {
  constexpr Codelet<std::vector<int>> consume{.cpu = [](const std::vector<int>&) {},
                                              .can_run =
                                                  [](const Worker&, int, const std::vector<int>& values) {
                                                    EXPECT_FALSE(values.empty());
                                                    return true;
                                                  }};
  run_world({.settings = with_stack()}, [&](Runtime& runtime) { runtime.submit(consume({1, 2})); });
}

TEST(CustomPolicy, IsAmongTheNamesThatAnErrorLists) {
  Settings settings = with_stack();
  settings.policy = "best";
  EXPECT_THAT(message_of<SettingError>([&] { run_world({.settings = settings}, [](Runtime&) {}); }),
              ::testing::HasSubstr("pheft, stack"));
}

}  // namespace
}  // namespace orrery::testing
