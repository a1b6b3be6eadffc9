#include "process_group.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <list>
#include <utility>

#include "agreement.hpp"
#include "loader.hpp"
#include "traps.hpp"

namespace orrery::scalapack {
namespace {

using Clock = std::chrono::steady_clock;

const Clock::time_point process_start = Clock::now();

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

/// Each runtime keeps threads and communicators, so those of further groups last for one call.
constexpr int most_kept_servers = 4;
int kept_servers = 0;

}  // namespace

ProcessGroup& ProcessGroup::of(MPI_Comm grid) {
  // They are never destroyed, since a process may exit while the other ranks go on.
  static std::list<ProcessGroup>& groups = *new std::list<ProcessGroup>;
  MPI_Group ranks = MPI_GROUP_NULL;
  MPI_Comm_group(grid, &ranks);
  const auto found = std::ranges::find_if(groups, [&](const ProcessGroup& group) {
    int likeness = MPI_UNEQUAL;
    MPI_Group_compare(ranks, group.group_, &likeness);
    return likeness == MPI_IDENT;
  });
  MPI_Group_free(&ranks);
  return found != groups.end() ? *found : groups.emplace_back(grid);
}

ProcessGroup::ProcessGroup(MPI_Comm grid) : hosts_{survey_hosts(grid)} { MPI_Comm_group(grid, &group_); }

void ProcessGroup::note_duration(const Problem& problem, Party party, double seconds) {
  unshared_ = {Forecast::Work{problem}, party, seconds};
}

double ProcessGroup::share_duration(MPI_Comm grid) {
  std::array seconds{unshared_ ? unshared_->seconds : HUGE_VAL, seconds_since(process_start)};
  MPI_Allreduce(MPI_IN_PLACE, seconds.data(), seconds.size(), MPI_DOUBLE, MPI_MAX, grid);
  if (unshared_ && std::isfinite(seconds[0])) forecast_.learn(unshared_->party, unshared_->work, seconds[0]);
  unshared_.reset();
  return seconds[1];
}

Hardware ProcessGroup::hardware(Type type) const {
  const auto found = found_.find(type);
  return found != found_.end() ? found->second
                               : guess_hardware(type, hosts_.ranks, hosts_.cores, hosts_.has_gpu);
}

Outcome ProcessGroup::prepare(const Problem& problem, MPI_Comm grid, bool is_demanded) {
  const double age = share_duration(grid);
  const Forecast::Work work{problem};
  const auto gain = [&] { return forecast_.gain(work, hardware(problem.type)); };
  // The ranks could still differ, by their arguments or by their rounding.
  const auto gains = [&] { return all_find(grid, is_demanded || gain() > 0); };
  if (!server_) {
    if (!gains()) return Outcome::no_gain;
    if (!all_find(grid, is_demanded || Forecast::earns_start(gain(), hardware(problem.type), age)))
      return Outcome::start_not_earned;
    if (has_failed_ && !is_demanded) return Outcome::failure;
    if (const Outcome outcome = start(problem, grid); outcome != Outcome::served) return outcome;
  }
  if (!found_.contains(problem.type))
    found_.emplace(problem.type, server_->hardware(problem.type, hardware(problem.type)));
  if (gains()) return Outcome::served;
  if (!is_kept_) stop();
  return Outcome::no_gain;
}

Outcome ProcessGroup::start(const Problem& problem, MPI_Comm grid) {
  if (!has_room_to_start(grid, hosts_, problem)) return Outcome::memory;
  server_ = start_server(grid, hosts_);
  has_failed_ = !server_;
  if (has_failed_) return Outcome::failure;
  has_served_ = false;
  is_kept_ = all_find(grid, kept_servers < most_kept_servers);
  if (!is_kept_) return Outcome::served;
  ++kept_servers;
  // MPI_Finalize deletes these attributes first, the latest first. So groups that have ranks in common stop
  // in the same order on each, and before the runtime's own library ends.
  const auto at_finalize = [](MPI_Comm /*self*/, int /*key*/, void* group, void* /*state*/) {
    static_cast<ProcessGroup*>(group)->stop();
    return int{MPI_SUCCESS};
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
  return Outcome::served;
}

void ProcessGroup::stop() {
  const WithoutTraps untrapped;
  server_.reset();
}

Server::Result ProcessGroup::serve(const Problem& problem, const Seat& seat, bool is_wanted) {
  const Clock::time_point start = Clock::now();
  const Server::Result result =
      is_wanted ? server_->serve(problem, seat) : Server::Result{Outcome::arguments};
  if (result.outcome == Outcome::served && std::exchange(has_served_, true))
    note_duration(problem, Party::orrery, seconds_since(start));
  if (!is_kept_) stop();
  return result;
}

}  // namespace orrery::scalapack
