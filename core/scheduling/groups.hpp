#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "scheduling/group.hpp"

namespace orrery::core {

/// A rank's groups, which may overlap. A worker that is in several takes from each in turn. Any thread may
/// call it.
class Groups {
 public:
  /// See `Group`.
  Groups(const CostModel& cost_model, std::function<void(Places)> wake);

  /// Returns its number, which may be that of a closed group. Throws UsageError for wrong members.
  GroupId add(const MakePolicy& make_policy, const Members& members);
  /// Null unless it is open.
  Group* find(GroupId number) const;
  /// It must have been added.
  Group& operator[](GroupId number) const { return link_at(number)->group; }

  bool is_empty() const { return first_.load() == nullptr; }
  bool has_work(WorkerId worker) const {
    const Link* first = first_.load();
    return first != nullptr && any_has_work(first, worker);
  }
  /// See `Policy`.
  std::optional<std::string> withholder() const;
  /// Only the worker calls it. Null at the end of each round, so that the rank's own policy has a turn too.
  Node* pop_next(WorkerId worker);

 private:
  /// Links are never freed, so that workers can walk them without a lock.
  struct Link {
    Link(const CostModel& cost_model, const std::function<void(Places)>& wake) : group{cost_model, wake} {}
    Group group;
    std::atomic<Link*> next{nullptr};
  };

  struct alignas(cache_line) Turn {
    Link* served = nullptr;
  };

  static bool any_has_work(const Link* link, WorkerId worker);
  Link* link_at(GroupId number) const;
  GroupId open(const MakePolicy& make_policy);

  std::atomic<Link*> first_{nullptr};
  const CostModel& cost_model_;
  std::function<void(Places)> wake_;
  std::vector<Turn> turns_;
  std::mutex mutex_;
  std::deque<Link> links_;
};

}  // namespace orrery::core
