#include <functional>
#include <thread>

#include "support.hpp"

namespace orrery::testing {
namespace {

class Reductions : public StarpuTest {
 protected:
  Reductions() {
    clear.nbuffers = 1;
    clear.modes[0] = STARPU_W;
    clear.cpu_funcs[0] = [](void** buffers, void* value) {
      std::ranges::fill(numbers_in(buffers[0]), value != nullptr ? *static_cast<int*>(value) : 0);
    };
    sum.nbuffers = 2;
    sum.cpu_funcs[0] = [](void** buffers, void*) {
      const std::span into = numbers_in(buffers[0]);
      std::ranges::transform(into, numbers_in(buffers[1]), into.begin(), std::plus{});
    };
  }

  starpu_codelet clear{};
  starpu_codelet sum{};
};
using ReductionsDeathTest = Reductions;

TEST_F(Reductions, ContributionsJoinTheValueAtTheNextUseAndAtTheEnd) {
  Numbers numbers{1, 2};
  Handle total = borrow(numbers);
  starpu_data_set_reduction_methods(total, &sum, &clear);
  for (int term = 1; term <= 100; ++term) add(total, term, STARPU_REDUX);
  EXPECT_EQ(contents(total), (Numbers{5051, 5052}));
  for (int term = 0; term < 10; ++term) add(total, 1, STARPU_REDUX);
  starpu_data_unregister(total);
  EXPECT_EQ(numbers, (Numbers{5061, 5062}));
}

TEST_F(Reductions, ATaskThatReadsAndWritesEmptyDataSeesItInitialised) {
  int first = 40;
  Handle total = temporary(2);
  starpu_data_set_reduction_methods_with_args(total, &sum, nullptr, &clear, &first);
  run({{total, STARPU_R}, {total, STARPU_W}},
      [](void** buffers) { numbers_in(buffers[1])[0] = numbers_in(buffers[0])[0] + 2; });
  EXPECT_EQ(contents(total), (Numbers{42, 40}));
  starpu_data_unregister(total);
}

TEST_F(Reductions, APrologueMayWaitForAnotherThreadsContribution) {
  Numbers numbers{0};
  Handle total = borrow(numbers);
  starpu_data_set_reduction_methods(total, &sum, &clear);
  std::function<void()> prologue = [&] { std::thread{[&] { add(total, 5, STARPU_REDUX); }}.join(); };
  // It is ready at once, so its prologue runs within this submission.
  starpu_codelet nothing{};
  nothing.nbuffers = 1;
  nothing.modes[0] = STARPU_SCRATCH;
  nothing.cpu_funcs[0] = [](void**, void*) {};
  Handle scratch = temporary(1);
  void (*call)(void*) = [](void* function) { (*static_cast<std::function<void()>*>(function))(); };
  ASSERT_EQ(starpu_task_insert(&nothing, STARPU_SCRATCH, scratch, STARPU_PROLOGUE_CALLBACK, call,
                               STARPU_PROLOGUE_CALLBACK_ARG_NFREE, &prologue, 0),
            0);
  starpu_task_wait_for_all();
  starpu_data_unregister(scratch);
  starpu_data_unregister(total);
  EXPECT_EQ(numbers, Numbers{5});
}

TEST_F(Reductions, InvalidDataCountsAsTheIdentity) {
  Handle total = temporary(1);
  starpu_data_set_reduction_methods(total, &sum, &clear);
  for (int round = 1; round <= 3; ++round) {
    for (int term = 0; term < 10; ++term) add(total, round, STARPU_REDUX);
    EXPECT_EQ(contents(total), Numbers{10 * round});
    starpu_data_invalidate_submit(total);
  }
  starpu_data_unregister(total);
}

TEST_F(Reductions, ChildrenInheritTheMethods) {
  Numbers numbers = counting(4);
  Handle whole = borrow(numbers);
  starpu_data_set_reduction_methods(whole, &sum, &clear);
  const auto halves = plan(whole, 2);
  add(whole, 100, STARPU_REDUX);
  for (int term = 0; term < 10; ++term) add(halves[term % 2], term, STARPU_REDUX);
  starpu_data_unregister(whole);
  EXPECT_EQ(numbers, (Numbers{120, 121, 127, 128}));
}

TEST_F(Reductions, TheInitialisationCodeletPrecedesAFirstRead) {
  Handle handle = temporary(2);
  int start = 40;
  starpu_data_set_reduction_methods_with_args(handle, nullptr, nullptr, &clear, &start);
  add(handle, 1);
  add(handle, 1);
  EXPECT_EQ(contents(handle), (Numbers{42, 42}));
  starpu_data_invalidate_submit(handle);
  EXPECT_EQ(contents(handle), (Numbers{40, 40}));
  starpu_data_unregister(handle);
}

TEST_F(Reductions, EachTaskHasScratchDataOfItsOwn) {
  Handle scratch = temporary(1000);
  Numbers sums(64);
  for (int task = 0; task < 64; ++task) {
    run({{scratch, STARPU_SCRATCH}}, [task, &sums](void** buffers) {
      const std::span room = numbers_in(buffers[0]);
      std::ranges::fill(room, task);
      std::this_thread::yield();
      sums[task] = std::accumulate(room.begin(), room.end(), 0) / 1000;
    });
  }
  starpu_task_wait_for_all();
  EXPECT_EQ(sums, counting(64));
  starpu_data_unregister(scratch);
}

TEST_F(ReductionsDeathTest, AReductionNeedsItsMethods) {
  EXPECT_MISUSE(add(temporary(1), 1, STARPU_REDUX), "starpu_data_set_reduction_methods");
}

TEST_F(Reductions, AReadOfInvalidDataLeavesItInvalid) {
  Handle total = temporary(1);
  starpu_data_set_reduction_methods(total, &sum, &clear);
  for (const int mode : {STARPU_REDUX, STARPU_RW, STARPU_MPI_REDUX}) {
    add(total, 1000, STARPU_R);
    for (int term = 0; term < 3; ++term) add(total, 1, mode);
    EXPECT_EQ(contents(total), Numbers{3});
    starpu_data_invalidate_submit(total);
  }
  starpu_data_unregister(total);
}

}  // namespace
}  // namespace orrery::testing
