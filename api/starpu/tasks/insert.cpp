#include "tasks/insert.hpp"

#include <fmt/format.h>

#include <orrery/error.hpp>

#include "descriptors/codelet.hpp"
#include "tasks/job.hpp"

namespace orrery::starpu {
namespace {

/// Reads one argument list into a task.
class Reader {
 public:
  Reader(starpu_task& task, ArgumentList& list, bool is_repeat)
      : task_{task}, is_repeat_{is_repeat}, list_{list} {
    starpu_codelet_pack_arg_init(&values_);
  }

  InsertExtras read() {
    while (const int word = list_.next_literal<int>()) {
      if (read_plain(word)) continue;
      extras_.is_plain = false;
      if (!read_arguments_block(word) && !read_callback(word) && !read_placement(word) && !read_order(word) &&
          !read_label(word))
        refuse(fmt::format("has the unknown word {:#x} in its arguments; the list must end with 0", word));
    }
    task_.nbuffers = buffers_;
    if (is_repeat_) disown_arguments(task_);
    if (task_.cl != nullptr && buffers_ != 0 && buffers_ < task_.cl->nbuffers)
      refuse(fmt::format("is given {} of its codelet's {} buffers", buffers_, task_.cl->nbuffers));
    if (values_.nargs == 0) return extras_;
    if (task_.cl_arg != nullptr) refuse("has both STARPU_VALUE and STARPU_CL_ARGS");
    starpu_codelet_pack_arg_fini(&values_, &task_.cl_arg, &task_.cl_arg_size);
    task_.cl_arg_free = 1;
    return extras_;
  }

 private:
  template <class T>
  T next() {
    return list_.next<T>();
  }

  template <class T>
  bool next(T& field) {
    field = next<T>();
    return true;
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw UsageError{fmt::format("task '{}' ({}:{}) {}", name_of(task_),
                                 task_.file != nullptr ? task_.file : "", task_.line, reason)};
  }

  bool read_plain(int word) {
    switch (word) {
      case STARPU_PRIORITY: return next(task_.priority);
      case STARPU_FLOPS: return next(task_.flops);
      case STARPU_TASK_FILE: return next(task_.file);
      case STARPU_TASK_LINE: return next(task_.line);
      default: return read_data(word);
    }
  }

  bool read_arguments_block(int word) {
    if (word != STARPU_CL_ARGS && word != STARPU_CL_ARGS_NFREE) return false;
    task_.cl_arg_free = word == STARPU_CL_ARGS ? 1 : 0;
    next(task_.cl_arg);
    task_.cl_arg_size = list_.next_literal<std::size_t>();
    return true;
  }

  bool read_data(int word) {
    if (word > 0 && word < STARPU_ACCESS_MODE_MAX) {
      starpu_task_insert_data_process_arg(task_.cl, &task_, &allocated_, &buffers_, word,
                                          next<starpu_data_handle_t>());
    } else if (word == STARPU_VALUE) {
      const void* value = next<void*>();
      if (const auto bytes = list_.next_literal<std::size_t>(); !is_repeat_)
        starpu_codelet_pack_arg(&values_, value, bytes);
    } else if (word == STARPU_DATA_ARRAY) {
      auto* handles = next<starpu_data_handle_t*>();
      starpu_task_insert_data_process_array_arg(task_.cl, &task_, &allocated_, &buffers_, next<int>(),
                                                handles);
    } else if (word == STARPU_DATA_MODE_ARRAY) {
      auto* uses = next<starpu_data_descr*>();
      starpu_task_insert_data_process_mode_array_arg(task_.cl, &task_, &allocated_, &buffers_, next<int>(),
                                                     uses);
    } else {
      return false;
    }
    return true;
  }

  bool read_callback(int word) {
    switch (word) {
      case STARPU_CALLBACK: return next(task_.callback_func);
      case STARPU_CALLBACK_ARG: task_.callback_arg_free = 1; [[fallthrough]];
      case STARPU_CALLBACK_ARG_NFREE: return next(task_.callback_arg);
      case STARPU_CALLBACK_WITH_ARG: task_.callback_arg_free = 1; [[fallthrough]];
      case STARPU_CALLBACK_WITH_ARG_NFREE: return next(task_.callback_func) && next(task_.callback_arg);
      case STARPU_EPILOGUE_CALLBACK: return next(task_.epilogue_callback_func);
      case STARPU_EPILOGUE_CALLBACK_ARG: task_.epilogue_callback_arg_free = 1; [[fallthrough]];
      case STARPU_EPILOGUE_CALLBACK_ARG_NFREE: return next(task_.epilogue_callback_arg);
      case STARPU_PROLOGUE_CALLBACK: return next(task_.prologue_callback_func);
      case STARPU_PROLOGUE_CALLBACK_ARG: task_.prologue_callback_arg_free = 1; [[fallthrough]];
      case STARPU_PROLOGUE_CALLBACK_ARG_NFREE: return next(task_.prologue_callback_arg);
      case STARPU_PROLOGUE_CALLBACK_POP: return next(task_.prologue_callback_pop_func);
      case STARPU_PROLOGUE_CALLBACK_POP_ARG: task_.prologue_callback_pop_arg_free = 1; [[fallthrough]];
      case STARPU_PROLOGUE_CALLBACK_POP_ARG_NFREE: return next(task_.prologue_callback_pop_arg);
      default: return false;
    }
  }

  bool read_placement(int word) {
    switch (word) {
      case STARPU_SCHED_CTX: return next(task_.sched_ctx);
      case STARPU_HYPERVISOR_TAG: return next(task_.hypervisor_tag);
      case STARPU_POSSIBLY_PARALLEL: return next(task_.possibly_parallel);
      case STARPU_TASK_SCHED_DATA: return next(task_.sched_data);
      case STARPU_WORKER_ORDER: return next(task_.workerorder);
      case STARPU_TASK_WORKERIDS: return next(task_.workerids_len) && next(task_.workerids);
      case STARPU_EXECUTE_ON_DATA: return next(extras_.execute_on_data);
      case STARPU_EXECUTE_ON_NODE: return next(extras_.execute_on_node.emplace());
      case STARPU_NODE_SELECTION_POLICY: return next(extras_.node_selection_policy.emplace());
      case STARPU_EXECUTE_WHERE:
        task_.where = static_cast<std::int32_t>(list_.next_literal<unsigned long long>());
        return true;
      case STARPU_EXECUTE_ON_WORKER:
        if (const int worker = next<int>(); worker >= 0) {
          task_.workerid = worker;
          task_.execute_on_a_specific_worker = 1;
        }
        return true;
      default: return false;
    }
  }

  bool read_order(int word) {
    switch (word) {
      case STARPU_TAG: task_.use_tag = 1; [[fallthrough]];
      case STARPU_TAG_ONLY: return next(task_.tag_id);
      case STARPU_HANDLES_SEQUENTIAL_CONSISTENCY: return next(task_.handles_sequential_consistency);
      case STARPU_SEQUENTIAL_CONSISTENCY:
        task_.sequential_consistency = next<int>() != 0 ? 1 : 0;
        return true;
      case STARPU_TASK_SYNCHRONOUS: task_.synchronous = next<int>() != 0 ? 1 : 0; return true;
      case STARPU_TASK_END_DEP: starpu_task_end_dep_add(&task_, next<int>()); return true;
      case STARPU_TASK_DEPS_ARRAY:
      case STARPU_TASK_END_DEPS_ARRAY: {
        const auto declare = word == STARPU_TASK_DEPS_ARRAY ? starpu_task_declare_deps_array
                                                            : starpu_task_declare_end_deps_array;
        const auto count = next<unsigned>();
        declare(&task_, is_repeat_ ? 0 : count, next<starpu_task**>());
        return true;
      }
      default: return false;
    }
  }

  bool read_label(int word) {
    switch (word) {
      case STARPU_NAME: return next(task_.name);
      case STARPU_TASK_COLOR: return next(task_.color);
      case STARPU_TASK_PROFILING_INFO: return next(task_.profiling_info);
      case STARPU_TASK_NO_SUBMITORDER: task_.no_submitorder = next<int>() != 0 ? 1 : 0; return true;
      default: return false;
    }
  }

  starpu_task& task_;
  bool is_repeat_;
  ArgumentList& list_;
  starpu_codelet_pack_arg_data values_{};
  int buffers_ = 0;
  int allocated_ = 0;
  InsertExtras extras_;
};

void set(starpu_task& task, starpu_codelet* codelet, std::va_list given) {
  ArgumentList list{given};
  guarded([&] { read_arguments(task, codelet, list); });
}

int insert(starpu_codelet* codelet, ArgumentList&& list) {
  starpu_task& task = *starpu_task_create();
  const int error =
      guarded([&] { return submit(task, {}, {.is_plain = read_arguments(task, codelet, list).is_plain}); });
  if (error != 0) starpu_task_destroy(&task);
  return error;
}

}  // namespace

InsertExtras read_arguments(starpu_task& task, starpu_codelet* codelet, ArgumentList& list, bool is_repeat) {
  task.cl = codelet;
  return Reader{task, list, is_repeat}.read();
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_task_set(starpu_task* task, starpu_codelet* cl, ...) {
  std::va_list list;
  va_start(list, cl);
  set(*task, cl, list);
  va_end(list);
  return 0;
}

starpu_task* starpu_task_build(starpu_codelet* cl, ...) {
  std::va_list list;
  va_start(list, cl);
  starpu_task* task = starpu_task_create();
  set(*task, cl, list);
  va_end(list);
  return task;
}

int(starpu_task_insert)(starpu_codelet* cl, ...) {
  std::va_list list;
  va_start(list, cl);
  const int error = insert(cl, ArgumentList{list});
  va_end(list);
  return error;
}

[[gnu::alias("starpu_task_insert")]] int(starpu_insert_task)(starpu_codelet* cl, ...);

extern "C" void fstarpu_task_insert(void** list) {
  // A subroutine has no way to return the error.
  if (insert(static_cast<starpu_codelet*>(list[0]), ArgumentList{list + 1}) != 0)
    fail("fstarpu_task_insert: no worker can run the task");
}
