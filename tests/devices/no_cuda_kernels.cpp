#include "devices/cuda_kernels.hpp"

namespace orrery::testing {

CudaKernels cuda_kernels() { return {}; }

}  // namespace orrery::testing
