#include "devices/opencl/fixture.hpp"

#include <cstdlib>
#include <string_view>

#include "opencl/opencl.hpp"

namespace orrery::testing {
namespace {

/// The loader and PoCL read these once for a process.
void show_only_pocl() {
  static const ScratchFolder vendors;
  std::error_code ignored;
  std::filesystem::copy_file("/etc/OpenCL/vendors/pocl.icd", vendors.path() / "pocl.icd", ignored);
  setenv("OCL_ICD_VENDORS", (vendors.path() / "").c_str(), 1);
  unsetenv("OCL_ICD_FILENAMES");
  setenv("POCL_DEVICES", "pthread pthread", 1);
  setenv("POCL_MAX_PTHREAD_COUNT", "2", 1);
  setenv("POCL_CACHE_DIR", TEST_POCL_CACHE, 0);
}

}  // namespace

bool OpenClTest::on_gpu() {
  const char* value = std::getenv("TEST_OPENCL_GPU");
  return value != nullptr && std::string_view{value} == "1";
}

void OpenClTest::SetUp() {
  if (!on_gpu()) show_only_pocl();
  device_count = static_cast<int>(devices::find_opencl_devices({.cpus = !on_gpu()}).size());
  if (on_gpu()) {
    ASSERT_GT(device_count, 0) << "TEST_OPENCL_GPU=1, but OpenCL shows no GPU";
  } else if (!std::filesystem::exists("/etc/OpenCL/vendors/pocl.icd")) {
    GTEST_SKIP() << "PoCL is not installed";
  } else {
    ASSERT_EQ(device_count, 2);
  }
}

Settings OpenClTest::only_opencl(int devices) const {
  return {.cpus = 0, .cuda = 0, .home = home.path(), .opencl = devices, .opencl_cpu = on_gpu() ? 0 : 1};
}

}  // namespace orrery::testing
