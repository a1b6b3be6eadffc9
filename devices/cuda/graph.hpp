#pragma once

#include <functional>
#include <memory>

#include "cuda/runtime.hpp"
#include "device/device.hpp"

namespace orrery::devices {

/// An executable CUDA graph. Any thread may destroy it, also while it runs.
class CudaGraph final : public core::DeviceGraph {
 public:
  /// Of what `enqueue` puts on the stream. Null if it throws, or if the graph would use the host's memory or
  /// call the host, since what it refers to there may be gone by the next launch.
  static std::shared_ptr<CudaGraph> capture(cudaStream_t stream, const std::function<void()>& enqueue);

  explicit CudaGraph(cudaGraphExec_t executable) : executable_{executable} {}
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  ~CudaGraph() override { cudaGraphExecDestroy(executable_); }

  /// Throws Error.
  void launch(cudaStream_t stream) const;

 private:
  cudaGraphExec_t executable_;
};

}  // namespace orrery::devices
