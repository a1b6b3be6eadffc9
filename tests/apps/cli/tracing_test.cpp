#include "apps/cli/command.hpp"
#include "support/trace_events.hpp"

namespace orrery::cli {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::SizeIs;

using Tracing = RanksTest;

TEST_P(Tracing, GivesOneTraceWhoseReportAgreesWithTheRun) {
  const Json ran = report("cholesky --n 600 --tile 100", launch({"ORRERY_TRACE=run.json"}));
  EXPECT_THAT(orrery::testing::TraceEvents{folder / "run.json"}.named("dpotrf"), SizeIs(6));

  const Json judged = report("report run.json -o run.html --dot run.dot");
  EXPECT_EQ(judged["ranks"], ranks());
  EXPECT_EQ(judged["span"], "run");
  EXPECT_EQ(judged["finished"], true);
  EXPECT_EQ(judged["simulated"], false);
  EXPECT_EQ(judged["figures"]["tasks"], 6 + 15 + 15 + 20);
  EXPECT_EQ(judged["figures"]["messages"], ran["messages"]);
  EXPECT_THAT(text_of("run.html"), HasSubstr(judged["headline"].get<std::string>()));
  EXPECT_THAT(text_of("run.dot"), AllOf(HasSubstr("dpotrf"), HasSubstr(" -> ")));
}

TEST_P(Tracing, LeavesTheTraceOfAFailedRun) {
  write_matrix("A.mtx", {{1, 0, 0}, {0, 1, 0}, {0, 0, -1}});
  EXPECT_EQ(run("cholesky --input A.mtx --tile 1", launch({"ORRERY_TRACE=run.json"})).status, 1);
  EXPECT_THAT(run("report run.json").out, AllOf(HasSubstr("1 task failed"), HasSubstr("leading minor 3")));
}

TEST_P(Tracing, LeavesTheTraceOfAKilledRun) {
  Launch killing = launch({"ORRERY_TRACE=run.json"});
  killing.prelude =
      R"("$@" & until grep -qs dgemm run.json; do sleep 0.01; done; kill -KILL $!; wait $!; exit)";
  EXPECT_NE(run("cholesky --n 1000 --tile 100 --repeat 1000000", killing).status, 0);
  const Json judged = report("report run.json");
  EXPECT_EQ(judged["finished"], false);
  EXPECT_GT(judged["figures"]["tasks"], 0);
}

TEST_P(Tracing, PrintsStatisticsForEachRank) {
  const Outcome outcome = run("gemm --n 200 --tile 100", launch({"ORRERY_STATS=1", "ORRERY_CUDA=0"}));
  EXPECT_THAT(outcome.messages(), AllOf(SizeIs(ranks()), Contains(HasSubstr("statistics of rank 0"))));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cpu 0"), HasSubstr("\"dgemm\" on cpu")));
}

TEST_P(Tracing, RefusesAFileThatCannotBeWritten) {
  expect_failure("gemm --n 10", 2, "cannot write the trace", launch({"ORRERY_TRACE=absent/run.json"}));
}

INSTANTIATE_TEST_SUITE_P(Command, Tracing, ::testing::Values(0, 4), RanksTest::name_of);

using Report = CommandTest;

TEST_F(Report, RefusesWhatIsNoWholeTrace) {
  report("gemm --n 200 --tile 50", {.environment = {"ORRERY_TRACE=run.json"}});
  const std::string whole = text_of("run.json");
  file_with(whole.substr(0, whole.size() / 2), "cut.json");
  file_with(R"({"n": 200})", "other.json");
  file_with("an older page", "run.html");
  expect_failure("report cut.json -o run.html", 2, "cut short");
  expect_failure("report other.json -o run.html", 2, "is not an Orrery trace");
  expect_failure("report absent.json -o run.html", 2, "No such file");
  EXPECT_EQ(text_of("run.html"), "an older page");
}

}  // namespace
}  // namespace orrery::cli
