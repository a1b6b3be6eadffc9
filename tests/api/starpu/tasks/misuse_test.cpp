#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

class StarpuMisuse : public StarpuTest {
 protected:
  static void run(starpu_task* task) {
    starpu_task_submit(task);
    starpu_task_wait_for_all();
  }

  Word word = 0;
  Action nothing = [] {};
};

TEST_F(StarpuMisuse, ACycleOfTagsNamesItsTasksAndLines) {
  starpu_tag_declare_deps(1, 1, starpu_tag_t{2});
  starpu_tag_declare_deps(2, 1, starpu_tag_t{1});
  EXPECT_MISUSE(
      {
        starpu_task_submit(tagged(performing(nothing), 1));
        run(tagged(appending(handle_to(word), 1), 2));
      },
      "deadlock: .*'(append|perform)' .*misuse_test.cpp:[0-9]+. waits for '(append|perform)' .*tag [12]");
}

TEST_F(StarpuMisuse, ATagThatNeverComesIsAStall) {
  starpu_shutdown();
  set_variable("ORRERY_STALL_ABORT", "1");
  ASSERT_EQ(starpu_init(&conf), 0);
  starpu_tag_declare_deps(1, 1, starpu_tag_t{42});
  EXPECT_MISUSE(run(tagged(performing(nothing), 1)),
                "starpu_task_wait_for_all, where 'perform' .*waits for tag 42");
  EXPECT_MISUSE(starpu_tag_wait(43), "starpu_tag_wait for tag 43");
}

TEST_F(StarpuMisuse, AnAcquireThatIsNeverReleasedIsADeadlock) {
  starpu_data_handle_t handle = handle_to(word);
  EXPECT_MISUSE(
      {
        starpu_data_acquire(handle, STARPU_R);
        run(appending(handle, 1));
      },
      "deadlock: .*'append' .*misuse_test.cpp.* release");
}

TEST_F(StarpuMisuse, AWaitInsideATaskIsRefused) {
  Action wait = starpu_task_wait_for_all;
  EXPECT_MISUSE(run(performing(wait)), "starpu_task_wait_for_all is not allowed inside a task");
}

TEST_F(StarpuMisuse, AReadOfDataThatWasNeverWrittenFails) {
  starpu_data_handle_t handle = nullptr;
  starpu_variable_data_register(&handle, -1, 0, sizeof(Word));
  EXPECT_MISUSE(run(appending(handle, 1)), "'append'.*never written");
}

TEST_F(StarpuMisuse, AnExceptionInAKernelDoesNotCrossIntoC) {
  Action raise = [] { throw std::runtime_error{"no luck"}; };
  EXPECT_MISUSE(run(performing(raise)), "'perform'.*no luck");
}

TEST_F(StarpuMisuse, AMalformedTaskIsRefused) {
  EXPECT_MISUSE(run(appending(nullptr, 1)), "no handle for buffer 0");
  EXPECT_MISUSE(starpu_task_insert(&append, STARPU_R, handle_to(word), 0), "another mode");
  EXPECT_MISUSE(starpu_task_insert(&append, 12345678, 0), "misuse_test.cpp:[0-9]+. has the unknown word");
  EXPECT_MISUSE(
      {
        starpu_pause();
        starpu_task* task = performing(nothing);
        starpu_task_submit(task);
        run(task);
      },
      "submitted again before it has ended");
}

TEST_F(StarpuUnstartedTest, ACallBeforeTheStartIsRefused) {
  EXPECT_MISUSE(starpu_task_insert(&starpu_codelet_nop, 0), "starpu_init must be called first");
}

}  // namespace
}  // namespace orrery::testing
