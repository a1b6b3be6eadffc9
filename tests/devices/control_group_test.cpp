#include "control_group.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "support/scratch_folder.hpp"

namespace orrery::core {
namespace {

/// The limits on a host that has only these files.
GroupLimits limits_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  const testing::ScratchFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream{root.path() / name} << text << '\n';
  }
  return read_group_limits(root.path());
}

TEST(ControlGroup, TakesTheTightestAncestorInVersion2) {
  const GroupLimits limits = limits_with({{"proc/self/cgroup", "0::/job/step"},
                                          {"sys/fs/cgroup/job/memory.max", "1000"},
                                          {"sys/fs/cgroup/job/cpu.max", "max 100000"},
                                          {"sys/fs/cgroup/job/step/memory.max", "max"},
                                          {"sys/fs/cgroup/job/step/cpu.max", "150000 100000"}});
  EXPECT_EQ(limits.bytes, 1000);
  EXPECT_EQ(limits.cores, 1.5);
}

TEST(ControlGroup, FollowsEachControllerInVersion1) {
  const GroupLimits limits = limits_with(
      {{"proc/self/cgroup", "7:cpuset:/other\n5:cpu,cpuacct:/batch/job\n4:memory:/job/step\n0::/"},
       {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096"},
       {"sys/fs/cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712"},
       {"sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000"},
       {"sys/fs/cgroup/cpu/batch/cpu.cfs_quota_us", "-1"},
       {"sys/fs/cgroup/cpu/batch/cpu.cfs_period_us", "100000"},
       {"sys/fs/cgroup/cpu/batch/job/cpu.cfs_quota_us", "150000"},
       {"sys/fs/cgroup/cpu/batch/job/cpu.cfs_period_us", "50000"}});
  EXPECT_EQ(limits.bytes, 4096);
  EXPECT_EQ(limits.cores, 3);
}

TEST(ControlGroup, FindsTheMountThatAContainerSees) {
  const GroupLimits limits =
      limits_with({{"proc/self/cgroup", "4:memory:/pods/mine/inner"},
                   {"proc/self/mountinfo",
                    "30 20 0:25 /pods/mine /groups/ram rw shared:9 - cgroup cgroup rw,memory\n"
                    "31 20 0:25 /pods/theirs /groups/theirs rw - cgroup cgroup rw,memory"},
                   {"groups/ram/inner/memory.limit_in_bytes", "2048"},
                   {"groups/theirs/memory.limit_in_bytes", "1"}});
  EXPECT_EQ(limits.bytes, 2048);
  EXPECT_EQ(limits.cores, std::nullopt);
}

TEST(ControlGroup, HasNoLimitsWithoutTheFiles) {
  const GroupLimits limits = limits_with({});
  EXPECT_EQ(limits.bytes, std::nullopt);
  EXPECT_EQ(limits.cores, std::nullopt);
}

}  // namespace
}  // namespace orrery::core
