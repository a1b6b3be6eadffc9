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
  if (found != groups.end()) return *found;
  return groups.emplace_back(grid, Hosts{MPI_COMM_NULL, size_of(grid), size_of(grid), false});
}

ProcessGroup::ProcessGroup(MPI_Comm grid, const Hosts& hosts) : hosts_{hosts} {
  MPI_Comm_group(grid, &group_);
}

void ProcessGroup::note_duration(const Problem& problem, Party party, double seconds) {
  unshared_ = {Forecast::Work{problem}, party, hardware(problem.type, devices_), seconds};
}

void ProcessGroup::share_duration(MPI_Comm grid) {
  std::array seconds{unshared_ ? unshared_->seconds : HUGE_VAL, seconds_since(process_start)};
  MPI_Allreduce(MPI_IN_PLACE, seconds.data(), seconds.size(), MPI_DOUBLE, MPI_MAX, grid);
  if (unshared_ && std::isfinite(seconds[0]))
    forecast_.learn(unshared_->party, unshared_->work, unshared_->hardware, seconds[0]);
  unshared_.reset();
  age_ = seconds[1];
}

Hardware ProcessGroup::hardware(Type type, Devices devices) const {
  const auto found = found_.find({type, devices});
  if (found != found_.end()) return found->second;
  return guess_hardware(type, hosts_.ranks, hosts_.cores, hosts_.has_gpu && devices == Devices::all);
}

Outcome ProcessGroup::prepare(const Problem& problem, MPI_Comm grid, bool is_demanded) {
  share_duration(grid);
  Outcome outcome = provide_server(problem, grid, is_demanded);
  if (!server_) return outcome;

  if (!found_.contains({problem.type, devices_})) {
    const Hardware found = server_->hardware(problem.type, hardware(problem.type, devices_));
    found_.emplace(std::pair{problem.type, devices_}, found);
  }
  const double gain = forecast_.gain(Forecast::Work{problem}, hardware(problem.type, devices_));
  // The ranks could still differ, by their arguments or by their rounding.
  if (all_find(grid, is_demanded || gain > 0)) {
    const double loading = loading_seconds(problem);
    if (is_demanded || loading == 0 || is_earned(grid, gain, loading)) return Outcome::served;
    outcome = Outcome::start_not_earned;
  }
  if (!is_kept_) stop();
  return outcome == Outcome::served ? Outcome::no_gain : outcome;
}

Outcome ProcessGroup::provide_server(const Problem& problem, MPI_Comm grid, bool is_demanded) {
  if (server_ && devices_ == Devices::all) return Outcome::served;
  if (hosts_.neighbours == MPI_COMM_NULL) {
    // The survey takes a millisecond, which a short program would feel.
    const Hardware guess = hardware(problem.type, Devices::cores);
    const double most_gain =
        is_demanded ? HUGE_VAL : forecast_.seconds(Party::scalapack, Forecast::Work{problem}, guess);
    if (!is_earned(grid, most_gain, Forecast::start_seconds(guess))) return Outcome::start_not_earned;
    hosts_ = survey_hosts(grid);
  }
  if (is_demanded) return start(problem, grid, Devices::all);
  const Outcome on_all = start_if_earned(problem, grid, Devices::all);
  if (server_ || !hosts_.has_gpu || on_all == Outcome::memory) return on_all;
  const Outcome on_cores = start_if_earned(problem, grid, Devices::cores);
  return on_cores == Outcome::no_gain ? on_all : on_cores;
}

bool ProcessGroup::is_earned(MPI_Comm grid, double gain, double cost) const {
  return all_find(grid, Forecast::earns(savings_ + gain, cost, age_));
}

double ProcessGroup::loading_seconds(const Problem& problem) const {
  // The start includes the first call's.
  const bool is_loaded = served_.empty() || served_.contains({problem.operation, problem.type});
  return is_loaded ? 0 : Forecast::loading_seconds(hardware(problem.type, devices_));
}

Outcome ProcessGroup::start_if_earned(const Problem& problem, MPI_Comm grid, Devices devices) {
  const Forecast::Work work{problem};
  const auto seconds_on = [&](Devices chosen) {
    return forecast_.seconds(Party::orrery, work, hardware(problem.type, chosen));
  };
  const double gain = forecast_.gain(work, hardware(problem.type, devices));
  const bool are_cores_better = hosts_.has_gpu && seconds_on(Devices::cores) < seconds_on(devices);
  if (!all_find(grid, gain > 0 && !are_cores_better)) return Outcome::no_gain;
  if (!is_earned(grid, gain, Forecast::start_seconds(hardware(problem.type, devices))))
    return Outcome::start_not_earned;
  return failed_.contains(devices) ? Outcome::failure : start(problem, grid, devices);
}

Outcome ProcessGroup::start(const Problem& problem, MPI_Comm grid, Devices devices) {
  if (!has_room_to_start(grid, hosts_, problem)) return Outcome::memory;
  stop();
  devices_ = devices;
  server_ = start_server(grid, hosts_, devices);
  if (!server_) return failed_.insert(devices), Outcome::failure;
  savings_ -= Forecast::start_seconds(hardware(problem.type, devices));
  served_.clear();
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
  if (std::exchange(is_kept_, false)) --kept_servers;
}

Server::Result ProcessGroup::serve(const Problem& problem, const Seat& seat, bool is_wanted) {
  const Clock::time_point start = Clock::now();
  const Server::Result result =
      is_wanted ? server_->serve(problem, seat) : Server::Result{Outcome::arguments};
  if (result.outcome == Outcome::served) {
    const double loading = loading_seconds(problem);
    savings_ += forecast_.gain(Forecast::Work{problem}, hardware(problem.type, devices_)) / 2 - loading;
    if (!served_.empty() && loading == 0) note_duration(problem, Party::orrery, seconds_since(start));
    served_.emplace(problem.operation, problem.type);
  } else {
    savings_ -= seconds_since(start);
  }
  if (!is_kept_) stop();
  return result;
}

}  // namespace orrery::scalapack
