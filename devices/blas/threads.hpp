#pragma once

#include <atomic>
#include <vector>

#include "support/spin_lock.hpp"
#include "workers/kernel_threads.hpp"

namespace orrery::devices {

/// Gives kernels a BLAS of one thread: tasks are the parallelism, and threaded calls would queue behind one
/// lock. It knows OpenBLAS, BLIS and MKL. Where a library has a thread count for each thread, only the
/// workers' counts change. A process-wide count is lowered while the kernels of any runtime run.
class BlasThreads final : public core::KernelThreads {
 public:
  explicit BlasThreads(std::size_t workers);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() override;

  void enter(core::WorkerId worker) override;
  void leave(core::WorkerId worker) override;
  void set_cores(core::WorkerId worker, int cores) override;
  void assist(core::WorkerId worker) override;

  /// Finds the libraries that have been loaded since the last call. Not for workers, since the
  /// program's thread may hold the dynamic linker's lock while it waits for them.
  static void find_libraries();
  /// Gives the program its own process-wide counts back, unless a worker is running kernels.
  static void restore();

 private:
  struct ThreadCounts;
  struct Process;
  struct alignas(core::cache_line) Worker {
    /// Whether it is running a kernel.
    std::atomic<bool> is_inside{false};
    /// The libraries whose counts have been set for its thread.
    const ThreadCounts* applied = nullptr;
  };

  static Process& process();

  Process& process_ = process();
  std::vector<Worker> workers_;
};

}  // namespace orrery::devices
