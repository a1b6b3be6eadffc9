#include "control_group.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace orrery::core {
namespace {

using std::filesystem::path;

bool lists_controller(const std::string& list, const std::string& controller) {
  return ("," + list + ",").find("," + controller + ",") != std::string::npos;
}

/// A folder that shows a hierarchy from the group `top` down. In a container, that is the container's group.
struct GroupMount {
  path folder;
  path top = "/";
};

/// The hierarchy of v2 has no controller's name.
std::vector<GroupMount> mounts_of(const path& root, const std::string& controller) {
  std::vector<GroupMount> mounts{{root / "sys/fs/cgroup" / controller}};
  std::ifstream table{root / "proc/self/mountinfo"};
  for (std::string line; std::getline(table, line);) {
    std::istringstream words{line};
    std::string word, top, folder, type, options;
    words >> word >> word >> word >> top >> folder;
    while (words >> word && word != "-") {
    }
    words >> type >> word >> options;
    if (controller.empty() ? type == "cgroup2" : type == "cgroup" && lists_controller(options, controller))
      mounts.push_back({root / path{folder}.relative_path(), top});
  }
  return mounts;
}

/// The folders of a group and of its visible ancestors.
std::vector<path> folders_of(const path& root, const std::string& controller, const path& group) {
  std::vector<path> folders;
  for (const auto& [mount, top] : mounts_of(root, controller)) {
    const path below = group.lexically_relative(top);
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(mount);
    for (const path& name : below) folders.push_back(folders.back() / name);
  }
  return folders;
}

/// The first number in the files, divided by the second if there is one. "max" and -1 are no limit.
void tighten(std::optional<double>& limit, const path& folder, std::initializer_list<const char*> files) {
  std::vector<double> numbers;
  for (const char* name : files) {
    std::ifstream file{folder / name};
    for (double number = 0; file >> number;) numbers.push_back(number);
    if (numbers.empty() || numbers.back() <= 0) return;
  }
  const double value = numbers.front() / (numbers.size() > 1 ? numbers[1] : 1);
  limit = std::min(value, limit.value_or(value));
}

}  // namespace

GroupLimits read_group_limits(const path& root) {
  GroupLimits limits;
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    const auto read = [&](const std::string& controller, std::optional<double>& limit,
                          std::initializer_list<const char*> files) {
      if (!lists_controller(controllers, controller)) return;
      for (const path& folder : folders_of(root, controller, group)) tighten(limit, folder, files);
    };
    read("", limits.bytes, {"memory.max"});
    read("", limits.cores, {"cpu.max"});
    read("memory", limits.bytes, {"memory.limit_in_bytes"});
    read("cpu", limits.cores, {"cpu.cfs_quota_us", "cpu.cfs_period_us"});
  }
  return limits;
}

}  // namespace orrery::core
