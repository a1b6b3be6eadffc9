#include <gmock/gmock.h>

#include "apps/report/trace_builder.hpp"
#include "report/read/field.hpp"

namespace orrery::report {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;

TEST(Period, IsFromTheFirstSubmissionToTheLastEndByDefault) {
  TraceBuilder trace;
  trace.task({.id = 1, .start = 10, .end = 20, .submitted = 4});
  trace.span("mark", "other", 0, 99);
  EXPECT_EQ(Interval{trace.analyse().period}, (Interval{4, 20}));
}

TEST(Period, CoversEachRanksLastSpanOfTheName) {
  TraceBuilder trace{2};
  trace.span("mark", "run", 50, 70, 0);
  trace.span("mark", "run", 0, 10, 0);
  trace.span("mark", "run", 52, 75, 1);
  trace.span("mark", "check", 80, 90, 1);
  EXPECT_EQ(Interval{trace.analyse().period}, (Interval{50, 75}));
  EXPECT_EQ(Interval{trace.analyse("check").period}, (Interval{80, 90}));
  EXPECT_THAT([&] { trace.analyse("solve"); },
              ::testing::ThrowsMessage<Malformed>("has no span named 'solve'; it has 'check', 'run'"));
}

TEST(Bounds, CountOnlyWhatFallsInThePeriod) {
  TraceBuilder trace;
  trace.span("mark", "run", 100, 200);
  trace.task({.id = 1, .start = 0, .end = 100});
  trace.task({.id = 2, .start = 100, .end = 160, .after = {1}});
  trace.task({.id = 3, .start = 180, .end = 300, .after = {2}, .worker = 1});
  const Analysis analysis = trace.analyse();
  EXPECT_EQ(analysis.tasks.count, 2);
  EXPECT_DOUBLE_EQ(analysis.area_bound(), 40);
  EXPECT_DOUBLE_EQ(analysis.path.length, 80);
}

TEST(CriticalPath, CrossesRanksThroughMessagesAndPlainNodes) {
  TraceBuilder trace{2};
  trace.task({.id = 1, .start = 0, .end = 30, .name = "panel"});
  trace.plain_node({.id = 2, .end = 30, .after = {1}});
  trace.message({.id = 3, .start = 30, .end = 100, .after = {2}}, 1, 8);
  trace.task({.id = 1, .start = 0, .end = 25, .rank = 1});
  trace.task({.id = 4, .start = 100, .end = 120, .after = {1, 3}, .rank = 1});
  trace.task({.id = 5, .start = 0, .end = 49, .worker = 1, .rank = 1});
  const Recording recording = trace.read();
  const CriticalPath path = trace.analyse().path;
  EXPECT_EQ(path.length, 50);
  ASSERT_EQ(path.tasks.size(), 2);
  EXPECT_EQ(recording.nodes[path.tasks[0]].rank, 0);
  EXPECT_EQ(recording.nodes[path.tasks[1]].id, 4);
  EXPECT_EQ(path.crossings, 1);
  EXPECT_EQ(recording.texts[path.main_codelet], "panel");
  EXPECT_EQ(path.main_codelet_time, 30);
}

TEST(Weights, FollowTheFlopRates) {
  TraceBuilder trace{1, {"cpu", "cpu", "cuda"}};
  trace.task({.id = 1, .end = 10, .name = "potrf"})["args"]["flops"] = 10;
  trace.task({.id = 2, .end = 100, .worker = 2, .name = "gemm"})["args"]["flops"] = 1800;
  const Analysis analysis = trace.analyse();
  EXPECT_THAT(analysis.weights, ElementsAre(DoubleEq(0.05), DoubleEq(0.05), DoubleEq(0.9)));
  EXPECT_DOUBLE_EQ(analysis.area_bound(), 90.5);
}

TEST(Weights, FollowTheTimesOfSharedCodeletsWithoutFlops) {
  TraceBuilder trace{1, {"cpu", "cuda", "opencl"}};
  trace.task({.id = 1, .end = 90});
  trace.task({.id = 2, .end = 10, .worker = 1});
  EXPECT_THAT(trace.analyse().weights, ElementsAre(DoubleEq(0.1), DoubleEq(0.9), 0));
}

TEST(Bounds, CountOverlappingStreamsOnce) {
  TraceBuilder trace{1, {"cuda"}};
  trace.task({.id = 1, .start = 0, .end = 60})["args"]["device_time"] = 40;
  trace.task({.id = 2, .start = 20, .end = 80})["args"]["device_time"] = 40;
  const Analysis analysis = trace.analyse();
  EXPECT_EQ(analysis.area_bound(), 80);
  EXPECT_EQ(analysis.path.length, 40);
}

TEST(Traffic, CountsEachMessageOnceAlsoWithAnEndMissing) {
  TraceBuilder trace{3};
  trace.span("mark", "run", 0, 100);
  trace.message({.id = 1, .start = 0, .end = 10}, 2, 100);
  trace.message({.id = 2, .start = 0, .end = 30}, 2, 50);
  trace.message({.id = 3, .start = 0, .end = 20, .rank = 2}, 1, 7);
  trace.message({.id = 4, .start = 0, .end = 90, .rank = 1}, 0, 9);
  trace.events.pop_back();
  trace.message({.id = 5, .start = 200, .end = 210}, 1, 1000);
  const Traffic traffic = trace.analyse().traffic;
  EXPECT_THAT(traffic.links, ElementsAre(Link{0, 2, 2, 150}, Link{1, 0, 1, 9}, Link{2, 1, 1, 7}));
  EXPECT_EQ(traffic.bytes, 166);
  EXPECT_EQ(traffic.median_transit, 20);
}

TEST(Memory, KeepsPeaksWhenItIsThinned) {
  TraceBuilder trace;
  for (const auto& [time, bytes] : {std::pair{50, 4}, {0, 1}, {1, 9}, {2, 3}, {3, 2}, {30, 2}})
    trace.memory(time, {{"host", bytes}});
  const std::vector<MemoryCurve> curves = memory_curves(trace.read(), 10);
  ASSERT_EQ(curves.size(), 1);
  using Step = MemoryCurve::Step;
  EXPECT_THAT(curves[0].steps, ElementsAre(Step{1, 9}, Step{3, 2}, Step{50, 4}));
  EXPECT_EQ(curves[0].peak, 9);
}

TEST(Kernels, ComparePredictionsWithDeviceTime) {
  TraceBuilder trace{1, {"cuda"}};
  for (const int predicted : {9, 12, 50}) {
    trace.task({.id = predicted, .end = 30})["args"].update(
        {{"device_time", 10}, {"predicted", predicted}, {"calibrated", predicted < 50}});
  }
  trace.task({.id = 60, .end = 1})["args"]["failed"] = "no luck";
  const std::vector<KernelTally> kernels = trace.analyse().kernels;
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(std::tie(kernels[0].count, kernels[0].predictions, kernels[0].calibrated),
            std::tuple(3U, 3U, 2U));
  EXPECT_EQ(std::tie(kernels[0].time, kernels[0].predicted_time, kernels[0].median_error),
            std::tuple(30, 71, 0.2));
}

}  // namespace
}  // namespace orrery::report
