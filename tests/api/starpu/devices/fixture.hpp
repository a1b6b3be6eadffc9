#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {

using Floats = std::vector<float>;

/// 1, 2, 3 and so on, each times `factor`.
Floats ramp(std::size_t count, float factor = 1);
starpu_data_handle_t register_vector(Floats& values);

/// Floats on the device of the calling kernel.
struct DeviceFloats {
  static DeviceFloats of_vector(void* interface);

  /// Only enqueues the work, on the local stream or queue.
  void scale(float factor) const;
  /// Through another stream or queue, which waits for nothing.
  Floats peek() const;

  std::uintptr_t buffer;
  std::size_t offset;  ///< In bytes.
  std::size_t count;
};

/// The calling kernel's stream or queue.
void* local_stream();
void finish_local_stream();
/// A kernel that enqueues the doubling of a vector.
void double_vector(void** buffers, void* argument);

/// One CPU worker and the devices of one kind. It skips the test if the host has none.
class StarpuDeviceFixture : public StarpuUnstartedTest {
 protected:
  ~StarpuDeviceFixture() override;

  void start(starpu_worker_archtype kind);

  /// It has kernels for the devices only.
  static starpu_codelet on_device(starpu_cpu_func_t kernel,
                                  std::initializer_list<starpu_data_access_mode> modes,
                                  bool is_asynchronous = true);

  std::vector<int> workers;
  std::vector<unsigned> nodes;
};

/// Runs for each kind of device that the build has.
class StarpuDevice : public StarpuDeviceFixture,
                     public ::testing::WithParamInterface<starpu_worker_archtype> {
 protected:
  void SetUp() override { start(GetParam()); }
  /// For a test that needs a variable.
  void restart_with(const std::string& name, const std::string& value);
};

}  // namespace orrery::testing
