#pragma once

#include <gmock/gmock.h>

#include <orrery/orrery.hpp>

#include "support/scratch_folder.hpp"

namespace orrery::testing {

/// Shows this process and its children two PoCL devices and no other, and skips the test if there is no PoCL.
/// With TEST_OPENCL_GPU=1 it shows them the host's GPUs instead, and fails if there is none.
class OpenClTest : public ::testing::Test {
 protected:
  static bool on_gpu();

  void SetUp() override;
  /// For a runtime with OpenCL devices as its only workers.
  Settings only_opencl(int devices = 1) const;

  ScratchFolder home;
  int device_count = 0;
};

}  // namespace orrery::testing
