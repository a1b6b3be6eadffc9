// The window's bound on data that the program has given up, and that unfinished tasks still need.

#include <gmock/gmock.h>

#include "support/codelets.hpp"
#include "support/simulation.hpp"

namespace orrery::testing {
namespace {

constexpr Codelet<Out<Numbers>> load_frame{.name = "load", .cpu = [](auto frame) { frame[0] = 1; }};
constexpr Codelet<In<Numbers>, InOut<Number>> use_frame{.name = "use",
                                                        .cpu = [](auto frame, auto sum) { *sum += frame[0]; },
                                                        .flops = [](auto...) { return 50e9; }};

constexpr int frames = 200;
constexpr std::int64_t frame_entries = 1 << 14;
constexpr std::size_t frame_bytes = frame_entries * sizeof(int);
/// Its window has room for all the tasks, and for 64 frames.
const SimulatedRank two_workers{.settings = {.cpus = 2, .window = 1024}};

void add_up_temporaries(Runtime& runtime, const Handle<Number>& sum, const Placement& placement = {}) {
  for (int i = 0; i < frames; ++i) {
    const auto frame = runtime.create<Numbers>({frame_entries}, placement);
    runtime.submit(load_frame(frame));
    runtime.submit(use_frame(frame, sum));
  }
}

TEST(Garbage, OfDroppedHandlesIsBounded) {
  simulate({two_workers, two_workers}, [](Runtime& runtime, const Timer&) {
    for (const Placement& placement : {Placement{}, Placement{.owner = 1}}) {
      const auto sum = number(runtime, 0, placement);
      add_up_temporaries(runtime, sum, placement);
      EXPECT_EQ(runtime.get(sum), frames);
      EXPECT_LT(runtime.statistics().peak_host_bytes, 67 * frame_bytes);
    }
  });
}

TEST(Garbage, OfVariableSizedHandlesIsBounded) {
  simulate({two_workers}, [](Runtime& runtime, const Timer&) {
    using Frame = Variable<Numbers>;
    constexpr Codelet<In<Frame>, InOut<Number>> use{.cpu = [](auto frame, auto sum) { *sum += frame[0]; },
                                                    .flops = [](auto...) { return 50e9; }};
    const auto sum = number(runtime, 0);
    for (int i = 0; i < frames; ++i) {
      const auto frame = runtime.create<Frame>();
      runtime.submit(task("load", [](auto data) { data.resize({frame_entries})[0] = 1; }, Resize{frame}));
      runtime.submit(use(frame, sum));
    }
    EXPECT_EQ(runtime.get(sum), frames);
    EXPECT_LT(runtime.statistics().peak_host_bytes, 70 * frame_bytes);
  });
}

TEST(Garbage, IncludesLargeValues) {
  simulate({two_workers}, [](Runtime& runtime, const Timer&) {
    const auto order = number(runtime, 0);
    int finished = 0;
    for (int i = 0; i < frames; ++i) {
      runtime.submit(task(
          "use", [&](auto, const auto&) { ++finished; }, InOut{order}, std::array<int, frame_entries>{}));
      ASSERT_LT(i - finished, 67);
    }
    runtime.wait();
  });
}

TEST(Garbage, OfDiscardedHandlesIsBounded) {
  simulate({two_workers}, [](Runtime& runtime, const Timer&) {
    const auto sum = number(runtime, 0);
    std::vector<Handle<Numbers>> kept;
    for (int i = 0; i < frames; ++i) {
      runtime.submit(load_frame(kept.emplace_back(runtime.create<Numbers>({frame_entries}))));
      runtime.submit(use_frame(kept.back(), sum));
      runtime.discard(kept.back());
    }
    EXPECT_EQ(runtime.get(sum), frames);
    EXPECT_LT(runtime.statistics().peak_host_bytes, 67 * frame_bytes);
  });
}

TEST(Garbage, StaysWithinAQuarterOfTheHostsMemory) {
  simulate({{.settings = {.cpus = 8}, .memory = 16 * frame_bytes}}, [](Runtime& runtime, const Timer&) {
    const auto sum = number(runtime, 0);
    add_up_temporaries(runtime, sum);
    EXPECT_EQ(runtime.get(sum), frames);
    EXPECT_LT(runtime.statistics().peak_host_bytes, 7 * frame_bytes);
  });
}

TEST(Garbage, LeavesEveryWorkerATemporaryHoweverLarge) {
  simulate({{.settings = {.cpus = 8, .window = 128}}}, [](Runtime& runtime, const Timer& time) {
    const double seconds = time([&] {
      for (int i = 0; i < 40; ++i) {
        const auto frame = runtime.create<Numbers>({16 * frame_entries});
        runtime.submit(load_frame(frame));
        runtime.submit(use_frame(frame, number(runtime, 0)));
      }
    });
    EXPECT_LT(seconds, 5.5);
  });
}

TEST(Garbage, DoesNotIncludeScratchData) {
  simulate({two_workers}, [](Runtime& runtime, const Timer& time) {
    const auto shape = runtime.create<Numbers>({frame_entries});
    constexpr Codelet<Scratch<Numbers>> doodle{.cpu = [](auto) {}, .flops = [](auto) { return 50e9; }};
    const double start = time.now();
    for (int i = 0; i < frames; ++i) runtime.submit(doodle(shape));
    EXPECT_EQ(time.now(), start);
  });
}

TEST(Garbage, MayGrowWhileItsTasksAwaitTheProgram) {
  simulate({two_workers}, [](Runtime& runtime, const Timer&) {
    const auto sum = number(runtime, 0);
    {
      const auto held = runtime.write(sum);
      add_up_temporaries(runtime, sum);
    }
    EXPECT_EQ(runtime.get(sum), frames);
  });
}

}  // namespace
}  // namespace orrery::testing
