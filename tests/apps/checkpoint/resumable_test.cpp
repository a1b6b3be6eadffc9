#include <orrery/resumable.hpp>

#include <gmock/gmock.h>

#include <csignal>

#include "support/scratch_folder.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

/// A signal cannot be taken back, so the job that stops is a process of its own.
TEST(ResumableLoop, StopsAtTheSignalAndContinuesOnOtherRanks) {
  const ScratchFolder folder;
  const auto run = [&](Runtime& runtime, std::int64_t signal_at) {
    const auto sum = runtime.create<Scalar<std::int64_t>>({}, {.owner = runtime.ranks() - 1});
    runtime.submit(task("zero", [](auto x) { *x = 0; }, Out{sum}));
    const auto submit = [&](std::int64_t step) {
      if (step == signal_at) std::raise(SIGUSR1);
      runtime.submit(task("add", [step](auto x) { *x += step; }, InOut{sum}));
    };
    Checkpoints checkpoints{runtime, folder.path(), "sum"};
    ResumableLoop loop{.steps = 10, .submit = submit, .data = DataSet{}.add("sum", sum)};
    if (const auto restored = checkpoints.restore(loop.data)) loop.restored = std::stoll(restored->state);
    const LoopEnd end = run_resumable(runtime, checkpoints, loop);
    return std::tuple{loop.restored.value_or(-1), end.done, end.was_stopped && end.is_saved,
                      runtime.get(sum)};
  };
  const auto first_job = [&] {
    catch_stop_signal();
    bool has_stopped = false;
    run_world({.threads = true},
              [&](Runtime& runtime) { has_stopped = run(runtime, 3) == std::tuple{-1, 4, true, 6}; });
    std::_Exit(has_stopped ? 0 : 1);
  };
  EXPECT_EXIT(first_job(), ::testing::ExitedWithCode(0), "");
  run_world({.ranks = 2, .threads = true},
            [&](Runtime& runtime) { EXPECT_EQ(run(runtime, -1), std::tuple(4, 10, false, 45)); });
}

TEST(ResumableLoop, TakesDataThatIsSplitOrReducedInto) {
  const ScratchFolder folder;
  run_world({.ranks = 2, .threads = true}, [&](Runtime& runtime) {
    const auto x = runtime.create<Vector<int>>({2}, {.owner = 0});
    const auto sum = runtime.create<Scalar<int>>({}, {.owner = 1});
    runtime.submit(task("zero", [](auto to) { *to = 0; }, Out{sum}));
    const auto parts = x.split({.parts = 2, .owners = {0, 1}});
    static constexpr Codelet<In<Vector<int>>, Reduce<Scalar<int>, Sum>> add{
        .name = "add", .cpu = [](auto part, auto to) { *to += part[0]; }};
    const auto submit = [&](std::int64_t step) {
      for (const auto& part : parts) {
        runtime.submit(task("set", [step](auto to) { to[0] = static_cast<int>(step); }, Out{part}));
        runtime.submit(add(part, sum));
      }
    };
    Checkpoints checkpoints{runtime, folder.path(), "parts"};
    const ResumableLoop loop{.steps = 5, .submit = submit, .data = DataSet{}.add("x", x).add("sum", sum)};
    EXPECT_EQ(run_resumable(runtime, checkpoints, loop).done, 5);
    EXPECT_EQ(runtime.get(sum), 20);
  });
}

}  // namespace
}  // namespace orrery::testing
