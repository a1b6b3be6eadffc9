// Lending a context's cores to the threads of another runtime.

#include <dlfcn.h>
#include <starpu_parallel_worker.h>

#include <semaphore>

#include "runtime/instance.hpp"
#include "scheduling/combined.hpp"
#include "scheduling/context.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

/// While one exists, these CPU workers sleep in a parallel task.
class Loan {
 public:
  explicit Loan(const std::vector<int>& cores) {
    static constexpr detail::Kernel kernel{
        .run = [](const detail::KernelCall& call) { sleep(*static_cast<Shared*>(call.arguments)); },
        .move_arguments = [](void* from, void* to) { new (to) Shared{*static_cast<Shared*>(from)}; },
        .destroy_arguments = [](void* arguments) { std::destroy_at(static_cast<Shared*>(arguments)); },
        .argument_bytes = sizeof(Shared)};
    flow().submit({.name = "parallel code",
                   .kernel = &kernel,
                   .arguments = &state_,
                   .kinds = detail::bit(DeviceKind::cpu),
                   .role = detail::Role::hint,
                   .options = {.group = group_for(cores, true)},
                   .parallelism = detail::Parallelism::fork_join},
                  false);
    state_->begun.acquire();
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { state_->ended.release(); }

 private:
  struct State {
    std::binary_semaphore begun{0};
    std::binary_semaphore ended{0};
  };
  using Shared = std::shared_ptr<State>;

  static void sleep(const Shared& state) {
    state->begun.release();
    state->ended.acquire();
  }

  Shared state_ = std::make_shared<State>();
};

/// Orrery links no OpenMP runtime or MKL, so that programs may choose their own.
template <class Function>
Function* loaded(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// The CPU workers that the calling worker's task has.
std::vector<int> own_cores() {
  if (current_task() == nullptr) return {here().worker};
  std::vector<int> team = context_at(starpu_sched_ctx_get_ctx_for_task(current_task())).team();
  return team.empty() ? std::vector{here().worker} : team;
}

bool is_on_core() { return here().worker >= 0 && here().worker < cpu_count(); }

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

void* starpu_sched_ctx_exec_parallel_code(void* (*func)(void*), void* param, unsigned sched_ctx) {
  return guarded([&] {
    // A task may not wait for other workers, so it has the cores that it came with.
    const std::vector<int> cores = context_at(sched_ctx).cores();
    if (cores.empty() || must_not_block()) return func(param);
    const Loan loan{cores};
    return func(param);
  });
}

void starpu_sched_ctx_get_available_cpuids(unsigned sched_ctx, int** cpuids, int* ncpuids) {
  guarded([&] {
    const Context* led = context_led_by(here().worker, sched_ctx);
    std::vector<int> ids = (led != nullptr ? *led : context_at(sched_ctx)).cores();
    std::ranges::transform(ids, ids.begin(), starpu_worker_get_bindid);
    *cpuids = malloc_copy(ids);
    *ncpuids = static_cast<int>(ids.size());
  });
}

void starpu_parallel_worker_openmp_prologue(void* /*unused*/) {
  static auto* const set_threads = loaded<void(int)>("omp_set_num_threads");
  static auto* const thread_number = loaded<int()>("omp_get_thread_num");
  // What a compiler makes of `omp parallel`. GCC's, LLVM's and Intel's runtimes all have it.
  static auto* const in_parallel = loaded<void(void (*)(void*), void*, unsigned, unsigned)>("GOMP_parallel");
  if (set_threads == nullptr || !is_on_core()) return;

  std::vector<int> cores = guarded(own_cores);
  set_threads(static_cast<int>(cores.size()));
  if (cores.size() == 1 || in_parallel == nullptr || thread_number == nullptr) return;
  const auto bind = [](void* ids) { starpu_bind_thread_on_worker(static_cast<int*>(ids)[thread_number()]); };
  in_parallel(bind, cores.data(), cores.size(), 0);
}

void starpu_parallel_worker_gnu_openmp_mkl_prologue(void* unused) {
  static auto* const set_threads = loaded<int(int)>("MKL_Set_Num_Threads_Local");
  starpu_parallel_worker_openmp_prologue(unused);
  if (set_threads != nullptr && is_on_core()) set_threads(static_cast<int>(guarded(own_cores).size()));
}
