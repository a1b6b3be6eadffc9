#include "scheduling/groups.hpp"

#include <utility>

namespace orrery::core {

Groups::Groups(const CostModel& cost_model, std::function<void(Places)> wake)
    : cost_model_{cost_model}, wake_{std::move(wake)}, turns_(cost_model.workers().size()) {}

GroupId Groups::open(const MakePolicy& make_policy) {
  const std::scoped_lock lock{mutex_};
  std::atomic<Link*>* link = &first_;
  for (int number = 0;; ++number, link = &link->load()->next) {
    if (*link == nullptr) *link = &links_.emplace_back(cost_model_, wake_);
    if (link->load()->group.open(make_policy)) return GroupId{number};
  }
}

GroupId Groups::add(const MakePolicy& make_policy, const Members& members) {
  const GroupId number = open(make_policy);
  try {
    (*this)[number].set_members(members);
  } catch (...) {
    (*this)[number].close();
    throw;
  }
  return number;
}

Groups::Link* Groups::link_at(GroupId number) const {
  Link* link = number >= 0 ? first_.load() : nullptr;
  for (int left = number; link != nullptr && left > 0; --left) link = link->next;
  return link;
}

Group* Groups::find(GroupId number) const {
  Link* link = link_at(number);
  return link != nullptr && link->group.is_open() ? &link->group : nullptr;
}

bool Groups::any_has_work(const Link* link, WorkerId worker) {
  while (link != nullptr && !link->group.has_work(worker)) link = link->next;
  return link != nullptr;
}

std::optional<std::string> Groups::withholder() const {
  for (Link* link = first_.load(); link != nullptr; link = link->next.load()) {
    if (auto name = link->group.withholder()) return name;
  }
  return std::nullopt;
}

Node* Groups::pop_next(WorkerId worker) {
  Link*& served = turns_[index(worker)].served;
  while ((served = served != nullptr ? served->next.load() : first_.load()) != nullptr) {
    if (!served->group.has_work(worker)) continue;
    if (Node* task = served->group.pop(worker)) return task;
  }
  return nullptr;
}

}  // namespace orrery::core
