#pragma once

#include <cstdint>
#include <functional>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {

using Word = std::uint64_t;

inline Word& word_in(void* buffer) { return *reinterpret_cast<Word*>(STARPU_VARIABLE_GET_PTR(buffer)); }

inline starpu_data_handle_t handle_to(Word& word) {
  starpu_data_handle_t handle = nullptr;
  starpu_variable_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(&word),
                                sizeof word);
  return handle;
}

/// Appends its value to the word as a decimal digit, so the word tells the order.
inline starpu_codelet append{.cpu_funcs = {[](void** buffers, void* values) {
                               int digit = 0;
                               starpu_codelet_unpack_args(values, &digit);
                               word_in(buffers[0]) = word_in(buffers[0]) * 10 + digit;
                             }},
                             .nbuffers = 1,
                             .modes = {STARPU_RW},
                             .name = "append"};

inline starpu_task* appending(starpu_data_handle_t word, int digit) {
  return starpu_task_build(&append, STARPU_RW, word, STARPU_VALUE, &digit, sizeof digit, 0);
}

using Action = std::function<void()>;

inline void perform(void* action) { (*static_cast<Action*>(action))(); }

/// A task that performs the action, which must outlive it.
inline starpu_task* performing(Action& action) {
  static starpu_codelet codelet{.cpu_funcs = {[](void**, void* argument) { perform(argument); }},
                                .name = "perform"};
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->cl_arg = &action;
  return task;
}

inline starpu_task* tagged(starpu_task* task, starpu_tag_t tag) {
  task->use_tag = 1;
  task->tag_id = tag;
  return task;
}

}  // namespace orrery::testing
