#include "catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <orrery/error.hpp>

#include "earliest_finish.hpp"
#include "work_stealing.hpp"

namespace orrery::policies {
namespace {

using Made = std::unique_ptr<core::Policy>;

constexpr std::array catalogue{
    PolicyEntry{"lws",
                [](const core::PolicyContext& context, const EstimatorSource&) -> Made {
                  return std::make_unique<WorkStealing>(context);
                }},
    PolicyEntry{"dmdas",
                [](const core::PolicyContext& context, const EstimatorSource& estimator) -> Made {
                  return std::make_unique<EarliestFinish>(context, estimator());
                }},
};

}  // namespace

std::vector<std::string_view> policy_names() {
  std::vector<std::string_view> names(catalogue.size());
  std::ranges::transform(catalogue, names.begin(), &PolicyEntry::name);
  return names;
}

const PolicyEntry& find_policy(std::string_view name) {
  const auto* found = std::ranges::find(catalogue, name, &PolicyEntry::name);
  if (found == catalogue.end()) {
    throw SettingError{fmt::format("ORRERY_POLICY={:?} is not allowed: use one of {}", name,
                                   fmt::join(policy_names(), ", "))};
  }
  return *found;
}

std::string_view default_policy(bool has_accelerators) { return has_accelerators ? "dmdas" : "lws"; }

}  // namespace orrery::policies
