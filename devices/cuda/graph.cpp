#include "cuda/graph.hpp"

#include <algorithm>
#include <vector>

#include "cuda/stream.hpp"

namespace orrery::devices {
namespace {

bool stays_on_device(cudaGraphNode_t node) {
  cudaGraphNodeType type = cudaGraphNodeTypeHost;
  cudaGraphNodeGetType(node, &type);
  if (type != cudaGraphNodeTypeMemcpy)
    return type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemset ||
           type == cudaGraphNodeTypeEmpty;
  cudaMemcpy3DParms copy{};
  return cudaGraphMemcpyNodeGetParams(node, &copy) == cudaSuccess && copy.kind == cudaMemcpyDeviceToDevice;
}

bool stays_on_device(cudaGraph_t graph) {
  std::size_t count = 0;
  if (cudaGraphGetNodes(graph, nullptr, &count) != cudaSuccess) return false;
  std::vector<cudaGraphNode_t> nodes(count);
  return (count == 0 || cudaGraphGetNodes(graph, nodes.data(), &count) == cudaSuccess) &&
         std::ranges::all_of(nodes, [](cudaGraphNode_t node) { return stays_on_device(node); });
}

}  // namespace

std::shared_ptr<CudaGraph> CudaGraph::capture(cudaStream_t stream, const std::function<void()>& enqueue) {
  // The relaxed mode lets kernels and other threads allocate memory meanwhile.
  bool is_good = cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) == cudaSuccess;
  try {
    if (is_good) enqueue();
  } catch (...) {
    is_good = false;  // The kernel throws again when it runs by itself.
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  is_good &= cudaStreamEndCapture(stream, &graph) == cudaSuccess;
  is_good = is_good && stays_on_device(graph) &&
            cudaGraphInstantiateWithFlags(&executable, graph, 0ULL) == cudaSuccess;
  if (graph != nullptr) cudaGraphDestroy(graph);
  cudaGetLastError();
  return is_good ? std::make_shared<CudaGraph>(executable) : nullptr;
}

void CudaGraph::launch(cudaStream_t stream) const {
  check(cudaGraphLaunch(executable_, stream), "cudaGraphLaunch");
}

}  // namespace orrery::devices
