#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <orrery/settings.hpp>

namespace orrery::core {

/// `NAME=value` entries, as in `environ`.
using Environment = std::vector<std::string>;

Environment process_environment();

/// Blanks around a value are not part of it (a job script saved on Windows leaves one), and an empty
/// value counts as unset.
std::optional<std::string_view> lookup(const Environment& environment, std::string_view name);

/// Fills the fields that the program left empty from the environment, and checks every value.
/// Throws SettingError.
Settings read_settings(const Settings& program, const Environment& environment);

std::optional<std::string> default_home(const Environment& environment);

/// The `ORRERY_*` variables that name no setting.
std::vector<std::string> unknown_settings(const Environment& environment);

std::vector<std::string_view> setting_names();

/// Every setting, with the value that `chosen` has for it and the origin of that value.
std::vector<SettingInForce> describe_settings(const Settings& chosen, const Settings& program,
                                              const Environment& environment);

}  // namespace orrery::core
