// A build without CUDA has no such worker, but it predicts runs on machines that do. That calls no kernel.

#include "kernels/blas.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

[[noreturn]] void refuse_cuda() { throw Error{"this build of Orrery has no CUDA kernels"}; }

}  // namespace

const bool has_own_cuda_kernels = true;

void release_cuda_temporaries() {}

template <class T>
std::unique_ptr<Blas<T>> cuda_blas(CudaContext& /*context*/, CudaOptions /*options*/) {
  refuse_cuda();
}

template <class From, class To>
void convert_on_cuda(CudaContext& /*context*/, const Conversion<From, To>& /*conversion*/) {
  refuse_cuda();
}

#define ORRERY_INSTANCES(T) template std::unique_ptr<Blas<T>> cuda_blas(CudaContext&, CudaOptions);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES
#define ORRERY_INSTANCES(From, To) template void convert_on_cuda(CudaContext&, const Conversion<From, To>&);
ORRERY_FOR_EACH_CONVERSION(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
