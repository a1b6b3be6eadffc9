// A build without CUDA has no such worker, but it predicts runs on machines that do. That calls no kernel.

#include "kernels.hpp"

namespace orrery::linalg {
namespace {

[[noreturn]] void refuse() { throw Error{"this build of Orrery has no CUDA kernels"}; }

}  // namespace

template <class T>
void CudaKernels<T>::potrf(CudaContext&, View, std::int64_t) {
  refuse();
}

template <class T>
void CudaKernels<T>::trsm_right(CudaContext&, ConstView, View) {
  refuse();
}

template <class T>
void CudaKernels<T>::trsm_left(CudaContext&, ConstView, Op, View) {
  refuse();
}

template <class T>
void CudaKernels<T>::syrk(CudaContext&, ConstView, View) {
  refuse();
}

template <class T>
void CudaKernels<T>::gemm(CudaContext&, T, ConstView, Op, ConstView, Op, T, View) {
  refuse();
}

template <class T>
void CudaKernels<T>::warm_up(CudaContext&, View, View) {
  refuse();
}

template struct CudaKernels<float>;
template struct CudaKernels<double>;

}  // namespace orrery::linalg
