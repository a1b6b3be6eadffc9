#include "report/analyse/idle_time.hpp"

#include <gmock/gmock.h>

#include "apps/report/trace_builder.hpp"

namespace orrery::report {
namespace {

using Times = std::map<std::string_view, double>;
using ::testing::ElementsAre;

std::vector<Times> times_by_worker(const TraceBuilder& trace) {
  const Recording recording = trace.read();
  std::vector<Times> workers;
  for (const TimeUse& use : time_use_by_worker(recording, choose_period(recording, {}))) {
    Times& times = workers.emplace_back();
    for (std::size_t at = 0; at < use_names.size(); ++at) {
      if (use.amounts[at] != 0) times[use_names[at]] = use.amounts[at];
    }
  }
  return workers;
}

TEST(IdleTime, BesideAChainIsDueToDependenciesAndToTheGapsInIt) {
  TraceBuilder trace;
  trace.task({.id = 1, .start = 0, .end = 40});
  trace.task({.id = 2, .start = 42, .end = 100, .after = {1}});
  EXPECT_THAT(times_by_worker(trace), ElementsAre(Times{{"tasks", 98}, {"overhead", 2}},
                                                  Times{{"dependencies", 98}, {"overhead", 2}}));
}

TEST(IdleTime, BesideAQueueIsImbalanceInProportion) {
  TraceBuilder trace{2, {"cpu"}};
  trace.task({.id = 1, .start = 0, .end = 80});
  for (const int id : {2, 3, 4}) trace.task({.id = id, .start = 80, .end = 80});
  EXPECT_THAT(times_by_worker(trace),
              ElementsAre(Times{{"tasks", 80}}, Times{{"load imbalance", 60}, {"dependencies", 20}}));
}

TEST(IdleTime, IsNotDueToSubmissionWhileTasksQueue) {
  TraceBuilder trace{2, {"cpu"}};
  trace.task({.id = 1, .start = 0, .end = 80});
  trace.task({.id = 2, .start = 80, .end = 80});
  for (const int id : {3, 4}) trace.task({.id = id, .start = 80, .end = 80, .submitted = 80});
  EXPECT_EQ(times_by_worker(trace)[1], (Times{{"load imbalance", 60}, {"dependencies", 20}}));
}

TEST(IdleTime, WhileAMessageTravelsIsDueToTheNetworkOnAllRanks) {
  TraceBuilder trace{2, {"cpu"}};
  trace.task({.id = 1, .start = 0, .end = 10});
  trace.message({.id = 2, .start = 10, .end = 90, .after = {1}}, 1, 8);
  trace.task({.id = 3, .start = 90, .end = 100, .after = {2}, .rank = 1});
  const Times each{{"tasks", 10}, {"dependencies", 10}, {"network", 80}};
  EXPECT_THAT(times_by_worker(trace), ElementsAre(each, each));
}

TEST(IdleTime, BeforeALateSendIsDueToSubmission) {
  TraceBuilder trace{2, {"cpu"}};
  trace.message({.id = 1, .start = 70, .end = 90, .submitted = 70}, 1, 8);
  trace.task({.id = 2, .start = 90, .end = 100, .after = {1}, .rank = 1});
  EXPECT_EQ(times_by_worker(trace)[1], (Times{{"tasks", 10}, {"submission", 70}, {"network", 20}}));
}

TEST(IdleTime, OfAWriterIsNotDueToTheNetworkUntilTheReceiverIsReady) {
  TraceBuilder trace{2, {"cpu"}};
  trace.task({.id = 1, .start = 0, .end = 70, .rank = 1});
  trace.message({.id = 2, .start = 0, .end = 90}, 1, 8);
  trace.events.back()["args"].update({{"after", {1}}, {"ready", 70}});
  trace.task({.id = 3, .start = 90, .end = 100, .after = {2}});
  EXPECT_EQ(times_by_worker(trace)[0], (Times{{"tasks", 10}, {"dependencies", 70}, {"network", 20}}));
}

TEST(IdleTime, AroundATaskOnADeviceIsDueToItsCopies) {
  TraceBuilder trace{1, {"cuda"}};
  trace.span("mark", "run", 0, 100);
  trace.copy(1, 60, 8);
  trace.task({.id = 1, .start = 60, .end = 70});
  trace.copy(70, 100, 8);
  EXPECT_THAT(times_by_worker(trace),
              ElementsAre(Times{{"tasks", 10}, {"device copies", 89}, {"overhead", 1}}));
}

TEST(IdleTime, WhileTheProgramHoldsDataIsDueToSubmission) {
  TraceBuilder trace{1, {"cpu"}};
  trace.plain_node({.id = 1, .end = 90});
  trace.task({.id = 2, .start = 90, .end = 100, .after = {1}});
  EXPECT_THAT(times_by_worker(trace), ElementsAre(Times{{"tasks", 10}, {"submission", 90}}));
}

TEST(IdleTime, DuringAWaitIsDueToSubmissionOnlyIfTheWindowWasFull) {
  const auto second_worker = [](const std::string& wait) {
    TraceBuilder trace;
    trace.task({.id = 1, .start = 0, .end = 60});
    trace.span("wait", wait, 0, 60);
    trace.task({.id = 2, .start = 65, .end = 100, .worker = 1, .submitted = 65});
    return times_by_worker(trace)[1];
  };
  EXPECT_EQ(second_worker("wait()"), (Times{{"tasks", 35}, {"dependencies", 60}, {"submission", 5}}));
  EXPECT_EQ(second_worker("a submission, for room"), (Times{{"tasks", 35}, {"submission", 65}}));
}

TEST(IdleTime, ExcludesCrewsAndChores) {
  TraceBuilder trace;
  trace.task({.id = 1, .start = 0, .end = 30})["cat"] = "chore";
  trace.task({.id = 2, .start = 30, .end = 100, .after = {1}});
  trace.span("crew", "work", 30, 100)["args"] = {{"id", 2}, {"worker", 1}};
  EXPECT_THAT(times_by_worker(trace),
              ElementsAre(Times{{"tasks", 70}, {"chores", 30}}, Times{{"tasks", 70}, {"dependencies", 30}}));
}

}  // namespace
}  // namespace orrery::report
