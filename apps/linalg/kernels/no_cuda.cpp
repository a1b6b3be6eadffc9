// A build without CUDA has no such worker, but it predicts runs on machines that do. That calls no kernel.

#include "kernels.hpp"

namespace orrery::linalg {
namespace {

[[noreturn]] void refuse() { throw Error{"this build of Orrery has no CUDA kernels"}; }

}  // namespace

template <class Arithmetic>
void CudaKernels<Arithmetic>::potrf(CudaContext&, View, std::int64_t) {
  refuse();
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::trsm_right(CudaContext&, std::vector<RightSolve<T>>) {
  refuse();
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::trsm_left(CudaContext&, ConstView, Op, View) {
  refuse();
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::syrk(CudaContext&, ConstView, View) {
  refuse();
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::gemm(CudaContext&, std::vector<Product<T>>) {
  refuse();
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::warm_up(CudaContext&, View, View) {
  refuse();
}

void demote_on_cuda(CudaContext&, const Demotion&) { refuse(); }

void subtract_symmetric_on_cuda(CudaContext&, MatrixView<const double>, MatrixView<const double>,
                                MatrixView<double>) {
  refuse();
}

template struct CudaKernels<TensorFloat>;
template struct CudaKernels<float>;
template struct CudaKernels<double>;

}  // namespace orrery::linalg
