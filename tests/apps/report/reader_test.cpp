#include <gmock/gmock.h>

#include <algorithm>

#include "apps/report/trace_builder.hpp"
#include "report/read/reader.hpp"

namespace orrery::report {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TraceBuilder two_ranks() {
  TraceBuilder trace{2};
  trace.task({.id = 3, .start = 30, .end = 40, .after = {2}, .worker = 1, .rank = 0});
  trace.task({.id = 1, .start = 0, .end = 10, .rank = 1});
  trace.message({.id = 2, .start = 10, .end = 30, .after = {1}, .rank = 1}, 0, 800);
  return trace;
}

void expect_two_ranks(const Recording& recording) {
  std::vector<NodeKind> kinds;
  std::ranges::transform(recording.nodes, std::back_inserter(kinds), &Node::kind);
  ASSERT_THAT(kinds, ElementsAre(NodeKind::task, NodeKind::send, NodeKind::receive, NodeKind::task));
  EXPECT_THAT(recording.predecessors(0).size(), 0);
  for (Index node = 1; node < 4; ++node) {
    ASSERT_EQ(recording.predecessors(node).size(), 1);
    EXPECT_EQ(recording.predecessors(node)[0], node - 1);
  }
  EXPECT_EQ(recording.nodes[1].time, (Interval{10, 30}));
  EXPECT_EQ(recording.nodes[1].other_end, 2);
  EXPECT_EQ(recording.nodes[2].other_end, 1);
  EXPECT_EQ(recording.workers[recording.nodes[0].worker].rank, 1);
  EXPECT_EQ(recording.texts[recording.workers[recording.nodes[3].worker].name], "cpu 1");
}

TEST(Reader, KeepsAllThatATaskSays) {
  TraceBuilder trace{1, {"cpu", "cuda"}};
  trace.task({.id = 17, .start = 5.25, .end = 9.5, .worker = 1, .submitted = 2, .name = "gemm"})["args"]
      .update(Json::parse(R"({"source":"a.cpp:42", "flops":1e9, "priority":-3, "width":2, "predicted":2.5,
                      "calibrated":true, "failed":"no luck", "device_time":3})"));
  const Recording recording = trace.read();
  ASSERT_EQ(recording.nodes.size(), 1);
  const Node& task = recording.nodes[0];
  EXPECT_EQ(std::tie(task.id, task.worker, task.priority, task.width), std::tuple(17, 1U, -3, 2));
  EXPECT_EQ(std::tie(task.submitted, task.flops, task.predicted, task.cost), std::tuple(2, 1e9, 2.5, 3));
  EXPECT_EQ(task.time, (Interval{5.25, 9.5}));
  EXPECT_TRUE(task.calibrated);
  EXPECT_EQ(recording.texts[task.name], "gemm");
  EXPECT_EQ(recording.texts[task.source], "a.cpp:42");
  EXPECT_EQ(recording.texts[task.failure], "no luck");
}

/// A Cholesky of 3 x 3 tiles of 500 on two simulated ranks with a GPU each.
TEST(Reader, OpensTheSampleOfVersion1Whole) {
  const Recording recording = read_recording(SAMPLES "/version-1.json");
  const Analysis run = analyse(recording, choose_period(recording, {}));
  EXPECT_TRUE(recording.simulated);
  EXPECT_EQ(std::tuple(recording.ranks.size(), recording.workers.size()), std::tuple(2U, 4U));
  EXPECT_EQ(std::tuple(recording.nodes.size(), recording.memory.size()), std::tuple(44U, 2 * 23U));
  EXPECT_EQ(std::tuple(run.tasks.count, run.path.tasks.size()), std::tuple(10U, 6U));
  EXPECT_EQ(std::tuple(run.traffic.bytes, run.copies.bytes), std::tuple(3 * 2e6, 15 * 2e6));
  EXPECT_NEAR(run.period.length(), 5196.677, 1e-3);
}

TEST(Reader, OrdersNodesAfterTheirPredecessorsAcrossRanks) { expect_two_ranks(two_ranks().read()); }

TEST(Reader, TakesEventsInAnyOrder) {
  TraceBuilder trace = two_ranks();
  std::reverse(trace.events.begin() + 1, trace.events.end());
  expect_two_ranks(trace.read());
}

TEST(Reader, TakesAReformattedFile) {
  const Json file{
      {"before", {{"traceEvents", {1, 2}}}}, {"traceEvents", two_ranks().events}, {"zzz", {Json::object()}}};
  std::string text = "\xef\xbb\xbf";
  for (const char character : file.dump(2)) text += character == '\n' ? "\r\n" : std::string{character};
  expect_two_ranks(read_text(text));
}

TEST(Reader, IgnoresUnknownEventsAndKeys) {
  TraceBuilder trace = two_ranks();
  trace.events.back()["args"]["later"] = Json::parse(R"({"id":"x", "deep":[[[[[{"id":[]}]]]]]})");
  for (const char* event :
       {R"({"ph":"s","cat":"message","id":"0x1"})", R"({"ph":"X","cat":"new","ts":"?"})", "7", "[]"})
    trace.events.push_back(Json::parse(event));
  expect_two_ranks(trace.read());
}

TEST(Reader, SurvivesDeepNesting) {
  std::string text = two_ranks().text();
  text.insert(text.size() - 2, "," + std::string(200'000, '[') + std::string(200'000, ']'));
  expect_two_ranks(read_text(text));
}

TEST(Reader, DropsDependenciesOnNodesThatAreNotThere) {
  TraceBuilder trace;
  trace.task({.id = 90, .end = 1, .after = {7, 89}});
  EXPECT_THAT(trace.read().edges, IsEmpty());
}

TEST(Texts, ShowWhatCannotBePrintedAsEscapes) {
  EXPECT_EQ(visible(hostile_name), hostile_name_shown);
  EXPECT_EQ(visible("größe \xff"), "größe \\xff");
  EXPECT_EQ(visible(std::string(100'000, 'x')), std::string(500, 'x') + "...");
}

}  // namespace
}  // namespace orrery::report
