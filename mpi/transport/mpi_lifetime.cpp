#include "transport/mpi_lifetime.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <orrery/error.hpp>

#include "address_space.hpp"
#include "progress/progress_snapshot.hpp"
#include "settings/table.hpp"
#include "support/messages.hpp"
#include "transport/first_at_exit.hpp"
#include "transport/launcher.hpp"
#include "transport/mpi_transport.hpp"

namespace orrery::mpi {
namespace {

/// Never destroyed, since MPI may be finalised after the destructors of statics.
struct MpiProcess {
  /// 0 until Orrery first uses MPI.
  std::atomic<pid_t> rank_pid{0};
  std::once_flag has_hook;

  std::mutex transports_mutex;
  std::vector<MpiTransport*> transports;

  std::mutex roll_call_mutex;
  /// A duplicate of `MPI_COMM_WORLD` for roll calls, from the first collective call there until the last.
  MPI_Comm job = MPI_COMM_NULL;

  /// Set once the process exits, if Orrery has initialised MPI.
  std::atomic<int> exit_status{-1};
  std::atomic<bool> statics_are_destroyed{false};
  std::atomic<bool> is_finalising{false};
};

MpiProcess& this_process() {
  static MpiProcess& process = *new MpiProcess;
  return process;
}

int rank_in(MPI_Comm ranks) {
  int rank = 0;
  MPI_Comm_rank(ranks, &rank);
  return rank;
}

/// Is given the seconds waited so far, and returns whether to go on waiting.
using Patience = std::function<bool(double)>;

/// Returns whether the request has ended. Unlike `MPI_Wait`, it leaves the core to ranks that are at work.
bool await_request(MPI_Request& request, const Patience& goes_on) {
  constexpr double spin = 2e-3;
  const auto start = std::chrono::steady_clock::now();
  for (int ended = 0;;) {
    if (MPI_Test(&request, &ended, MPI_STATUS_IGNORE) != MPI_SUCCESS) abort_job("MPI_Test failed");
    if (ended != 0) return true;
    const double waited = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    if (!goes_on(waited)) return false;
    waited < spin ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
}

/// Empty if it is not set. A runtime's constructor reports a bad setting, on all ranks alike.
std::optional<int> stall_abort_variable() {
  try {
    return core::read_settings({}, core::process_environment()).stall_abort;
  } catch (const SettingError&) {
    return std::nullopt;
  }
}

/// The ranks cannot yet agree on who speaks, so the first two, of which one is usually waiting, go first.
Patience report_late_ranks(int rank) {
  const double patience = core::stall_patience * (rank < 2 ? rank + 1.0 : 1.0 * rank * rank);
  return [=, abort_after = stall_abort_variable(), has_warned = false](double waited) mutable {
    const bool ends_job = abort_after && waited >= *abort_after + 0.5 * std::min(rank, 4);
    if (!ends_job && (has_warned || waited < patience)) return true;
    const std::string report = core::stall_report(
        waited, fmt::format("rank {} is starting a runtime, and waits for the other ranks to do so", rank),
        ends_job);
    ends_job ? abort_job(report) : core::warn(report);
    has_warned = true;
    return true;
  };
}

/// Every rank answers each roll call of the job, either as it starts a runtime or as it ends. These are the
/// lowest ranks that do each.
struct RollCall {
  static constexpr int nobody = INT_MAX;
  int starting = nobody;
  int ending = nobody;
};

/// Empty if patience ran out, after which there can be no other roll call.
std::optional<RollCall> answer_roll_call(bool is_ending, const Patience& goes_on) {
  MPI_Comm job = this_process().job;
  // A request that is given up keeps its buffer.
  static std::array<int, 2> lowest;
  lowest.fill(RollCall::nobody);
  lowest[is_ending ? 1 : 0] = rank_in(job);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, lowest.data(), lowest.size(), MPI_INT, MPI_MIN, job, &request);
  if (!await_request(request, goes_on)) return std::nullopt;
  return RollCall{lowest[0], lowest[1]};
}

std::string desertion(RollCall call) {
  return fmt::format("rank {} has ended, but rank {} is starting a runtime: ending the job", call.ending,
                     call.starting);
}

/// The lowest rank that ends gives the job its status, unless the launcher ignores that rank's exit.
[[noreturn]] void end_after_desertion(RollCall call) {
  if (rank_in(this_process().job) != call.ending)
    std::this_thread::sleep_for(std::chrono::duration<double>{core::stall_patience});
  abort_job(desertion(call));
}

/// Returns whether every rank is ending, so that `MPI_Finalize` will return. A rank that succeeds waits for
/// as long as the others work. One that fails gives them only the time to fail alike.
bool all_ranks_end(int status) {
  MpiProcess& process = this_process();
  const std::scoped_lock lock{process.roll_call_mutex};
  if (process.job == MPI_COMM_NULL) return true;
  const auto call = answer_roll_call(true, [&, has_warned = false](double waited) mutable {
    // The others may be waiting for this rank in an MPI call of their own.
    if (waited >= core::patience_of_leavers && !std::exchange(has_warned, true))
      core::warn(fmt::format("rank {} has ended, and has waited {:.0f} s for the other ranks to end",
                             rank_in(process.job), waited));
    return status == EXIT_SUCCESS || waited < core::stall_patience;
  });
  if (call && call->starting == RollCall::nobody) {
    MPI_Comm_free(&process.job);
    return true;
  }
  if (call && status == EXIT_SUCCESS) end_after_desertion(*call);
  if (const int rank = rank_in(process.job); !call || call->ending == rank)
    core::warn(core::lone_exit_report(rank, status));
  return false;
}

MpiTransport* latest_transport() {
  const std::scoped_lock lock{this_process().transports_mutex};
  return this_process().transports.empty() ? nullptr : this_process().transports.back();
}

/// `MPI_Finalize` first deletes the attributes of `MPI_COMM_SELF`, the latest first, while MPI still works.
void on_finalise(void (*action)()) {
  const auto on_delete = [](MPI_Comm, int, void* value, void*) -> int {
    if (!is_child_of_rank()) reinterpret_cast<void (*)()>(value)();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void*>(action));
  MPI_Comm_free_keyval(&key);
}

void close_transports() {
  MpiProcess& process = this_process();
  for (;;) {
    std::unique_lock lock{process.transports_mutex};
    if (process.transports.empty()) return;
    MpiTransport* latest = process.transports.back();
    const bool closes_itself = latest->is_detached();
    lock.unlock();
    closes_itself ? std::this_thread::sleep_for(std::chrono::milliseconds{1}) : latest->close_for_finalise();
  }
}

/// A runtime that is open at exit may belong to a static that has yet to be destroyed, so MPI stays until all
/// of those are gone. A rank that fails with a runtime still open does not finalise: the launcher then ends
/// the job.
void finalise_if_due() {
  MpiProcess& process = this_process();
  const int status = process.exit_status;
  if (status < 0 || is_child_of_rank() || is_finalised()) return;
  if (latest_transport() != nullptr && (status != EXIT_SUCCESS || !process.statics_are_destroyed)) return;
  if (process.is_finalising.exchange(true)) return;
  if (status == EXIT_SUCCESS || all_ranks_end(status)) MPI_Finalize();
}

void note_exit_status(int status, void* /*unused*/) { this_process().exit_status = status & 0xff; }

/// It runs after the destructors of the program and of its libraries, and before those of MPI.
[[gnu::destructor]] void finalise_after_statics() {
  this_process().statics_are_destroyed = true;
  finalise_if_due();
}

}  // namespace

bool is_finalised() {
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised != 0;
}

bool is_initialised() {
  if (is_child_of_rank()) throw UsageError{"a forked child cannot use its parent's MPI"};
  if (is_finalised()) throw UsageError{"MPI has been finalised"};
  int initialised = 0;
  MPI_Initialized(&initialised);
  return initialised != 0;
}

void initialise(int* argc, char*** argv, int thread_level) {
  // Open MPI crashes or exits if it runs out as it starts. Its threads must not take a heap each, and a
  // thread of OpenBLAS's that is slow to start may yet take 128 MiB.
  core::share_heaps_if_cramped(2);
  if (!core::has_address_space((96 + 128) << 20))
    throw SettingError{
        "there is no address space to start MPI: raise ulimit -v, or lower OPENBLAS_NUM_THREADS"};
  int granted = 0;
  if (MPI_Init_thread(argc, argv, thread_level, &granted) != MPI_SUCCESS)
    throw Error{"MPI cannot be initialised"};
  this_process().rank_pid = getpid();
  // A handler that a library adds as it is loaded would run only after MPI's own destructors.
  call_first_at_exit<note_exit_status>();
  on_exit(
      [](int status, void* /*unused*/) {
        note_exit_status(status, nullptr);
        finalise_if_due();
      },
      nullptr);
}

bool is_child_of_rank() {
  const pid_t pid = this_process().rank_pid;
  return pid != 0 && pid != getpid();
}

bool is_finalising_at_exit() { return this_process().is_finalising; }

void await_ranks(MPI_Comm ranks) {
  MpiProcess& process = this_process();
  process.rank_pid = getpid();
  int size = 0;
  MPI_Comm_size(ranks, &size);
  if (size == 1) return;
  const Patience patience = report_late_ranks(rank_in(ranks));
  const auto barrier = [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Ibarrier(ranks, &request) != MPI_SUCCESS) abort_job("MPI_Ibarrier failed");
    await_request(request, patience);
  };
  if (ranks != MPI_COMM_WORLD) return barrier();

  const std::scoped_lock lock{process.roll_call_mutex};
  if (process.job != MPI_COMM_NULL) {
    const auto call = answer_roll_call(false, patience);
    if (call && call->ending != RollCall::nobody) end_after_desertion(*call);
    return;
  }
  barrier();
  if (MPI_Comm_dup(ranks, &process.job) != MPI_SUCCESS) abort_job("MPI_Comm_dup failed");
  MPI_Comm_set_errhandler(process.job, MPI_ERRORS_ARE_FATAL);
  // All ranks are here together, so this has one place among the collective actions of other libraries.
  on_finalise([] {
    close_transports();
    all_ranks_end(EXIT_SUCCESS);
  });
}

void enrol(MpiTransport& transport) {
  std::call_once(this_process().has_hook, on_finalise, close_transports);
  const std::scoped_lock lock{this_process().transports_mutex};
  this_process().transports.push_back(&transport);
}

void withdraw(MpiTransport& transport) {
  const std::scoped_lock lock{this_process().transports_mutex};
  std::erase(this_process().transports, &transport);
}

void abort_job(std::string_view reason) {
  core::warn(reason);
  if (!is_child_of_rank()) {
    std::fflush(stdout);
    // Open MPI's mpirun ends the job when any rank fails. It may hang or crash if a rank calls MPI_Abort
    // while another is in MPI_Finalize.
    if (!is_finalised() && launcher_count({"OMPI_COMM_WORLD_SIZE"}) == 0)
      MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  std::_Exit(EXIT_FAILURE);
}

}  // namespace orrery::mpi
