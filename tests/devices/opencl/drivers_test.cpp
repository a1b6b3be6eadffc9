#include "opencl/drivers.hpp"

#include <fstream>

#include "support/scratch_folder.hpp"

namespace orrery::devices::opencl {
namespace {

TEST(OpenClDrivers, TheLoaderIsLeftAloneIfNoDriverCanHaveAWantedDevice) {
  const testing::ScratchFolder vendors;
  const core::Environment environment{"OCL_ICD_VENDORS=" + vendors.path().string()};
  std::ofstream{vendors.path() / "pocl.icd"} << "/usr/lib/libpocl.so.2.10.0\n";
  std::ofstream{vendors.path() / "nvidia.icd"} << "libnvidia-opencl.so.1\n";
  constexpr OpenClSearch neither{.cpus = false, .nvidia_gpus = false};
  EXPECT_FALSE(is_worth_loading(neither, environment));
  EXPECT_TRUE(is_worth_loading({.cpus = true, .nvidia_gpus = false}, environment));
  EXPECT_TRUE(is_worth_loading({.cpus = false, .nvidia_gpus = true}, environment));
  EXPECT_TRUE(is_worth_loading(neither, {environment.front(), "OCL_ICD_FILENAMES=libother.so"}));
  EXPECT_TRUE(is_worth_loading(neither, {"OCL_ICD_VENDORS=libother.so"}));

  std::ofstream{vendors.path() / "other.icd"} << "libother.so\n";
  EXPECT_TRUE(is_worth_loading(neither, environment));
}

}  // namespace
}  // namespace orrery::devices::opencl
