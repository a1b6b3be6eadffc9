#include <fmt/format.h>

#include <orrery/runtime.hpp>

#include "catalogue.hpp"
#include "session.hpp"

namespace orrery {

int Runtime::add_group(const Members& members, std::string_view policy) {
  if (policy.empty()) policy = policies::default_policy(machine().workers.back().kind != DeviceKind::cpu);
  return session_->groups().add(policies::find_policy(policy, {}), members);
}

int Runtime::add_group(const Members& members, const NamedPolicy& policy) {
  return session_->groups().add(policies::find_policy(policy.name, {&policy, 1}), members);
}

void Runtime::change_group(int group, const Members& members) {
  core::Group* found = session_->groups().find(core::GroupId{group});
  if (found == nullptr) throw UsageError{fmt::format("there is no group {}", group)};
  found->set_members(members);
}

}  // namespace orrery
