#include "calls.hpp"

#include <chrono>
#include <mutex>
#include <utility>

#include "agreement.hpp"
#include "meeting.hpp"
#include "originals.hpp"
#include "process_group.hpp"
#include "setting.hpp"
#include "tally.hpp"
#include "traps.hpp"
#include "workspace.hpp"

namespace orrery::scalapack {
namespace {

/// Whether the user wants this call served, whatever the forecast. A sum is all copying and an eigensolver is
/// not distributed, so no size alone speaks for serving those.
bool is_demanded(const Problem& problem) {
  const std::optional<std::int64_t> least = least_dimension().value;
  const bool goes_by_size = problem.operation != Operation::add && problem.operation != Operation::eigh;
  return least && (*least == 0 || goes_by_size) && problem.dimension >= *least;
}

/// Whether the ranks should meet to decide. It depends only on what they all know alike.
bool is_candidate(const Problem& problem, const Seat& seat) {
  if (problem.dimension < std::max<std::int64_t>(least_dimension().value.value_or(0), 1)) return false;
  return is_demanded(problem) || could_gain(problem, seat.rows * seat.cols);
}

/// Returns what keeps this thread from making the runtime's MPI calls, if anything.
std::string trouble_with_thread() {
  int level = 0;
  int is_main_thread = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main_thread);
  if (level >= MPI_THREAD_SERIALIZED || is_main_thread != 0) return {};
  return "below MPI_THREAD_SERIALIZED, only the thread that initialised MPI is served";
}

/// One call of a routine.
class Call {
 public:
  Call(const Routine& routine, const Arguments& arguments) : routine_{routine}, arguments_{arguments} {}

  void run() {
    const Outcome outcome = try_to_serve();
    const double decided = seconds();
    if (outcome != Outcome::served && !is_answered_) routine_.pass_on(arguments_);
    const bool is_typical = (outcome == Outcome::no_gain || outcome == Outcome::start_not_earned) &&
                            (arguments_.info == nullptr || *arguments_.info == 0);
    if (is_typical) group_->note_duration(problem_, Party::scalapack, seconds() - decided);
    count_call(routine_.name, outcome, seconds());
  }

 private:
  double seconds() const {
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start_}.count();
  }

  Outcome try_to_serve() {
    const WithoutTraps untrapped;
    problem_ = routine_.describe(arguments_, routine_.type);
    std::optional<Seat> seat = seat_in(arguments_.desca[1]);
    if (!seat) return Outcome::arguments;
    if (const std::string& complaint = least_dimension().complaint; !complaint.empty()) {
      explain_passing_on(complaint);
      return Outcome::failure;
    }
    if (!is_candidate(problem_, *seat)) return Outcome::small;
    MPI_Comm grid = seat->communicator = communicator_of(seat->context);
    if (!meet(grid)) return Outcome::ranks_absent;
    // Ranks that differ in what they find large may have come with different calls.
    if (!agree(grid, {static_cast<int>(problem_.operation), static_cast<int>(problem_.type),
                      problem_.dimension, least_dimension().value.value_or(-1), problem_.is_valid ? 1 : 0}) ||
        !problem_.is_valid)
      return Outcome::arguments;

    // Waiting for another thread's call could deadlock, since the ranks may take the threads in any order.
    static std::mutex one_at_a_time;
    turn_ = std::unique_lock{one_at_a_time, std::try_to_lock};
    if (!all_find(grid, turn_.owns_lock())) return turn_ = {}, Outcome::other_thread;
    if (!all_succeed(grid, trouble_with_thread())) return Outcome::other_thread;
    group_ = &ProcessGroup::of(grid);
    const Outcome outcome = group_->prepare(problem_, grid, is_demanded(problem_));
    return outcome == Outcome::served ? serve(*seat) : outcome;
  }

  Outcome serve(const Seat& seat) {
    const Workspace workspace{routine_, arguments_, problem_, seat};
    is_answered_ = workspace.has_reported_error();
    const auto [outcome, eigenvalues] =
        group_->serve(problem_, seat, all_find(seat.communicator, workspace.is_enough()));
    if (outcome == Outcome::served) workspace.report_success(eigenvalues);
    return outcome;
  }

  const Routine& routine_;
  const Arguments& arguments_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Problem problem_;
  std::unique_lock<std::mutex> turn_;
  ProcessGroup* group_ = nullptr;
  /// Whether ScaLAPACK has already refused the arguments.
  bool is_answered_ = false;
};

}  // namespace

void serve_or_pass_on(const Routine& routine, const Arguments& arguments) {
  // The calls that ScaLAPACK itself makes are a part of the one that it was given.
  thread_local bool is_in_call = false;
  if (is_in_call || is_query(arguments)) return routine.pass_on(arguments);
  is_in_call = true;
  Call{routine, arguments}.run();
  is_in_call = false;
}

}  // namespace orrery::scalapack
