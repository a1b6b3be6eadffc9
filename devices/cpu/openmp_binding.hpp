#pragma once

// With OMP_PROC_BIND or OMP_PLACES, an OpenMP runtime binds the main thread to its first place, and so too
// any other thread that first uses OpenMP. New threads inherit that mask. These undo it for Orrery's threads.

#include <sched.h>

#include <functional>
#include <optional>

namespace orrery::devices {

/// While it lives, a thread that OpenMP has bound has the CPUs that the process was started with, and so have
/// the threads that it starts. A mask that the launcher or the program has set stays as it is.
class WithoutOpenMpBinding {
 public:
  WithoutOpenMpBinding();
  WithoutOpenMpBinding(const WithoutOpenMpBinding&) = delete;
  WithoutOpenMpBinding& operator=(const WithoutOpenMpBinding&) = delete;
  ~WithoutOpenMpBinding();

 private:
  std::optional<cpu_set_t> before_;
};

/// A function that keeps OpenMP from moving its caller's thread when a kernel first opens a parallel region.
std::function<void()> openmp_shield();

}  // namespace orrery::devices
