#pragma once

#include <filesystem>
#include <optional>

namespace orrery::core {

/// The tightest limits of this process's control groups and their ancestors, under cgroup v1, v2 or both.
struct GroupLimits {
  std::optional<double> bytes;
  /// How many cores' worth of time it may use.
  std::optional<double> cores;
};

/// `root` is the folder that holds proc and sys.
GroupLimits read_group_limits(const std::filesystem::path& root = "/");

}  // namespace orrery::core
