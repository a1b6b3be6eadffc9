// An inserted task with only data and values has no `starpu_task` until something asks for one.

#include <numeric>
#include <random>
#include <span>
#include <thread>

#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

using StarpuPlainInsert = StarpuTest;

thread_local void* given_values = nullptr;

/// Performs the `Action*` that is its first value.
starpu_codelet acting{.cpu_funcs = {[](void** /*buffers*/, void* values) {
                        given_values = values;
                        Action* action = nullptr;
                        starpu_codelet_unpack_args(values, &action, nullptr);
                        (*action)();
                      }},
                      .nbuffers = 1,
                      .modes = {STARPU_RW},
                      .name = "acting"};

void insert(Action& action, starpu_data_handle_t handle) {
  const Action* address = &action;
  ASSERT_EQ(starpu_task_insert(&acting, STARPU_RW, handle, STARPU_VALUE, &address, sizeof(void*),
                               STARPU_PRIORITY, 3, STARPU_FLOPS, 2.5, 0),
            0);
}

TEST_F(StarpuPlainInsert, IsAWholeTaskToItsKernel) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  Action look = [&] {
    starpu_task* task = starpu_task_get_current();
    ASSERT_NE(task, nullptr);
    EXPECT_EQ(starpu_task_get_current(), task);
    EXPECT_EQ(std::tie(task->cl, task->handles[0], task->priority, task->flops, task->status),
              std::tuple(&acting, handle, 3, 2.5, STARPU_TASK_RUNNING));
    EXPECT_EQ(STARPU_TASK_GET_MODE(task, 0), STARPU_RW);
    EXPECT_STREQ(task->file, __FILE__);
    Action* action = nullptr;
    starpu_codelet_unpack_args(task->cl_arg, &action);
    EXPECT_EQ(action, &look);
    word_in(task->interfaces[0]) = 7;
  };
  insert(look, handle);
  starpu_data_unregister(handle);
  EXPECT_EQ(word, 7);
}

TEST_F(StarpuPlainInsert, MayPutOffItsEndAndKeepsItsValuesUntilThen) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  starpu_task* held = nullptr;
  void* values = nullptr;
  Action hold = [&] {
    values = given_values;
    starpu_task_end_dep_add(held = starpu_task_get_current(), 1);
  };
  Action nothing = [] {};
  insert(hold, handle);
  for (int round = 0; round < 3; ++round) {
    for (int task = 0; task < 200; ++task) insert(nothing, handle);
    starpu_task_wait_for_n_submitted(1);
  }
  EXPECT_EQ(starpu_task_nsubmitted(), 1);
  Action* action = nullptr;
  EXPECT_EQ(held->cl_arg, values);
  starpu_codelet_unpack_args(values, &action);
  EXPECT_EQ(action, &hold);
  starpu_task_end_dep_release(held);
  starpu_task_wait_for_all();
  EXPECT_EQ(starpu_task_nready(), 0);
  starpu_data_unregister(handle);
}

TEST_F(StarpuPlainInsert, LetsItsKernelTakeOverTheValues) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  void* values = nullptr;
  Action take = [&] {
    values = given_values;
    starpu_task_get_current()->cl_arg_free = 0;
  };
  Action nothing = [] {};
  insert(take, handle);
  for (int task = 0; task < 200; ++task) insert(nothing, handle);
  starpu_data_unregister(handle);
  Action* action = nullptr;
  starpu_codelet_unpack_args(values, &action);
  EXPECT_EQ(action, &take);
  std::free(values);
}

TEST_F(StarpuPlainInsert, IsFoundAsASuccessor) {
  Word word = 1;
  starpu_data_handle_t handle = handle_to(word);
  Action look = [] {
    starpu_task* next = nullptr;
    ASSERT_EQ(starpu_task_get_task_succs(starpu_task_get_current(), 1, &next), 1);
    EXPECT_EQ(std::tie(next->cl, next->status), std::tuple(&append, STARPU_TASK_BLOCKED));
  };
  const int digit = 2;
  starpu_pause();
  insert(look, handle);
  ASSERT_EQ(starpu_task_insert(&append, STARPU_RW, handle, STARPU_VALUE, &digit, sizeof digit, 0), 0);
  starpu_resume();
  starpu_data_unregister(handle);
  EXPECT_EQ(word, 12);
}

TEST_F(StarpuPlainInsert, CountsInAProfileThatBeginsAfterIt) {
  Word word = 0;
  starpu_data_handle_t handle = handle_to(word);
  Action rest = [] { std::this_thread::sleep_for(std::chrono::milliseconds{2}); };
  starpu_pause();
  insert(rest, handle);
  starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
  starpu_resume();
  starpu_task_wait_for_all();
  double executing = 0;
  for (int worker = 0; worker < conf.ncpus; ++worker) {
    starpu_profiling_worker_info info{};
    starpu_profiling_worker_get_info(worker, &info);
    executing += starpu_timing_timespec_to_us(&info.executing_time);
  }
  EXPECT_GE(executing, 2000);
  starpu_data_unregister(handle);
}

#define APPEND_TO(handle) &append, STARPU_RW, handle

TEST_F(StarpuPlainInsert, TakesItsCodeletFromAMacroWithFurtherArguments) {
  Word word = 1;
  starpu_data_handle_t handle = handle_to(word);
  const int digit = 2;
  ASSERT_EQ(starpu_task_insert(APPEND_TO(handle), STARPU_VALUE, &digit, sizeof digit, 0), 0);
  starpu_data_unregister(handle);
  EXPECT_EQ(word, 12);
}

Word mix(Word into, Word from, std::span<const unsigned char> bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), into ^ (from >> 3),
                         [](Word sum, unsigned char byte) { return sum * 31 + byte; });
}

/// Its one value is bytes. It asks for its task if the first is odd.
void mix_kernel(void** buffers, void* values) {
  starpu_codelet_pack_arg_data state{};
  void* first = nullptr;
  std::size_t count = 0;
  starpu_codelet_unpack_arg_init(&state, values, 0);
  starpu_codelet_pick_arg(&state, &first, &count);
  const std::span bytes{static_cast<const unsigned char*>(first), count};
  if (bytes[0] % 2 != 0) buffers = starpu_task_get_current()->interfaces;
  word_in(buffers[0]) = mix(word_in(buffers[0]), word_in(buffers[1]), bytes);
}

TEST_F(StarpuPlainInsert, WithValuesOfAnySizeGivesWhatASequentialRunDoes) {
  starpu_codelet codelet{.cpu_funcs = {mix_kernel}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}};
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    std::mt19937_64 random{seed};
    std::array<Word, 6> words{1, 2, 3, 4, 5, 6};
    std::array expected = words;
    std::array<starpu_data_handle_t, words.size()> handles{};
    std::ranges::transform(words, handles.begin(), handle_to);
    for (int task = 0; task < 3000; ++task) {
      const std::size_t into = random() % words.size();
      const std::size_t from = random() % words.size();
      std::vector<unsigned char> bytes(1 + random() % (task % 2 != 0 ? 12 : 300));
      std::ranges::generate(bytes, std::ref(random));
      expected[into] = mix(expected[into], expected[from], bytes);
      starpu_task* built = nullptr;
      if (random() % 4 == 0) {
        built = starpu_task_build(&codelet, STARPU_RW, handles[into], STARPU_R, handles[from], STARPU_VALUE,
                                  bytes.data(), bytes.size(), 0);
      }
      ASSERT_EQ(built != nullptr
                    ? starpu_task_submit(built)
                    : starpu_task_insert(&codelet, STARPU_RW, handles[into], STARPU_R, handles[from],
                                         STARPU_VALUE, bytes.data(), bytes.size(), 0),
                0);
    }
    starpu_task_wait_for_all();
    EXPECT_EQ(starpu_task_nready(), 0);
    std::ranges::for_each(handles, starpu_data_unregister);
    EXPECT_EQ(words, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace orrery::testing
