#include "calls.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>

#include "agreement.hpp"
#include "loader.hpp"
#include "meeting.hpp"
#include "setting.hpp"

// ScaLAPACK ships no header.
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
MPI_Comm Cblacs2sys_handle(int system_context);
// NOLINTEND(readability-identifier-naming)
}

namespace orrery::scalapack {
namespace {

constexpr std::array names{"pspotrf", "pdpotrf", "psgemm", "pdgemm"};
/// From here on, the faster algorithm more than pays for the copies, on CPUs too.
constexpr std::int64_t usual_least_dimension = 8192;
constexpr int usual_ranks = 4;

/// For the lines that ORRERY_STATS=1 prints at exit.
struct Counts {
  ~Counts() {
    for (std::size_t routine = 0; routine < names.size(); ++routine) {
      const std::uint64_t served = calls[routine][1];
      const std::uint64_t passed_on = calls[routine][0];
      if (served + passed_on != 0)
        fmt::print(stderr, "orrery: rank {}: {}: {} served, {} passed on\n", rank, names[routine], served,
                   passed_on);
    }
  }

  int rank = rank_in(MPI_COMM_WORLD);
  std::array<std::array<std::atomic<std::uint64_t>, 2>, names.size()> calls{};
};

void count_call(Routine routine, bool is_served) {
  static const bool is_wanted = Setting{"ORRERY_STATS"}.value == 1;
  if (!is_wanted) return;
  static Counts counts;
  ++counts.calls[static_cast<std::size_t>(routine)][is_served ? 1 : 0];
}

bool is_large(const Call& call, int ranks) {
  // ScaLAPACK answers a negative order on one rank with a code on all, so the others need not wait for it.
  const bool has_bad_order = call.n < 0 && call.a.descriptor == nullptr;
  const int dimension = has_bad_order ? call.c.descriptor[2] : std::min({call.m, call.n, call.k});
  if (dimension < 1) return false;
  if (const auto least = least_dimension().value) return dimension >= *least;
  // Larger grids need as much data on each rank, since neither the start nor the copies to a GPU get faster.
  const std::int64_t usual_entries = usual_least_dimension * usual_least_dimension / usual_ranks;
  return std::int64_t{dimension} * dimension >= usual_entries * std::max(ranks, usual_ranks);
}

/// Turns off the floating-point traps of a program built with -ffpe-trap, also for the threads that start
/// meanwhile. Afterwards the program has its own traps and flags again.
class WithoutTraps {
 public:
  WithoutTraps() { std::feholdexcept(&programs_); }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;
  ~WithoutTraps() { std::fesetenv(&programs_); }

 private:
  std::fenv_t programs_{};
};

/// BLACS's own communicator, of all the grid.
MPI_Comm communicator_of(int context) {
  constexpr int of_the_grid = 10;
  int system_context = 0;
  Cblacs_get(context, of_the_grid, &system_context);
  return Cblacs2sys_handle(system_context);
}

bool serve_if_large(const Call& call) {
  Seat seat{.context = call.c.descriptor[1]};
  Cblacs_gridinfo(seat.context, &seat.rows, &seat.cols, &seat.row, &seat.col);
  if (seat.row < 0) return false;
  if (const std::string& complaint = least_dimension().complaint; !complaint.empty()) {
    explain_passing_on(complaint);
    return false;
  }
  if (!is_large(call, seat.rows * seat.cols)) return false;
  const WithoutTraps untrapped;
  seat.communicator = communicator_of(seat.context);
  const Serve serve = meet(seat.communicator) ? open_server(seat.communicator, call) : nullptr;
  return serve != nullptr && serve(call, seat);
}

}  // namespace

bool try_to_serve(const Call& call) {
  const bool is_served = serve_if_large(call);
  count_call(call.routine, is_served);
  return is_served;
}

void* original(Routine routine) {
  const char* name = names[static_cast<std::size_t>(routine)];
  void* found = dlsym(RTLD_NEXT, fmt::format("{}_", name).c_str());
  if (found == nullptr)
    end_job(fmt::format(
        "there is no {} to pass a call on to: link or preload ScaLAPACK as a shared library, after Orrery's",
        name));
  return found;
}

}  // namespace orrery::scalapack
