#include <gmock/gmock.h>

#include <fstream>

#include "apps/report/trace_builder.hpp"
#include "io/input_error.hpp"
#include "report/report_request.hpp"
#include "support/scratch_folder.hpp"

namespace orrery::report {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string printed_by(const ReportRequest& request) {
  ::testing::internal::CaptureStdout();
  std::string refusal;
  try {
    run_report(request);
  } catch (const io::InputError& error) {
    refusal = std::string{"refused: "} + error.what();
  }
  return ::testing::internal::GetCapturedStdout() + refusal;
}

std::string contents(const fs::path& file) {
  std::ifstream input{file};
  return {std::istreambuf_iterator<char>{input}, {}};
}

class Request : public ::testing::Test {
 protected:
  Request() {
    TraceBuilder trace;
    trace.task({.id = 1, .start = 0, .end = 2e6, .name = hostile_name});
    std::ofstream{trace_file} << trace.text();
  }

  std::string file(const char* name) const { return folder.path() / name; }
  std::ptrdiff_t count_files() const { return std::distance(fs::directory_iterator{folder.path()}, {}); }

  testing::ScratchFolder folder;
  std::string trace_file = file("run.json");
};

TEST_F(Request, WithNoOutputOnlyPrintsTheVerdict) {
  const std::string text = printed_by({.trace = trace_file});
  EXPECT_THAT(text, StartsWith("The run is bound by its critical path.\n"));
  EXPECT_THAT(text, HasSubstr(hostile_name_shown));
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_EQ(count_files(), 1);
}

TEST_F(Request, ForJsonPrintsOneObjectInSeconds) {
  const Json json = Json::parse(printed_by({.trace = trace_file, .json = true}));
  EXPECT_EQ(json["verdict"], "critical path");
  EXPECT_EQ(json["seconds"], 2);
  EXPECT_EQ(json["bounds"], (Json{{"area", 1}, {"critical path", 2}}));
  EXPECT_EQ(json["idle"],
            Json::parse(R"({"dependencies":1, "load imbalance":0, "network":0, "device copies":0,
                                          "submission":0, "overhead":0, "slow rank":0, "shared cores":0,
                                          "eviction":0, "spilling":0, "set-up":0})"));
  EXPECT_EQ(json["figures"]["busy"], 0.5);
  EXPECT_EQ(json["finished"], true);
}

TEST_F(Request, WritesThePageAndTheGraph) {
  printed_by({.trace = trace_file, .page = file("run.html"), .dot = file("run.dot")});
  EXPECT_THAT(contents(file("run.html")), StartsWith("<!DOCTYPE html>"));
  EXPECT_THAT(contents(file("run.html")), Not(HasSubstr("<img")));
  EXPECT_THAT(contents(file("run.dot")), StartsWith("digraph"));
}

TEST_F(Request, NeverOverwritesTheTrace) {
  const std::string before = contents(trace_file);
  fs::create_symlink(trace_file, file("soft"));
  fs::create_hard_link(trace_file, file("hard"));
  for (const char* name : {"run.json", "./run.json", "soft", "hard"}) {
    EXPECT_THAT(printed_by({.trace = trace_file, .page = file(name)}), HasSubstr("is the trace itself"));
    EXPECT_THAT(printed_by({.trace = trace_file, .dot = file(name)}), HasSubstr("is the trace itself"));
  }
  EXPECT_EQ(contents(trace_file), before);
}

TEST_F(Request, ThatIsRefusedLeavesNoFile) {
  const std::string page = file("run.html");
  EXPECT_THAT(printed_by({.trace = file("none.json"), .page = page}),
              HasSubstr("none.json: cannot read: No such"));
  EXPECT_THAT(printed_by({.trace = folder.path(), .page = page}), HasSubstr("cannot read: Is a directory"));
  EXPECT_THAT(printed_by({.trace = trace_file, .page = page, .dot = page}),
              HasSubstr("both the page and the graph"));
  EXPECT_THAT(printed_by({.trace = trace_file, .page = page, .dot = file("no/run.dot")}),
              StartsWith("refused"));
  EXPECT_THAT(printed_by({.trace = trace_file, .page = page, .span = "x"}),
              HasSubstr("has no span named 'x'"));
  EXPECT_EQ(count_files(), 1);
}

}  // namespace
}  // namespace orrery::report
