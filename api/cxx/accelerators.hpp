#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <orrery/settings.hpp>

#include "allotment.hpp"
#include "cuda/cuda.hpp"
#include "engine/engine.hpp"
#include "opencl/opencl.hpp"

namespace orrery::api {

/// How a host is asked for its devices.
struct DeviceFinders {
  std::function<devices::Items()> cuda = devices::find_cuda_devices;
  std::function<std::vector<devices::FoundOpenClDevice>(devices::OpenClSearch)> opencl =
      devices::find_opencl_devices;
};

/// The accelerators that the settings let a rank use. No GPU is among them twice.
class Accelerators {
 public:
  /// Throws SettingError if the settings ask for more than there are, unless their counts are limits.
  explicit Accelerators(const Settings& settings, const DeviceFinders& find = {},
                        bool counts_are_limits = false);

  /// What the other ranks of the host need to know.
  const GpuView& cuda() const { return cuda_; }
  const GpuView& opencl() const { return opencl_; }

  /// The rank's OpenCL GPUs, and then CPU devices, which all the ranks of the host may use.
  std::vector<devices::OpenClShare> opencl_shares(const Allotment& allotment, int ranks_on_host) const;
  /// CUDA devices first. Throws Error.
  std::vector<core::EngineParts::Accelerator> open(const Allotment& allotment, int ranks_on_host) const;

 private:
  void find_opencl(const Settings& settings, const DeviceFinders& find, bool counts_are_limits);

  std::size_t memory_limit_;
  std::optional<int> streams_;
  GpuView cuda_;
  GpuView opencl_;
  /// In the order of `opencl_`.
  std::vector<_cl_device_id*> opencl_gpus_;
  /// Only those that the rank is to use.
  std::vector<_cl_device_id*> opencl_cpus_;
};

}  // namespace orrery::api
