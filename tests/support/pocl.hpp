#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "support/scratch_folder.hpp"

namespace orrery::testing {

inline constexpr const char* pocl_driver = "/etc/OpenCL/vendors/pocl.icd";

/// Whether the OpenCL tests are to use the host's GPUs rather than PoCL.
inline bool tests_opencl_on_gpu() {
  const char* value = std::getenv("TEST_OPENCL_GPU");
  return value != nullptr && std::string_view{value} == "1";
}

/// Shows this process and its children two PoCL devices and no other. The loader and PoCL look only once.
inline void show_only_pocl(const char* cache) {
  static const ScratchFolder vendors;
  std::error_code ignored;
  std::filesystem::copy_file(pocl_driver, vendors.path() / "pocl.icd", ignored);
  setenv("OCL_ICD_VENDORS", (vendors.path() / "").c_str(), 1);
  unsetenv("OCL_ICD_FILENAMES");
  setenv("POCL_DEVICES", "pthread pthread", 1);
  setenv("POCL_MAX_PTHREAD_COUNT", "2", 1);
  // Optimising the kernels takes longer than running them.
  setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable", 1);
  setenv("POCL_CACHE_DIR", cache, 0);
}

}  // namespace orrery::testing
