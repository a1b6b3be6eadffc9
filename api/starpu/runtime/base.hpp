#pragma once

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <source_location>
#include <string_view>
#include <utility>

struct starpu_task;

namespace orrery::starpu {

using Site = std::source_location;

/// Prints one line, and ends the job on all ranks.
[[noreturn]] void fail(std::string_view reason);

/// Calls `body`, and ends the job rather than let an exception cross into C.
template <class Body>
decltype(auto) guarded(Body&& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    fail(error.what());
  }
}

/// A module's state that outlives the runtime. It is made on first use and never destroyed, since workers and
/// the program's destructors may outlive `main`.
template <class T>
T& lasting() {
  static T& state = *new T;
  return state;
}

/// A place in a C program. With no file it is the empty one.
Site site_at(const char* file, int line);
/// A copy of the text with static lifetime, made once.
const char* lasting_name(const char* name);
/// Likewise for a name that each task may have for itself. Only so many are kept, and later ones give
/// `otherwise`.
const char* lasting_task_name(const char* name, const char* otherwise);

struct LightTask;

/// For the program, or its task, to `free`. The result is never null.
template <class T>
T* allocate_zeroed(std::size_t count = 1) {
  void* block =
      std::calloc(std::max<std::size_t>(count, 1), sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  if (block == nullptr) fail("out of memory");
  return static_cast<T*>(block);
}

/// What the calling thread is doing.
struct Here {
  int worker = -1;
  /// Read it through `current_task`, which fills in a light task.
  starpu_task* task = nullptr;
  LightTask* light_task = nullptr;
  /// Within a parallel task.
  int member = 0;
  int team = 1;
  /// See `detail::KernelCall::context`; set while a kernel runs on an accelerator.
  void* device_context = nullptr;
  /// In a kernel or a callback.
  bool must_not_block = false;
};

Here& here();
/// While it lives, `Here::must_not_block` is set.
class MustNotBlock {
 public:
  MustNotBlock() = default;
  MustNotBlock(const MustNotBlock&) = delete;
  MustNotBlock& operator=(const MustNotBlock&) = delete;
  ~MustNotBlock() { here().must_not_block = before_; }

 private:
  bool before_ = std::exchange(here().must_not_block, true);
};

/// Null outside kernels and callbacks.
starpu_task* current_task();

}  // namespace orrery::starpu
