#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "interfaces/estimator.hpp"
#include "interfaces/policy.hpp"

namespace orrery::policies {

/// Called only by a policy that needs predictions, so that the others load no models.
using EstimatorSource = std::function<std::shared_ptr<core::Estimator>()>;

struct PolicyEntry {
  std::string_view name;
  std::unique_ptr<core::Policy> (*make)(const core::PolicyContext&, const EstimatorSource&);
};

std::vector<std::string_view> policy_names();

/// Throws SettingError, with the names that are allowed.
const PolicyEntry& find_policy(std::string_view name);

std::string_view default_policy(bool has_accelerators);

}  // namespace orrery::policies
