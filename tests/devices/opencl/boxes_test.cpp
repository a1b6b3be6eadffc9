// Copies between parts and merges of sums on OpenCL devices.

#include "devices/opencl/fixture.hpp"
#include "support/random_field.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using OpenClBoxes = OpenClTest;

TEST_F(OpenClBoxes, RandomFieldsEqualASequentialRun) {
  Settings settings = only_opencl(device_count);
  settings.cpus = 1;
  Runtime runtime{settings};
  for_each_seed(3, [&](std::uint64_t seed) { check_random_field(runtime, seed); });
}

}  // namespace
}  // namespace orrery::testing
