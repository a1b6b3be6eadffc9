#include "blas/threads.hpp"

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "blas/linker.hpp"
#include "blas/openblas.hpp"

namespace orrery::devices {
namespace {

template <class Function>
Function* blas_function(const char* name) {
  void* function = blas_symbol(name);
  if (function != nullptr) keep_loaded(function);
  return reinterpret_cast<Function*>(function);
}

/// A process may have several copies of OpenBLAS: NumPy and SciPy each bring their own.
std::vector<int*> openblas_counts() {
  constexpr const char* name = "blas_cpu_number";
  std::vector<void*> symbols = symbols_in_libraries("openblas", name);
  symbols.push_back(blas_symbol(name));
  std::vector<int*> counts;
  for (void* symbol : symbols) {
    if (symbol != nullptr && std::ranges::count(counts, symbol) == 0)
      counts.push_back(static_cast<int*>(symbol));
  }
  return counts;
}

/// One process-wide count, which the program may change at any time.
class SharedCount {
 public:
  /// Returns the count to set in place of `now`: the program's own, but at most `most`.
  int limited(int now, int most) {
    if (now != given_) own_ = now;
    return given_ = std::min(own_, most);
  }

 private:
  int own_ = 0;
  int given_ = 0;
};

}  // namespace

/// The thread counts of the libraries that are loaded. Those of the others are null.
struct BlasThreads::ThreadCounts {
  static ThreadCounts find() {
    ThreadCounts counts{.openblas = openblas_counts(),
                        .get_blis = blas_function<std::int64_t()>("bli_thread_get_num_threads"),
                        .set_blis = blas_function<void(std::int64_t)>("bli_thread_set_num_threads"),
                        .set_mkl = blas_function<int(int)>("MKL_Set_Num_Threads_Local")};
    constexpr int openmp_build = 2;
    if (auto* build = blas_function<int()>("openblas_get_parallel");
        build != nullptr && build() == openmp_build)
      counts.set_openmp = blas_function<void(int)>("omp_set_num_threads");
    auto* version = blas_function<const char*()>("bli_info_get_version_str");
    counts.is_blis_shared = counts.get_blis != nullptr && counts.set_blis != nullptr &&
                            (version == nullptr || version()[0] == '0');
    return counts;
  }

  void set_for_this_thread(int threads) const {
    if (set_openmp != nullptr) set_openmp(threads);
    if (set_mkl != nullptr) set_mkl(threads);
    if (set_blis != nullptr && !is_blis_shared) set_blis(threads);
  }

  bool operator==(const ThreadCounts&) const = default;

  /// The variables themselves, since in the OpenMP build the setter frees buffers that a call may be using.
  std::vector<int*> openblas;
  void (*set_openmp)(int) = nullptr;
  std::int64_t (*get_blis)() = nullptr;
  void (*set_blis)(std::int64_t) = nullptr;
  /// BLIS has a count for each thread only from version 1.
  bool is_blis_shared = false;
  int (*set_mkl)(int) = nullptr;
};

/// It is never destroyed, since runtimes may outlive `main`.
struct BlasThreads::Process {
  /// Under the mutex.
  void limit(int most) {
    const ThreadCounts& now = *counts;
    for (int* variable : now.openblas) {
      const std::atomic_ref count{*variable};
      count = openblas[variable].limited(count, most);
    }
    if (now.is_blis_shared) {
      const auto count = static_cast<int>(now.get_blis());
      if (const int limited = blis.limited(count, most); limited != count) now.set_blis(limited);
    }
    in_force = most;
  }

  /// Under the mutex. Sets the limit, unless some worker other than `except` is inside.
  void raise(int most, const Worker* except) {
    const auto is_taken = [&] {
      return std::ranges::any_of(runtimes, [&](const BlasThreads* runtime) {
        return std::ranges::any_of(runtime->workers_,
                                   [&](const Worker& other) { return &other != except && other.is_inside; });
      });
    };
    if (is_taken()) return;
    // A worker sets its flag and then reads the limit, so either it sees this store or it is seen.
    const int before = in_force.exchange(changing);
    is_taken() ? in_force.store(before) : limit(most);
  }

  static constexpr int changing = 0;
  static constexpr int unlimited = INT32_MAX;

  /// Null until there is a library. Workers may still be reading an earlier entry of `found`.
  std::atomic<const ThreadCounts*> counts{nullptr};
  std::atomic<int> in_force{unlimited};
  alignas(core::cache_line) std::mutex mutex;
  std::list<ThreadCounts> found{{}};
  std::atomic<std::uint64_t> loads_seen{0};
  std::map<const int*, SharedCount> openblas;
  SharedCount blis;
  std::vector<const BlasThreads*> runtimes;
};

BlasThreads::Process& BlasThreads::process() {
  static Process& state = *new Process;
  return state;
}

BlasThreads::BlasThreads(std::size_t workers) : workers_(workers) {
  find_libraries();
  const std::scoped_lock lock{process_.mutex};
  process_.runtimes.push_back(this);
}

BlasThreads::~BlasThreads() {
  {
    const std::scoped_lock lock{process_.mutex};
    std::erase(process_.runtimes, this);
  }
  restore();
}

void BlasThreads::find_libraries() {
  Process& state = process();
  const std::uint64_t loads = library_loads();
  if (state.loads_seen == loads) return;
  guard_openblas();
  const ThreadCounts counts = ThreadCounts::find();
  const std::scoped_lock lock{state.mutex};
  state.loads_seen = loads;
  if (counts == state.found.back()) return;
  state.counts = &state.found.emplace_back(counts);
  state.limit(state.in_force);
}

void BlasThreads::assist(core::WorkerId worker) {
  const ThreadCounts* counts = process_.counts;
  if (std::exchange(workers_[core::index(worker)].applied, counts) != counts) counts->set_for_this_thread(1);
}

void BlasThreads::enter(core::WorkerId worker) {
  const ThreadCounts* counts = process_.counts;
  if (counts == nullptr) return;
  assist(worker);
  workers_[core::index(worker)].is_inside = true;
  // The program may have set a count since it was lowered.
  const auto is_one = [](int* count) { return std::atomic_ref{*count} == 1; };
  if (process_.in_force == 1 && std::ranges::all_of(counts->openblas, is_one)) return;
  const std::scoped_lock lock{process_.mutex};
  process_.limit(1);
}

void BlasThreads::leave(core::WorkerId worker) {
  workers_[core::index(worker)].is_inside.store(false, std::memory_order_release);
}

void BlasThreads::set_cores(core::WorkerId worker, int cores) {
  const ThreadCounts* counts = process_.counts;
  if (counts == nullptr) return;
  counts->set_for_this_thread(cores);
  const std::scoped_lock lock{process_.mutex};
  cores == 1 ? process_.limit(1) : process_.raise(cores, &workers_[core::index(worker)]);
}

void BlasThreads::restore() {
  Process& state = process();
  if (state.in_force == Process::unlimited) return;
  const std::scoped_lock lock{state.mutex};
  state.raise(Process::unlimited, nullptr);
}

}  // namespace orrery::devices
