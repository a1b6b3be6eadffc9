#include <numeric>

#include "api/starpu/tasks/codelets.hpp"

namespace orrery::testing {
namespace {

using StarpuInsert = StarpuTest;

/// Adds all the other buffers to the first.
void add_up(void** buffers, void* /*values*/) {
  for (unsigned i = 1; i < STARPU_TASK_GET_NBUFFERS(starpu_task_get_current()); ++i)
    word_in(buffers[0]) += word_in(buffers[i]);
}

TEST_F(StarpuInsert, TakesAnyNumberOfBuffers) {
  std::array<Word, 3 * STARPU_NMAXBUFS> words{};
  std::iota(words.begin(), words.end(), 0);
  std::vector<starpu_data_descr> uses;
  uses.reserve(words.size());
  for (Word& word : words) uses.push_back({handle_to(word), STARPU_R});
  starpu_codelet variable{.cpu_funcs = {add_up}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
  starpu_codelet fixed{.cpu_funcs = {add_up}, .nbuffers = 3, .modes = {STARPU_RW, STARPU_R, STARPU_R}};
  std::array three{uses[0].handle, uses[4].handle, uses[6].handle};
  ASSERT_EQ(starpu_task_insert(&variable, STARPU_RW, uses[0].handle, STARPU_DATA_MODE_ARRAY, &uses[1], 23, 0),
            0);
  ASSERT_EQ(starpu_insert_task(&fixed, STARPU_DATA_ARRAY, three.data(), 3, 0), 0);
  for (const starpu_data_descr& use : uses) starpu_data_unregister(use.handle);
  starpu_task_wait_for_all();
  EXPECT_EQ(words[0], 23 * 24 / 2 + 10);
}

TEST_F(StarpuInsert, FillsTheFieldsOfItsWords) {
  int argument = 0;
  starpu_task* task =
      starpu_task_build(&starpu_codelet_nop, STARPU_PRIORITY, 4, STARPU_FLOPS, 2.5, STARPU_NAME, "named",
                        STARPU_TAG_ONLY, starpu_tag_t{1} << 40, STARPU_EXECUTE_WHERE, STARPU_CPU,
                        STARPU_EXECUTE_ON_WORKER, 2, STARPU_CALLBACK_WITH_ARG_NFREE, perform, &argument,
                        STARPU_SEQUENTIAL_CONSISTENCY, 0, STARPU_TASK_COLOR, 7, 0);
  EXPECT_EQ(std::tie(task->priority, task->flops, task->tag_id, task->where, task->workerid,
                     task->callback_arg, task->color),
            std::tuple(4, 2.5, starpu_tag_t{1} << 40, static_cast<int>(STARPU_CPU), 2U,
                       static_cast<void*>(&argument), 7U));
  EXPECT_STREQ(starpu_task_get_name(task), "named");
  EXPECT_TRUE(task->execute_on_a_specific_worker && !task->use_tag && !task->sequential_consistency);
  starpu_task_destroy(task);
}

TEST_F(StarpuInsert, PacksValuesThatComeBackWholeOrOneByOne) {
  const char letter = 'x';
  const std::vector<double> many(100, 0.5);
  const Word last = 77;
  void* packed = nullptr;
  std::size_t bytes = 0;
  starpu_codelet_pack_args(&packed, &bytes, STARPU_VALUE, &letter, sizeof letter, STARPU_VALUE, many.data(),
                           100 * sizeof(double), STARPU_VALUE, &last, sizeof last, 0);

  char first = 0;
  std::vector<double> second(100);
  Word third = 0;
  std::vector<char> rest(bytes);
  starpu_codelet_unpack_args_and_copyleft(packed, rest.data(), rest.size(), &first, nullptr);
  starpu_codelet_unpack_args(rest.data(), second.data(), &third);
  EXPECT_EQ(std::tie(first, second, third), std::tie(letter, many, last));

  starpu_codelet_pack_arg_data state{};
  void* copy = nullptr;
  std::size_t size = 0;
  starpu_codelet_unpack_arg_init(&state, packed, bytes);
  starpu_codelet_unpack_discard_arg(&state);
  starpu_codelet_dup_arg(&state, &copy, &size);
  starpu_codelet_unpack_arg(&state, &(third = 0), sizeof third);
  starpu_codelet_unpack_arg_fini(&state);
  EXPECT_EQ(size, 100 * sizeof(double));
  EXPECT_EQ(static_cast<double*>(copy)[99], 0.5);
  EXPECT_EQ(third, last);
  std::free(copy);
  std::free(packed);
}

TEST_F(StarpuInsert, TheOlderFieldsWork) {
  Word sum = 1;
  Word term = 2;
  starpu_codelet codelet{.where = STARPU_CPU | STARPU_CUDA, .cpu_func = add_up, .nbuffers = 2};
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->buffers[0] = {handle_to(sum), STARPU_RW};
  task->buffers[1] = {handle_to(term), STARPU_R};
  ASSERT_EQ(starpu_task_submit(task), 0);
  starpu_shutdown();
  EXPECT_EQ(sum, 3);
}

TEST_F(StarpuInsert, AnOperandWithNoModeIsSkippedAndANullBufferFollowsTheLast) {
  starpu_codelet count{.cpu_funcs = {[](void** buffers, void*) {
                         for (void** buffer = buffers; *buffer != nullptr; ++buffer) ++word_in(buffers[0]);
                       }},
                       .nbuffers = STARPU_VARIABLE_NBUFFERS};
  Word other = 0;
  std::vector<starpu_data_descr> uses(2 * static_cast<std::size_t>(STARPU_NMAXBUFS),
                                      {handle_to(other), STARPU_R});
  for (const int more : {0, 1, STARPU_NMAXBUFS - 1, STARPU_NMAXBUFS}) {
    Word seen = 0;
    starpu_data_handle_t handle = handle_to(seen);
    ASSERT_EQ(starpu_task_insert(&count, STARPU_RW, handle, STARPU_NONE, nullptr, STARPU_DATA_MODE_ARRAY,
                                 uses.data(), more, 0),
              0);
    starpu_data_unregister(handle);
    EXPECT_EQ(seen, 1 + more);
  }
}

}  // namespace
}  // namespace orrery::testing
