#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <orrery/error.hpp>
#include <orrery/settings.hpp>

#include "cuda/cuda.hpp"
#include "engine/engine.hpp"
#include "opencl/opencl.hpp"
#include "resource_set.hpp"

namespace orrery::api {

/// How a host is asked for its devices.
struct DeviceFinders {
  std::function<devices::Items()> cuda = devices::find_cuda_devices;
  std::function<std::vector<devices::FoundOpenClDevice>(devices::OpenClSearch)> opencl =
      devices::find_opencl_devices;
  /// Of each kind. Later ones are passed over.
  std::size_t most = SIZE_MAX;
  /// Unless it is empty: the positions of the devices to use, in that order, whatever other ranks use.
  std::vector<unsigned> only_cuda;
  std::vector<unsigned> only_opencl;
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
  std::vector<devices::OpenClShare> opencl_shares(const ResourceSet& resource_set, int ranks_on_host) const;
  /// CUDA devices first. If a GPU is busy or broken, it is left out of this rank's view and the result is
  /// empty, so that the ranks can share out the host again. Throws Error if the settings ask for more than
  /// are left.
  std::optional<std::vector<core::EngineParts::Accelerator>> open(const ResourceSet& resource_set,
                                                                  int ranks_on_host);
  /// Which GPUs were left out, and why; empty if none was.
  const std::string& warning() const { return warning_; }

 private:
  void keep_listed_cuda(const std::vector<unsigned>& positions);
  void find_opencl(const Settings& settings, const DeviceFinders& find, bool counts_are_limits);
  void leave_out(GpuView& view, int position, std::string_view name, const Error& cause);
  /// Returns false if each of them works when it is opened alone.
  bool leave_out_broken_opencl_gpu(const ResourceSet& resource_set);

  bool counts_are_limits_;
  std::string warning_;
  std::size_t memory_limit_;
  std::optional<int> streams_;
  GpuView cuda_;
  /// CUDA's own numbers, in the order of `cuda_`.
  std::vector<int> cuda_ordinals_;
  GpuView opencl_;
  /// In the order of `opencl_`.
  std::vector<_cl_device_id*> opencl_gpus_;
  /// Only those that the rank is to use.
  std::vector<_cl_device_id*> opencl_cpus_;
};

}  // namespace orrery::api
