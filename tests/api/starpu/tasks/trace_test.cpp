#include <fstream>

#include "api/starpu/tasks/codelets.hpp"
#include "support/messages_of.hpp"
#include "support/trace_events.hpp"

namespace orrery::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

using StarpuTrace = StarpuUnstartedTest;

TEST_F(StarpuTrace, HasTasksWithTheirLinesAndTheProgramsMarks) {
  set_variable("ORRERY_TRACE", home.path() / "run.json");
  ASSERT_EQ(starpu_init(&conf), 0);
  EXPECT_EQ(starpu_fxt_is_enabled(), 1);
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  starpu_fxt_start_profiling();
  starpu_iteration_push(7);
  const int line = __LINE__ + 1;
  ASSERT_EQ(starpu_task_submit(appending(handle, 1)), 0);
  starpu_fxt_trace_user_event_string("half way");
  starpu_iteration_pop();
  starpu_data_unregister(handle);
  starpu_fxt_stop_profiling();
  starpu_shutdown();

  const TraceEvents trace{home.path() / "run.json"};
  EXPECT_THAT(trace.named("append").at(0)["args"]["source"].get<std::string>(),
              EndsWith("trace_test.cpp:" + std::to_string(line)));
  std::vector<std::string> marks;
  for (const auto& mark : trace.of("mark")) marks.push_back(mark["name"]);
  EXPECT_THAT(marks, ElementsAre("half way", "iteration 7", "run"));
}

TEST_F(StarpuTrace, IsOffUnlessItIsAskedFor) {
  ASSERT_EQ(starpu_init(&conf), 0);
  starpu_fxt_trace_user_event(1);
  EXPECT_EQ(starpu_fxt_is_enabled(), 0);
}

using StarpuPrediction = StarpuUnstartedTest;

TEST_F(StarpuPrediction, RunsNoKernelAndTellsVirtualTime) {
  std::ofstream{home.path() / "m.json"} << R"({"cores": 3, "cpu": {"gflops": 1}})";
  set_variable("ORRERY_PREDICT", home.path() / "m.json");
  Action must_not_run = [] { ADD_FAILURE() << "a kernel ran"; };
  const auto messages = messages_of([&] {
    ASSERT_EQ(starpu_init(&conf), 0);
    const double start = starpu_timing_now();
    for (int i = 0; i < 6; ++i) {
      starpu_task* task = performing(must_not_run);
      task->flops = 100e9;
      ASSERT_EQ(starpu_task_submit(task), 0);
    }
    starpu_task_wait_for_all();
    starpu_sleep(1000);
    EXPECT_NEAR(starpu_timing_now() - start, 1200e6, 1e4);
    starpu_shutdown();
  });
  EXPECT_THAT(messages, Contains(HasSubstr("predicted (simulated): 1200 s")));
}

}  // namespace
}  // namespace orrery::testing
