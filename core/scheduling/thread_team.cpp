#include "scheduling/thread_team.hpp"

#include <algorithm>
#include <utility>

#include <orrery/error.hpp>

namespace orrery {

int Team::size() const { return thread_team_ != nullptr ? thread_team_->size() : 1; }

void Team::run(const std::function<void(Team&)>& share) {
  thread_team_ != nullptr ? thread_team_->run(share) : share(*this);
}

void Team::barrier() {
  if (thread_team_ != nullptr) thread_team_->barrier();
}

namespace core {

void ThreadTeam::serve(int member) {
  std::unique_lock lock{mutex_};
  for (std::uint64_t served = 0;; ++served) {
    changed_.wait(lock, [&] { return runs_ > served || disbanded_; });
    if (disbanded_) return;
    take_share(member, lock);
  }
}

void ThreadTeam::disband() {
  const std::scoped_lock lock{mutex_};
  disbanded_ = true;
  changed_.notify_all();
}

bool ThreadTeam::is_disbanded() const {
  const std::scoped_lock lock{mutex_};
  return disbanded_;
}

void ThreadTeam::run(const std::function<void(Team&)>& share) {
  std::unique_lock lock{mutex_};
  if (share_ != nullptr) throw UsageError{"Team::run cannot be called from an SPMD kernel, or within itself"};
  if (set_leaders_cores) set_leaders_cores(1);
  share_ = &share;
  scope_ = NonBlockingScope::innermost();
  working_ = size_;
  at_barrier_ = 0;
  ++runs_;
  changed_.notify_all();
  take_share(0, lock);
  changed_.wait(lock, [this] { return working_ == 0; });
  share_ = nullptr;
  if (set_leaders_cores) set_leaders_cores(size_);
  if (first_failure_) std::rethrow_exception(std::exchange(first_failure_, nullptr));
}

void ThreadTeam::take_share(int member, std::unique_lock<std::mutex>& lock) {
  const auto& share = *share_;
  lock.unlock();
  try {
    const NonBlockingScope scope = scope_ != nullptr ? scope_->for_team_member() : NonBlockingScope{nullptr};
    Team team{this, member};
    share(team);
  } catch (...) {
    const std::scoped_lock guard{mutex_};
    if (!first_failure_) first_failure_ = std::current_exception();
  }
  lock.lock();
  --working_;
  changed_.notify_all();
}

void ThreadTeam::barrier() {
  std::unique_lock lock{mutex_};
  if (share_ == nullptr) throw UsageError{"a fork-join kernel can have a barrier only within Team::run"};
  if (working_ == size_ && ++at_barrier_ == size_) {
    at_barrier_ = 0;
    ++barriers_;
    return changed_.notify_all();
  }
  const std::uint64_t passed = barriers_;
  changed_.wait(lock, [&] { return barriers_ != passed || working_ != size_; });
  if (barriers_ == passed) throw UsageError{"a member of the team ended while others waited at a barrier"};
}

bool ThreadTeam::invites(WorkerId worker) const {
  return invitation_.workers.empty() || std::ranges::count(invitation_.workers, worker) != 0;
}

int ThreadTeam::admit(WorkerId worker) {
  workers.push_back(worker);
  const int missing = size_ - static_cast<int>(workers.size());
  complete_ = missing == 0;
  const auto& order = invitation_.workers;
  return invitation_.is_in_order ? static_cast<int>(std::ranges::find(order, worker) - order.begin())
                                 : missing;
}

void GangScheduler::call(Node& task, Invitation invitation) {
  const std::scoped_lock lock{mutex_};
  short_handed_.push_back(std::make_shared<ThreadTeam>(task, std::move(invitation)));
  calling_ = true;
}

bool GangScheduler::invites(WorkerId worker) const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(short_handed_,
                             [worker](const auto& thread_team) { return thread_team->invites(worker); });
}

std::optional<GangScheduler::Seat> GangScheduler::join(WorkerId worker) {
  const std::scoped_lock lock{mutex_};
  const auto found = std::ranges::find_if(
      short_handed_, [worker](const auto& thread_team) { return thread_team->invites(worker); });
  if (found == short_handed_.end()) return std::nullopt;
  Seat seat{*found, (*found)->admit(worker)};
  if (seat.thread_team->is_complete()) short_handed_.erase(found);
  calling_ = !short_handed_.empty();
  return seat;
}

}  // namespace core
}  // namespace orrery
