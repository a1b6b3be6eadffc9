#include "devices/opencl/fixture.hpp"

#include <filesystem>

#include "opencl/opencl.hpp"
#include "support/pocl.hpp"

namespace orrery::testing {

bool OpenClTest::on_gpu() { return tests_opencl_on_gpu(); }

void OpenClTest::SetUp() {
  if (TEST_HAS_OPENCL == 0) GTEST_SKIP() << "this build has no OpenCL";
  if (!on_gpu()) show_only_pocl(TEST_POCL_CACHE);
  device_count = static_cast<int>(devices::find_opencl_devices({.opencl_cpu = on_gpu() ? 0 : 1}, {}).size());
  if (on_gpu()) {
    ASSERT_GT(device_count, 0) << "TEST_OPENCL_GPU=1, but OpenCL shows no GPU";
  } else if (!std::filesystem::exists(pocl_driver)) {
    GTEST_SKIP() << "PoCL is not installed";
  } else {
    ASSERT_EQ(device_count, 2);
  }
}

Settings OpenClTest::only_opencl(int devices) const {
  return {.cpus = 0, .cuda = 0, .home = home.path(), .opencl = devices, .opencl_cpu = on_gpu() ? 0 : 1};
}

}  // namespace orrery::testing
