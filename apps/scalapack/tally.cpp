#include "tally.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "agreement.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

/// In the order of `Outcome`.
constexpr std::array outcome_texts{"served",
                                   "passed on: it is small",
                                   "passed on: no gain is expected",
                                   "passed on: it would not earn back the runtime's start",
                                   "passed on: its arguments are invalid or unusual",
                                   "passed on: the matrix is singular, indefinite or not finite",
                                   "passed on: there is too little memory",
                                   "passed on: some ranks did not join",
                                   "passed on: it came from a second thread",
                                   "passed on: Orrery has failed"};
static_assert(outcome_texts.size() == static_cast<std::size_t>(Outcome::failure) + 1);

struct Tally {
  struct Sum {
    std::uint64_t calls = 0;
    double seconds = 0;
  };

  std::string lines() const {
    std::string text;
    for (const auto& [routine, outcomes] : routines) {
      std::array<std::uint64_t, 2> calls{};
      for (const auto& [outcome, sum] : outcomes) calls[outcome == Outcome::served ? 0 : 1] += sum.calls;
      text +=
          fmt::format("orrery: rank {}: {}: {} served, {} passed on\n", rank, routine, calls[0], calls[1]);
    }
    return text;
  }

  std::string table() const {
    std::string text =
        fmt::format("orrery: the ScaLAPACK calls of rank {}\n  routine     calls    seconds\n", rank);
    for (const auto& [routine, outcomes] : routines) {
      for (const auto& [outcome, sum] : outcomes) {
        text += fmt::format("  {:<8} {:>8} {:>10.3f}  {}\n", routine, sum.calls, sum.seconds,
                            outcome_texts[static_cast<std::size_t>(outcome)]);
      }
    }
    return text;
  }

  int rank = rank_in(MPI_COMM_WORLD);
  bool wants_lines = Setting{"ORRERY_STATS"}.value == 1;
  bool wants_table = Setting{"ORRERY_SCALAPACK_TABLE"}.value == 1 && rank == 0;
  /// A child from `fork` prints nothing.
  pid_t process = getpid();
  std::mutex mutex;
  std::map<std::string_view, std::map<Outcome, Sum>> routines;
};

/// It is never destroyed, since a program may make calls as it exits.
Tally& tally() {
  static Tally& made = *new Tally;
  return made;
}

void print_tally() {
  Tally& all = tally();
  if (all.process != getpid()) return;
  const std::scoped_lock lock{all.mutex};
  std::fputs(((all.wants_lines ? all.lines() : "") + (all.wants_table ? all.table() : "")).c_str(), stderr);
}

std::atomic<bool> has_counted = false;
const pid_t first_process = getpid();

/// No table at all would look like a preload that has failed. MPI has ended, so the rank comes from its
/// launcher.
[[gnu::destructor]] void report_no_calls() {
  int has_used_mpi = 0;
  MPI_Initialized(&has_used_mpi);
  const bool is_first = Setting{"PMIX_RANK"}.value.value_or(Setting{"PMI_RANK"}.value.value_or(0)) == 0;
  if (!has_counted && has_used_mpi != 0 && is_first && first_process == getpid() &&
      Setting{"ORRERY_SCALAPACK_TABLE"}.value == 1)
    std::fputs("orrery: rank 0 has called none of the ScaLAPACK routines that Orrery serves\n", stderr);
}

}  // namespace

void count_call(const char* routine, Outcome outcome, double seconds) {
  Tally& all = tally();
  static const bool is_wanted = (all.wants_lines || all.wants_table) && std::atexit(print_tally) == 0;
  if (!is_wanted) return;
  has_counted = true;
  const std::scoped_lock lock{all.mutex};
  Tally::Sum& sum = all.routines[routine][outcome];
  ++sum.calls;
  sum.seconds += seconds;
}

}  // namespace orrery::scalapack
