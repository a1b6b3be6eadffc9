#pragma once

#include "node/node.hpp"

namespace orrery::core {

/// Keeps the libraries that CPU kernels call, such as a threaded BLAS, to the cores that a task has. Each
/// worker calls it from its own thread.
class KernelThreads {
 public:
  virtual ~KernelThreads() = default;
  /// Before a kernel, which has one core.
  virtual void enter(WorkerId worker) = 0;
  /// After the kernel, and before any wait of the program's can end because of it.
  virtual void leave(WorkerId worker) = 0;
  /// Between those two: from now on the worker's kernel has so many cores to itself.
  virtual void set_cores(WorkerId worker, int cores) = 0;
  /// Before the worker takes its share of a kernel that another worker has entered.
  virtual void assist(WorkerId worker) = 0;
};

}  // namespace orrery::core
