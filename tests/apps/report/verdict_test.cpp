#include "report/analyse/verdict.hpp"

#include <gmock/gmock.h>

#include "apps/report/trace_builder.hpp"
#include "report/analyse/units.hpp"

namespace orrery::report {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Verdict verdict_of(const TraceBuilder& trace) { return judge(trace.read(), trace.analyse()); }

/// Independent tasks on one worker, each of which starts a `gap` after the last has ended.
TraceBuilder tasks_with_gaps(double length, double gap, bool submitted_late) {
  TraceBuilder trace{1, {"cpu"}};
  for (int id = 0; id < 20; ++id) {
    const double start = id * (length + gap);
    trace.task({.id = id, .start = start, .end = start + length, .submitted = submitted_late ? start : 0});
  }
  return trace;
}

TEST(Verdict, GivesTheFiguresOfAChain) {
  TraceBuilder trace;
  trace.task({.id = 1, .start = 0, .end = 3000, .name = "panel"});
  trace.task({.id = 2, .start = 3000, .end = 4000, .after = {1}});
  const Verdict verdict = verdict_of(trace);
  EXPECT_EQ(verdict.headline, "The run is bound by its critical path.");
  EXPECT_THAT(verdict.evidence,
              ElementsAre("The run took 4 ms, and its workers were busy for 50% of it.",
                          "For 50% they were idle because the remaining tasks depended on those running.",
                          "The longest chain, of 2 tasks, takes 4 ms, or 100% of the run."));
  EXPECT_THAT(verdict.advice, Contains(HasSubstr("'panel', which is 75% of the chain")));
  EXPECT_THAT(verdict.caveats, ElementsAre());
}

TEST(Verdict, BlamesGapsOnTheSizeOfTasksOnlyIfTheyAreSmall) {
  EXPECT_EQ(verdict_of(tasks_with_gaps(1, 1, false)).bottleneck, Bottleneck::small_tasks);
  EXPECT_EQ(verdict_of(tasks_with_gaps(1000, 1, false)).bottleneck, Bottleneck::none);
  EXPECT_THAT(verdict_of(tasks_with_gaps(1000, 1000, false)).advice, Contains(HasSubstr("a core to itself")));
}

TEST(Verdict, BlamesSubmissionOnlyIfTheProgramIsSlowAtIt) {
  EXPECT_EQ(verdict_of(tasks_with_gaps(1, 1, true)).bottleneck, Bottleneck::small_tasks);
  EXPECT_EQ(verdict_of(tasks_with_gaps(1, 100, true)).bottleneck, Bottleneck::submission);
}

TEST(Verdict, BlamesSharedCoresForTheTimeThatTasksWerePreempted) {
  TraceBuilder trace{4, {"cpu"}};
  for (const int rank : {0, 1, 2, 3})
    trace.task({.id = 1, .start = 0, .end = 9000, .rank = rank})["args"]["preempted"] = 4500;
  const Verdict verdict = verdict_of(trace);
  EXPECT_EQ(verdict.bottleneck, Bottleneck::shared_cores);
  EXPECT_THAT(verdict.evidence, Contains(HasSubstr("For 50% they were idle for want of a core")));
}

TEST(Verdict, BlamesSpillingForCopiesFromTheDisk) {
  TraceBuilder trace{1, {"cpu"}};
  for (int id = 0; id < 20; ++id) {
    trace.span("copy", "disk to host", 4000 * id, 4000 * id + 3000)["args"] = {
        {"from", -1}, {"to", 0}, {"bytes", 8}};
    trace.task({.id = id, .start = 4000.0 * id + 3000, .end = 4000.0 * id + 4000});
  }
  EXPECT_EQ(verdict_of(trace).bottleneck, Bottleneck::spilling);
}

TEST(Verdict, SaysWhatTheFiguresLack) {
  TraceBuilder trace{4, {"cpu", "cuda"}};
  trace.events[0]["args"]["simulated"] = true;
  trace.task({.id = 1, .end = 5})["args"].update({{"failed", "no luck"}, {"source", "a.cpp:3"}});
  for (const int rank : {1, 2, 3}) trace.erase("orrery_end", rank);
  trace.erase("orrery_rank", 3);
  EXPECT_THAT(verdict_of(trace).caveats,
              ElementsAre("This run was simulated: no figure here was measured.",
                          "The run did not finish on ranks 1, 2. The figures cover only what was recorded.",
                          "The trace is missing rank 3.",
                          "1 task failed. The first was 'work' at a.cpp:3 on rank 0: no luck",
                          "The figures leave out 3 cuda workers, which ran no task."));
}

TEST(Verdict, JudgesNothingWithoutTasks) {
  EXPECT_EQ(verdict_of(TraceBuilder{}).headline, "No task ran, so there is nothing to judge.");
}

TEST(Units, HaveThreeDigits) {
  EXPECT_EQ(as_time(1e-9), "0 ns");
  EXPECT_EQ(as_time(999.7), "1 ms");
  EXPECT_EQ(as_time(12'345), "12.3 ms");
  EXPECT_EQ(as_time(7.2e9), "7200 s");
  EXPECT_EQ(as_bytes(1536), "1.5 KiB");
  EXPECT_EQ(counted(12'345, "copy", "copies"), "12,345 copies");
}

}  // namespace
}  // namespace orrery::report
