#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <orrery/policy.hpp>

#include "scheduling/policy.hpp"

namespace orrery::policies {

std::vector<std::string_view> policy_names();

/// One of the program's `own`, or else a built-in one. Throws SettingError, with the names that are allowed.
core::MakePolicy find_policy(std::string_view name, std::span<const NamedPolicy> own);

std::string_view default_policy(bool has_accelerators);

}  // namespace orrery::policies
