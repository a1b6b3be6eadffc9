#include <gmock/gmock.h>

#include <csignal>
#include <map>
#include <set>

#include "support/codelets.hpp"
#include "support/random_program.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"
#include "support/trace_events.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

/// In microseconds: an end is the sum of two rounded numbers.
constexpr double rounding = 0.0021;

struct Trace : ::testing::Test {
  Settings traced() const { return {.trace = file}; }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "run.json";
};

double end_of(const Json& event) { return event["ts"].get<double>() + event.value("dur", 0.0); }

void expect_tasks_on_cores_to_follow_their_predecessors(const TraceEvents& trace, int cpus) {
  std::map<std::pair<int, int>, double> ends;
  for (const Json& task : trace.of("task"))
    EXPECT_TRUE(ends.emplace(std::pair{task["pid"], task["args"]["id"]}, end_of(task)).second) << task;
  for (const Json& task : trace.of("task")) {
    if (task["args"]["worker"] >= cpus) continue;
    for (const int before : task["args"]["after"]) {
      const auto found = ends.find({task["pid"], before});
      EXPECT_TRUE(found == ends.end() || found->second <= task["ts"].get<double>() + rounding) << task;
    }
  }
}

void expect_flows_to_go_forward(const TraceEvents& trace) {
  std::map<std::string, double> starts;
  for (const Json& flow : trace.where("ph", "s")) EXPECT_TRUE(starts.emplace(flow["id"], flow["ts"]).second);
  const auto arrivals = trace.where("ph", "f");
  EXPECT_EQ(arrivals.size(), starts.size());
  for (const Json& flow : arrivals) EXPECT_LE(starts.at(flow["id"]), flow["ts"].get<double>()) << flow;
}

TEST_F(Trace, OfARandomProgramHasEachTaskOnceAndInOrder) {
  for_each_seed(12, [&](std::uint64_t seed) {
    World world{.ranks = 1 + static_cast<int>(seed % 3),
                .devices = static_cast<int>(seed % 2),
                .threads = seed % 4 < 2,
                .seed = seed,
                .settings = {.policy = policy_for(seed), .trace = file}};
    std::atomic<std::uint64_t> tasks{0};
    run_world(world, [&](Runtime& runtime) {
      check_random_program(runtime, seed);
      runtime.wait();
      tasks += tasks_run(runtime);
    });
    const TraceEvents trace{file};
    EXPECT_EQ(trace.all().front()["args"],
              (Json{{"version", 1}, {"ranks", world.ranks}, {"simulated", !world.threads}}));
    EXPECT_THAT(trace.named("orrery_end"), SizeIs(world.ranks));
    EXPECT_THAT(trace.of("task"), SizeIs(tasks.load()));
    expect_tasks_on_cores_to_follow_their_predecessors(trace, world.cpus);
    expect_flows_to_go_forward(trace);
  });
}

TEST_F(Trace, ShowsATaskBehindAFailedOneOnADeviceAsSkipped) {
  run_world({.cpus = 0, .devices = 1, .settings = traced()}, [](Runtime& runtime) {
    const auto x = number(runtime, 1);
    runtime.submit(explode(x));
    runtime.submit(add(x, x));
    EXPECT_THROW(runtime.wait(), TaskError);
  });
  const TraceEvents trace{file};
  EXPECT_EQ(trace.named("explode").at(0)["cat"], "task");
  EXPECT_EQ(trace.named("add").at(0)["cat"], "node");
}

TEST_F(Trace, GivesATaskItsLineItsTimeAndAWriterThatHasLongFinished) {
  int line = 0;
  simulate({{.settings = traced(), .cpu_pace = [](auto&) { return 0.25; }}}, [&](Runtime& runtime, auto&) {
    const auto x = number(runtime, 1);
    runtime.wait();
    line = __LINE__ + 1;
    runtime.submit(add(x, x), {.priority = 3});
  });
  const TraceEvents trace{file};
  const Json task = trace.named("add").at(0);
  EXPECT_NEAR(task["dur"], 250'000, rounding);
  EXPECT_THAT(task["args"]["source"].get<std::string>(), EndsWith("trace_test.cpp:" + std::to_string(line)));
  EXPECT_EQ(task["args"]["priority"], 3);
  EXPECT_EQ(task["args"]["after"], Json::array({trace.named("set").at(0)["args"]["id"]}));
}

TEST_F(Trace, HasCopiesMessagesAndMemoryWithTheirSizes) {
  run_world({.ranks = 2, .cpus = 0, .devices = 1, .settings = traced()}, [](Runtime& runtime) {
    const auto x = runtime.create<Numbers>({5000}, {.owner = 0});
    runtime.submit(fill(x, 1));
    runtime.submit(total(x, runtime.create<Number>({}, {.owner = 1})));
  });
  const TraceEvents trace{file};
  const Json send = trace.of("send").at(0);
  EXPECT_EQ((Json{send["pid"], send["args"]["peer"], send["args"]["bytes"]}), (Json{0, 1, 20'000}));
  std::vector<Json> copies;
  for (const Json& copy : trace.of("copy")) copies.push_back({copy["pid"], copy["args"]});
  EXPECT_THAT(copies, ::testing::IsSupersetOf({Json{0, {{"from", 1}, {"to", 0}, {"bytes", 20'000}}},
                                               Json{1, {{"from", 0}, {"to", 1}, {"bytes", 20'000}}}}));
  int peak = 0;
  for (const Json& sample : trace.of("memory")) peak = std::max<int>(peak, sample["args"]["host"]);
  EXPECT_THAT(peak, AllOf(::testing::Ge(20'000), ::testing::Lt(30'000)));
}

TEST_F(Trace, KeepsMarksAndNamesAsText) {
  static constexpr const char* name = "a\"},\\\n{größe}";
  simulate({{.settings = traced()}}, [](Runtime& runtime, const Timer& timer) {
    const TraceSpan span = runtime.span(name);
    runtime.submit(task(name, [] {}));
    timer.sleep(2);
    runtime.mark("not UTF-8: \xff");
  });
  const TraceEvents trace{file};
  EXPECT_EQ(trace.of("task").at(0)["name"], name);
  const auto marks = trace.of("mark");
  ASSERT_THAT(marks, SizeIs(2));
  EXPECT_EQ((Json{marks[0]["ph"], marks[0]["name"]}), (Json{"i", "not UTF-8: \ufffd"}));
  EXPECT_EQ((Json{marks[1]["name"], marks[1]["dur"]}), (Json{name, 2e6}));
}

TEST_F(Trace, IsWrittenWhileTheRunGoesOn) {
  run_world({.settings = traced()}, [&](Runtime& runtime) {
    const auto x = number(runtime, 0);
    for (int i = 0; i < 2000; ++i) runtime.submit(add(x, x));
    runtime.wait();
    const TraceEvents trace{file};
    EXPECT_GT(trace.of("task").size(), 1500U);
    EXPECT_THAT(trace.named("orrery_end"), IsEmpty());
  });
}

TEST_F(Trace, NamesAFailure) {
  run_world({.settings = traced()}, [](Runtime& runtime) {
    runtime.submit(explode(number(runtime, 1)));
    EXPECT_THROW(runtime.wait(), TaskError);
  });
  EXPECT_EQ(TraceEvents{file}.named("explode").at(0)["args"]["failed"], "no luck");
}

TEST_F(Trace, OfAProgramThatEndsEarlyHasWhatItHad) {
  const auto run_until = [&](const std::function<void()>& end) {
    run_world({.settings = traced()}, [&](Runtime& runtime) {
      runtime.get(number(runtime, 1));
      end();
    });
  };
  const auto expect_one_task_and_no_end = [&] {
    EXPECT_THAT(TraceEvents{file}.of("task"), SizeIs(1));
    EXPECT_THAT(TraceEvents{file}.named("orrery_end"), IsEmpty());
    std::filesystem::remove(file);
  };
  EXPECT_EXIT(run_until([] { std::exit(4); }), ::testing::ExitedWithCode(4), "");
  expect_one_task_and_no_end();
  EXPECT_EXIT(run_until(std::terminate), ::testing::KilledBySignal(SIGABRT), "");
  expect_one_task_and_no_end();
}

TEST_F(Trace, FollowsTheLowestRankThatAsksForOne) {
  simulate({{}, {.settings = traced()}, {.settings = {.trace = folder.path() / "other.json"}}},
           [](Runtime&, auto&) {});
  EXPECT_THAT(TraceEvents{file}.named("orrery_end"), SizeIs(3));
  EXPECT_FALSE(exists(folder.path() / "other.json"));
}

TEST_F(Trace, ThatCannotBeWrittenIsAnErrorAtTheStart) {
  for (const auto& path : {folder.path(), folder.path() / "absent" / "run.json"}) {
    EXPECT_THAT(message_of<SettingError>(
                    [&] { run_world({.ranks = 2, .settings = {.trace = path}}, [](Runtime&) { FAIL(); }); }),
                HasSubstr("cannot write the trace \"" + path.native()));
  }
}

TEST_F(Trace, ThatFailsLaterLetsTheRunGoOn) {
  ::testing::internal::CaptureStderr();
  run_world({.settings = traced()}, [&](Runtime& runtime) {
    std::filesystem::remove(file);
    create_directory(file);
    const auto one = number(runtime, 1);
    const auto sum = number(runtime, 0);
    for (int i = 0; i < 2000; ++i) runtime.submit(add(one, sum));
    EXPECT_EQ(runtime.get(sum), 2000);
  });
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::MatchesRegex("orrery: cannot write the trace [^\n]*the run goes on\n"));
}

TEST(TraceStatistics, GiveWorkersLinksEvictionsAndTheModelsError) {
  static constexpr Codelet<InOut<Numbers>> work{
      .name = "work", .cpu = [](auto) {}, .flops = [](auto) { return 1e9; }};
  devices::SimulatedSpec device{.compute_streams = 1};
  device.hardware.worker.memory = 6000;
  device.hardware.task_latency = 0;
  ::testing::internal::CaptureStderr();
  simulate({{.settings = {.cpus = 0, .stats = 1}, .devices = {device}}, {}}, [](Runtime& runtime, auto&) {
    std::vector<Handle<Numbers>> blocks;
    for (int i = 0; i < 3; ++i) {
      runtime.submit(fill(blocks.emplace_back(runtime.create<Numbers>({1000}, {.owner = 0})), i));
      runtime.submit(work(blocks.back()));
      runtime.wait();
    }
    runtime.submit(total(blocks[0], runtime.create<Number>({}, {.owner = 1})));
  });
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("statistics of rank 0"), HasSubstr("statistics of rank 1"),
                    ContainsRegex("simulated 0 +6 +0.0030 +[0-9.]+% +(999|1000)"),
                    ContainsRegex("simulated 0 to host +8000\n"), ContainsRegex("rank 0 to rank 1 +4000\n"),
                    ContainsRegex("\"work\" on simulated +3 +[0-9] +[0-9.]+% +0.003[0-9] +0.0030"),
                    HasSubstr("messages 1, evictions 2")));
}

}  // namespace
}  // namespace orrery::testing
