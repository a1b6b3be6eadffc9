// Ends in the way that its argument names. Where one rank differs, it is rank 1.

#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <map>
#include <thread>

#include <orrery/mpi.hpp>

#include "support/codelets.hpp"

namespace {

using namespace orrery;
using namespace orrery::testing;
using namespace std::chrono_literals;

/// The status of a rank that fails of its own accord, and that of one that finds a wrong result.
constexpr int own_failure = 3;
constexpr int wrong = 4;

const Settings one_core{.cpus = 1, .cuda = 0, .opencl = 0};
/// It is older than MPI, and so is destroyed after the handlers that starting MPI adds.
std::unique_ptr<Runtime> global;

Runtime& in_global() { return *(global = std::make_unique<Runtime>(mpi::world(), one_core)); }

Runtime& in_static() {
  static Runtime rt{mpi::world(), one_core};
  return rt;
}

/// It needs every rank.
int work(Runtime& rt) {
  const auto sum = number(rt, 0, {.owner = 0});
  for (int rank = 0; rank < rt.ranks(); ++rank) rt.submit(add(number(rt, 1, {.owner = rank}), sum));
  return rt.get(sum) == rt.ranks() ? 0 : wrong;
}

int work_in_new_runtime() {
  Runtime rt{mpi::world(), one_core};
  return work(rt);
}

int before_a_runtime(int status) {
  Cluster cluster = mpi::world();
  if (cluster.rank() == 1) return status;
  Runtime rt{std::move(cluster), one_core};
  return work(rt);
}

int between_runtimes(int status) {
  const int rank = Runtime{mpi::world(), one_core}.rank();
  return rank == 1 ? status : work_in_new_runtime();
}

int exit_during(Runtime& rt, int status) {
  if (rt.rank() == 1) std::exit(status);
  return work(rt);
}

int exit_in_kernel(Runtime& rt, int status) {
  const auto x = number(rt, 1, {.owner = rt.ranks() - 1});
  rt.submit(task("quit", [status](auto) { std::exit(status); }, InOut{x}));
  rt.wait();
  return wrong;
}

/// The other ranks wait for this one outside Orrery.
int fail_beside_barrier(int rank) {
  if (rank == 1) return own_failure;
  MPI_Barrier(MPI_COMM_WORLD);
  return wrong;
}

int fork_child(Runtime& rt) {
  const auto x = number(rt, 1, {.owner = 0});
  int lent = 0;
  const auto borrowed = rt.borrow(std::span{&lent, 1});
  rt.submit(task("slow", [](auto) { std::this_thread::sleep_for(200ms); }, InOut{borrowed}));
  for (const bool returns : {false, true}) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      try {
        rt.wait();
      } catch (const UsageError&) {
        if (returns) return own_failure;
        std::exit(0);
      }
      std::_Exit(wrong);
    }
    int outcome = 0;
    waitpid(child, &outcome, 0);
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome) != (returns ? own_failure : 0)) return wrong;
  }
  return work(rt);
}

/// Rank 1 exits at once, but has a large handle still to write and send.
int exit_with_work_for_others(Runtime& rt) {
  const auto x = rt.create<Numbers>({1 << 20}, {.owner = 1});
  const auto sum = rt.create<Number>({}, {.owner = 0});
  rt.submit(task("slow", [](auto) { std::this_thread::sleep_for(300ms); }, Out{x}));
  rt.submit(fill(x, 1));
  rt.submit(total(x, sum));
  std::exit(rt.get(sum) == 1 << 20 ? 0 : wrong);
}

int exit_with_transfers_pending(Runtime& rt) {
  for (int round = 0; round < 50; ++round) {
    const auto x = rt.create<Numbers>({1 << 18}, {.owner = round % 2});
    rt.submit(fill(x, 1));
    rt.submit(total(x, rt.create<Number>({}, {.owner = 1 - round % 2})));
  }
  std::exit(0);
}

/// `exit` destroys the array, which has pages of its own, but not the runtime.
int fail_beside_kernels() {
  static std::vector<int> field(1 << 23);
  static const std::shared_ptr<void> slow_destructor{nullptr, [](void*) {
                                                       std::vector<int>{}.swap(field);
                                                       std::this_thread::sleep_for(200ms);
                                                     }};
  Runtime rt{one_core};
  const auto x = rt.borrow(std::span{field});
  for (int step = 0; step < 1000; ++step) rt.submit(fill(x, step));
  std::exit(own_failure);
}

int finalise_first(Runtime& rt) {
  const int result = work(rt);
  rt.wait();
  MPI_Finalize();
  return result;
}

template <class... Arguments>
auto on_stack(int (*ending)(Runtime&, Arguments...), Arguments... arguments) {
  return [=] {
    Runtime rt{mpi::world(), one_core};
    return ending(rt, arguments...);
  };
}

int start_mpi() {
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

const std::map<std::string_view, std::function<int()>> endings{
    // Programs that are correct.
    {"global", [] { return work(in_global()); }},
    {"static", [] { return work(in_static()); }},
    {"never_destroyed", [] { return work(in_global()) + (global.release() == nullptr ? wrong : 0); }},
    {"two_runtimes", [] { return work_in_new_runtime() + work_in_new_runtime(); }},
    {"all_exit", on_stack(exit_with_work_for_others)},
    {"all_exit_unfinished", on_stack(exit_with_transfers_pending)},
    {"all_fail", [] { return work_in_new_runtime() + own_failure; }},
    {"all_fail_with_global", [] { return work(in_global()) + own_failure; }},
    {"finalise_first", on_stack(finalise_first)},
    {"own_mpi_and_global", [] { return start_mpi(), finalise_first(in_global()); }},
    {"fork", on_stack(fork_child)},
    {"fork_with_global", [] { return fork_child(in_global()); }},
    {"one_works_on",
     [] {
       if (Runtime{mpi::world(), one_core}.rank() == 0) std::this_thread::sleep_for(10s);
       return 0;
     }},
    {"one_keeps_its_runtime",
     [] {
       if (const Runtime rt{mpi::world(), one_core}; rt.rank() == 0) std::this_thread::sleep_for(10s);
       return 0;
     }},
    {"one_keeps_its_runtime_then_another",
     [] {
       if (const Runtime rt{mpi::world(), one_core}; rt.rank() == 0) std::this_thread::sleep_for(10s);
       const int result = work_in_new_runtime();
       return MPI_Finalize() + result;
     }},
    // One rank leaves the others.
    {"return_before", [] { return before_a_runtime(0); }},
    {"fail_before", [] { return before_a_runtime(own_failure); }},
    {"finalise_before", [] { return start_mpi() == 1 ? MPI_Finalize() : work_in_new_runtime(); }},
    {"return_between", [] { return between_runtimes(0); }},
    {"fail_between", [] { return between_runtimes(own_failure); }},
    {"exit_during", on_stack(exit_during, 0)},
    {"fail_during", on_stack(exit_during, own_failure)},
    {"exit_during_static", [] { return exit_during(in_static(), 0); }},
    {"fail_after",
     [] {
       const int rank = Runtime{mpi::world(), one_core}.rank();
       return fail_beside_barrier(rank);
     }},
    {"fail_with_global", [] { return fail_beside_barrier(in_global().rank()); }},
    {"fail_past_destructor", on_stack(+[](Runtime& rt) { return fail_beside_barrier(rt.rank()); })},
    {"exit_in_kernel", on_stack(exit_in_kernel, 0)},
    {"fail_in_kernel", on_stack(exit_in_kernel, own_failure)},
    {"fail_in_kernel_static", [] { return exit_in_kernel(in_static(), own_failure); }},
    {"fail_in_thread",
     [] {
       if (in_global().rank() == 1) std::thread{[] { std::exit(own_failure); }}.detach();
       global->submit(task("long", [] { std::this_thread::sleep_for(1h); }));
       global->wait();
       return wrong;
     }},
    // One process, with no MPI.
    {"alone_fail_in_kernel",
     [] { return exit_in_kernel(*(global = std::make_unique<Runtime>(one_core)), own_failure); }},
    {"alone_fail_beside_kernels", fail_beside_kernels},
    {"alone_exit_paused", []() -> int {
       global = std::make_unique<Runtime>(one_core);
       const auto pause = global->pause();
       global->submit(task("never", [] {}));
       std::exit(0);
     }}};

}  // namespace

int main(int /*argc*/, char** argv) { return endings.at(argv[1])(); }
