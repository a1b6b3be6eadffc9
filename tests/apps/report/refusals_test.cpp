#include <gmock/gmock.h>

#include "apps/report/trace_builder.hpp"
#include "io/input_error.hpp"

namespace orrery::report {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string refusal_of(const std::string& text) {
  try {
    read_text(text);
  } catch (const io::InputError& error) {
    return error.what();
  }
  return "(it was accepted)";
}

/// Of a trace whose fourth event is a task with this merged into it.
std::string refusal_of_task(const char* patch) {
  TraceBuilder trace;
  trace.task({.id = 1, .end = 1}).merge_patch(Json::parse(patch));
  return refusal_of(trace.text());
}

TEST(Refusal, OfAnEmptyFile) {
  EXPECT_EQ(refusal_of(""), "run.json: is empty");
  EXPECT_EQ(refusal_of(" \n"), "run.json: is empty");
}

TEST(Refusal, OfWhatIsNoTrace) {
  for (const char* text : {"hello", "t", "%%MatrixMarket matrix", "\x1f\x8b\x08", "42", "[]", "[[1]]", "{}",
                           R"({"traceEvents":[]})", R"({"traceEvents":{"a":1}})", R"({"traceEvents":[3]})",
                           R"({"traceEvents":[{"ph":"X","name":"paint","ts":1,"dur":2}]})"})
    EXPECT_THAT(refusal_of(text), StartsWith("run.json: is not an Orrery trace: ")) << text;
}

TEST(Refusal, OfATraceCutShortAtAnyByte) {
  TraceBuilder trace;
  trace.task({.id = 1, .end = 1.5, .name = "größe"});
  const std::string text = trace.text();
  for (std::size_t size = 1; size < text.size(); ++size)
    ASSERT_THAT(refusal_of(text.substr(0, size)), StartsWith("run.json: is cut short")) << size;
  EXPECT_EQ(refusal_of(text.substr(0, text.size() - 9)),
            "run.json: is cut short: it ends after 3 whole events");
}

TEST(Refusal, OfDamageInTheMiddle) {
  std::string text = TraceBuilder{}.text();
  text[text.rfind(",\n")] = '?';
  EXPECT_THAT(refusal_of(text), StartsWith("run.json: is damaged: it stops being JSON at byte "));
}

TEST(Refusal, OfALaterVersion) {
  TraceBuilder trace;
  trace.events[0]["args"] = {{"version", 2}};
  EXPECT_THAT(refusal_of(trace.text()), HasSubstr("has trace format version 2"));
}

TEST(Refusal, OfAnAbsurdNumberOfRanks) {
  for (const double ranks : {0.0, -1.0, 1e12}) {
    TraceBuilder trace;
    trace.events[0]["args"]["ranks"] = ranks;
    EXPECT_THAT(refusal_of(trace.text()), StartsWith("run.json: event 1: 'ranks' is "));
  }
}

TEST(Refusal, OfWrongTypesNamesTheEventAndTheKey) {
  EXPECT_EQ(refusal_of_task(R"({"ts":"soon"})"), "run.json: event 4: 'ts' is not a number");
  EXPECT_EQ(refusal_of_task(R"({"dur":null})"), "run.json: event 4: 'dur' is missing");
  EXPECT_EQ(refusal_of_task(R"({"name":5})"), "run.json: event 4: 'name' is not text");
  EXPECT_EQ(refusal_of_task(R"({"args":[]})"), "run.json: event 4: 'args' is not an object");
  EXPECT_EQ(refusal_of_task(R"({"args":{"after":3}})"), "run.json: event 4: 'after' is not a list");
  EXPECT_EQ(refusal_of_task(R"({"args":{"after":["3"]}})"), "run.json: event 4: 'after' is not a number");
  EXPECT_EQ(refusal_of_task(R"({"args":{"id":1.5}})"), "run.json: event 4: 'id' is not a whole number");
}

TEST(Refusal, OfAbsurdNumbers) {
  EXPECT_EQ(refusal_of_task(R"({"pid":1})"), "run.json: event 4: 'pid' is 1, but must be from 0 to 0");
  EXPECT_THAT(refusal_of_task(R"({"dur":-1})"), HasSubstr("'dur' is -1, but must be"));
  EXPECT_THAT(refusal_of_task(R"({"ts":1e300})"), HasSubstr("'ts' is 1e+300, but must be"));
  EXPECT_THAT(refusal_of_task(R"({"args":{"id":1e19}})"), HasSubstr("'id' is 1e+19, but must be"));
  EXPECT_THAT(refusal_of_task(R"({"args":{"worker":2}})"), HasSubstr("worker 2 of rank 0"));
  EXPECT_THAT(refusal_of(R"({"traceEvents":[1e999]})"), HasSubstr("is too large"));
}

TEST(Refusal, OfAnIdUsedTwice) {
  TraceBuilder trace;
  trace.task({.id = 4});
  trace.task({.id = 4});
  EXPECT_EQ(refusal_of(trace.text()), "run.json: rank 0 has two nodes with the id 4");
}

TEST(Refusal, OfACycle) {
  EXPECT_EQ(refusal_of_task(R"({"args":{"after":[1]}})"),
            "run.json: its dependencies form a cycle, through node 1 of rank 0");
  TraceBuilder trace{2};
  trace.message({.id = 1, .after = {2}, .rank = 0}, 1, 8);
  trace.message({.id = 2, .after = {1}, .rank = 1}, 0, 8);
  EXPECT_THAT(refusal_of(trace.text()), HasSubstr("form a cycle"));
}

}  // namespace
}  // namespace orrery::report
