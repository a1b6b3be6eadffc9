#include "report/render/dot.hpp"

#include <gmock/gmock.h>

#include "apps/report/trace_builder.hpp"

namespace orrery::report {
namespace {

using ::testing::HasSubstr;

std::string dot_of(const TraceBuilder& trace) { return graph_as_dot(trace.read(), trace.analyse()); }

TEST(Dot, JoinsTasksThroughPlainNodesAndMessages) {
  TraceBuilder trace{2};
  trace.task({.id = 1, .end = 10})["args"]["source"] = "a.cpp:3";
  trace.plain_node({.id = 2, .end = 10, .after = {1}});
  trace.task({.id = 3, .start = 10, .end = 11, .after = {1, 2}});
  trace.message({.id = 4, .start = 10, .end = 20, .after = {2}}, 1, 8);
  trace.task({.id = 5, .start = 20, .end = 25, .after = {4}, .rank = 1});
  EXPECT_EQ(dot_of(trace), R"(digraph tasks {
  node [shape=box, style=rounded, fontname=Helvetica];
  subgraph cluster_0 {
    label="rank 0";
    r0n1 [label="work\n#1, 10 us", tooltip="a.cpp:3", color=red, penwidth=2];
    r0n3 [label="work\n#3, 1 us", tooltip=""];
  }
  subgraph cluster_1 {
    label="rank 1";
    r1n5 [label="work\n#5, 5 us", tooltip="", color=red, penwidth=2];
  }
  r0n1 -> r0n3;
  r0n1 -> r1n5 [style=dashed];
}
)");
}

TEST(Dot, DrawsAFenceAsOnePoint) {
  TraceBuilder trace;
  std::vector<int> before;
  for (int id = 0; id < 100; ++id) trace.task({.id = before.emplace_back(id), .end = 1});
  trace.plain_node({.id = 100, .end = 1, .after = before});
  for (int id = 101; id <= 200; ++id) trace.task({.id = id, .start = 1, .end = 2, .after = {100}});
  const std::string dot = dot_of(trace);
  EXPECT_THAT(dot, HasSubstr("r0n100 [shape=point];"));
  EXPECT_EQ(std::ranges::count(dot, '>'), 200);
}

TEST(Dot, KeepsNamesText) {
  TraceBuilder trace;
  trace.task({.id = 1, .end = 1, .name = "a\"];\\N &lt;\n\\"});
  EXPECT_THAT(dot_of(trace), HasSubstr(R"([label="a\"];\\N &amp;lt;\\n\\\n#1, 1 us")"));
}

}  // namespace
}  // namespace orrery::report
