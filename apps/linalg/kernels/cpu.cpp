#include <cblas.h>

#include "kernels/kernels.hpp"
#include "kernels/serial_blas.hpp"
#include "kernels/solve.hpp"

extern "C" {
void spotrf_(const char* triangle, const blasint* n, float* a, const blasint* lda, blasint* info,
             std::size_t);
void dpotrf_(const char* triangle, const blasint* n, double* a, const blasint* lda, blasint* info,
             std::size_t);
}

namespace orrery::linalg {
namespace {

CBLAS_TRANSPOSE to_blas(Op op) { return op == Op::none ? CblasNoTrans : CblasTrans; }

template <class T>
void multiply(T alpha, MatrixView<const T> a, Op op_a, MatrixView<const T> b, Op op_b, T beta,
              MatrixView<T> c) {
  routine<T>(cblas_sgemm, cblas_dgemm)(CblasColMajor, to_blas(op_a), to_blas(op_b), c.rows, c.cols,
                                       op_a == Op::none ? a.cols : a.rows, alpha, a.data, a.ld, b.data, b.ld,
                                       beta, c.data, c.ld);
}

}  // namespace

template <class T>
void CpuKernels<T>::potrf(View a, std::int64_t rows_above) {
  const SerialBlas serial;
  const blasint n = a.rows;
  const blasint ld = a.ld;
  blasint info = 0;
  routine<T>(spotrf_, dpotrf_)("L", &n, a.data, &ld, &info, 1);
  // OpenBLAS lets a NaN pivot pass, where LAPACK does not.
  for (blasint i = 0; i < n && info == 0; ++i) info = a(i, i) > 0 ? 0 : i + 1;
  if (info != 0) throw_not_positive_definite(rows_above + info);
}

template <class T>
void CpuKernels<T>::trsm_right(ConstView l, View b) {
  const SerialBlas serial;
  const auto solve = [](ConstView corner, View strip) {
    routine<T>(cblas_strsm, cblas_dtrsm)(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit,
                                         strip.rows, strip.cols, 1, corner.data, corner.ld, strip.data,
                                         strip.ld);
  };
  solve_by_halves(l, b, 32, solve, [](ConstView x, ConstView y, View z) {
    multiply<T>(-1, x, Op::none, y, Op::transpose, 1, z);
  });
}

template <class T>
void CpuKernels<T>::trsm_left(ConstView l, Op op, View b) {
  const SerialBlas serial;
  routine<T>(cblas_strsm, cblas_dtrsm)(CblasColMajor, CblasLeft, CblasLower, to_blas(op), CblasNonUnit,
                                       b.rows, b.cols, 1, l.data, l.ld, b.data, b.ld);
}

template <class T>
void CpuKernels<T>::syrk(ConstView a, View c) {
  const SerialBlas serial;
  routine<T>(cblas_ssyrk, cblas_dsyrk)(CblasColMajor, CblasLower, CblasNoTrans, c.rows, a.cols, -1, a.data,
                                       a.ld, 1, c.data, c.ld);
}

template <class T>
void CpuKernels<T>::gemm(T alpha, ConstView a, Op op_a, ConstView b, Op op_b, T beta, View c) {
  const SerialBlas serial;
  multiply(alpha, a, op_a, b, op_b, beta, c);
}

template struct CpuKernels<float>;
template struct CpuKernels<double>;

}  // namespace orrery::linalg
