#include "apps/report/page_fixture.hpp"

namespace orrery::report {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// Its rows: rank 0 and its two workers, then rank 1, its two workers and its messages.
TraceBuilder two_ranks(const std::string& name = "update") {
  TraceBuilder trace{2};
  trace.task({.id = 1, .start = 0, .end = 300, .name = "panel"})["args"]["predicted"] = 280;
  trace.message({.id = 2, .start = 300, .end = 400, .after = {1}, .name = name}, 1, 2048);
  trace.task({.id = 3, .start = 400, .end = 1000, .after = {2}, .worker = 1, .rank = 1, .name = name})["args"]
      .update({{"source", name + ".cpp:42"}, {"priority", -7}, {"flops", 6e6}});
  trace.memory(0, {{name, 4096}});
  return trace;
}

TEST_F(Page, ShowsTheVerdictAndAsksForNothingElse) {
  open(two_ranks());
  EXPECT_EQ(text_of("headline"), "The run is bound by its critical path.");
  EXPECT_THAT(text_of("bounds"), AllOf(HasSubstr("Area bound225 µs"), HasSubstr("Critical path900 µs90%")));
  EXPECT_THAT(text_of("idle"), HasSubstr("Network"));
  EXPECT_THAT(text_of("traffic-note"), StartsWith("1 message carried 2 KiB"));
  EXPECT_THAT(text_of("memory-legend"), HasSubstr("peak 4 KiB"));
  EXPECT_THAT(text_of("kernels"), HasSubstr("300 µs280 µs7%"));
  EXPECT_THAT(browser->requests(), ElementsAre(StartsWith("file://")));
}

TEST_F(Page, ZoomsAroundThePointerAndPans) {
  open(two_ranks());
  EXPECT_EQ(text_of("range"), "1.01 ms in view");
  const Point pointer = point_at(350, 1);
  constexpr int control_key = 2;
  for (int turn = 0; turn < 2; ++turn) {
    mouse("mouseWheel", pointer, {{"deltaX", 0}, {"deltaY", -120}, {"modifiers", control_key}});
    EXPECT_NEAR(point_at(350, 1).x, pointer.x, 2);
  }
  EXPECT_EQ(text_of("range"), "505 µs in view");

  const Point target{pointer.x - 100, pointer.y};
  mouse("mousePressed", pointer);
  mouse("mouseMoved", target);
  mouse("mouseReleased", target);
  EXPECT_NEAR(point_at(350, 1).x, target.x, 2);

  press("#fit-period");
  press("#zoom-in");
  press("#zoom-in");
  EXPECT_EQ(text_of("range"), "253 µs in view");
}

TEST_F(Page, DescribesTheSelectedTaskAndLeadsToItsInput) {
  open(two_ranks());
  click(point_at(700, 5));
  EXPECT_THAT(
      text_of("details"),
      AllOf(StartsWith("Taskupdate"), HasSubstr("update.cpp:42"), HasSubstr("rank 1, cpu 1"),
            HasSubstr("Length600 µs"), HasSubstr("10 Gflop/s"), HasSubstr("Priority-7"), HasSubstr("on it")));
  press("#details button");
  EXPECT_THAT(text_of("details"), StartsWith("Taskpanel"));
  click(point_at(350, 6));
  EXPECT_THAT(text_of("details"), AllOf(HasSubstr("Fromrank 0"), HasSubstr("2 KiB")));
  click(point_at(700, 1));
  EXPECT_THAT(text_of("details"), StartsWith("Click a bar"));
}

TEST_F(Page, DrawsTasksAndOutlinesTheCriticalPath) {
  open(two_ranks());
  const Point middle = point_at(700, 5);
  const Point edge{middle.x, middle.y - 12};
  const Json first_colour{0x6b, 0x9b, 0xd8};
  EXPECT_EQ(colour_at(middle), first_colour);
  EXPECT_NE(colour_at(point_at(750, 4)), first_colour);
  EXPECT_GT(colour_at(edge)[0], colour_at(edge)[2]);
  press("#show-path");
  EXPECT_LT(colour_at(edge)[0], colour_at(edge)[2]);
}

TEST_F(Page, KeepsNamesText) {
  TraceBuilder trace = two_ranks(hostile_name);
  trace.events[3]["args"]["host"] = trace.events[3]["args"]["workers"][1]["name"] = hostile_name;
  trace.task({.id = 9, .end = 1})["args"]["failed"] = hostile_name;
  open(trace, hostile_name);
  click(point_at(700, 5));
  mouse("mouseMoved", point_at(710, 5), Json::object());
  for (const char* id :
       {"title", "notes", "advice", "codelets", "details", "tooltip", "memory-legend", "kernels"})
    EXPECT_THAT(text_of(id), HasSubstr(hostile_name_shown)) << id;
  EXPECT_EQ(browser->evaluate("[document.images.length, document.scripts.length, 'hacked' in window]"),
            (Json{0, 2, false}));
}

TEST_F(Page, FoldsAThousandRanksAndFindsOne) {
  constexpr int ranks = 1024;
  TraceBuilder trace{ranks};
  trace.events[0]["args"]["simulated"] = true;
  for (int rank = 0; rank < ranks; ++rank) trace.task({.id = 1, .end = 1.0 + rank, .rank = rank});
  trace.message({.id = 2, .start = 1, .end = 2}, ranks - 1, 8);
  open(trace);
  EXPECT_THAT(text_of("notes"), HasSubstr("simulated"));
  EXPECT_EQ(browser->evaluate("timeline.rows.length"), ranks);
  browser->evaluate("byId('go-to-rank').value = 700, byId('go-to-rank').dispatchEvent(new Event('change'))");
  click(point_at(300, 701));
  EXPECT_THAT(text_of("details"), HasSubstr("rank 700, cpu 0"));
}

TEST_F(Page, OpensWithNoTasksAndWithTasksOfNoLength) {
  TraceBuilder trace;
  open(trace);
  EXPECT_THAT(text_of("headline"), StartsWith("No task ran"));
  trace.task({.id = 1});
  open(trace);
  EXPECT_THAT(text_of("figures"), HasSubstr("Tasks1"));
  EXPECT_THAT(browser->evaluate("document.querySelector('main').innerText"), Not(HasSubstr("NaN")));
}

}  // namespace
}  // namespace orrery::report
