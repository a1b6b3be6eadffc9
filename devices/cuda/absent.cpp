// For a build without CUDA.

#include <orrery/error.hpp>

#include "cuda/cuda.hpp"

namespace orrery::devices {

std::vector<std::uint64_t> find_cuda_devices() { return {}; }

std::unique_ptr<core::Device> open_cuda_device(int /*ordinal*/, int /*sharing_ranks*/,
                                               std::size_t /*memory_limit*/, std::optional<int> /*streams*/) {
  throw Error{"this build has no CUDA support"};
}

}  // namespace orrery::devices
