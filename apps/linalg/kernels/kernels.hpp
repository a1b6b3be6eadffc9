#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include <orrery/linalg.hpp>

namespace orrery::linalg {

/// Throws the KernelError that `failed_minor` recognises.
[[noreturn]] void throw_not_positive_definite(std::int64_t minor);

/// The one of two library routines that is for `T`.
template <class T, class Single, class Double>
constexpr auto routine(Single single, Double twice) {
  if constexpr (std::is_same_v<T, double>) {
    return twice;
  } else {
    return single;
  }
}

/// As an arithmetic: entries are `float`, and a GPU multiplies them on its tensor cores, to 11 bits.
struct TensorFloat {};
template <class Arithmetic>
using EntryOf = std::conditional_t<std::is_same_v<Arithmetic, TensorFloat>, float, Arithmetic>;

/// c = alpha op(a) op(b) + beta c
template <class T>
struct Product {
  T alpha;
  MatrixView<const T> a;
  Op op_a;
  MatrixView<const T> b;
  Op op_b;
  T beta;
  MatrixView<T> c;
};

/// b = b l^-T
template <class T>
struct RightSolve {
  MatrixView<const T> l;
  MatrixView<T> b;
};

/// to = diag(of_rows) from diag(of_cols), in single precision. Only the lower triangle of a diagonal tile is
/// read.
struct Demotion {
  MatrixView<const double> from;
  const double* of_rows;
  const double* of_cols;
  bool is_diagonal;
  MatrixView<float> to;
};
void demote_on_cpu(const Demotion& demotion);
void demote_on_cuda(CudaContext& context, const Demotion& demotion);
/// c -= a b, for the symmetric matrix whose lower triangle is in `a`
void subtract_symmetric_on_cpu(MatrixView<const double> a, MatrixView<const double> b, MatrixView<double> c);
void subtract_symmetric_on_cuda(CudaContext& context, MatrixView<const double> a, MatrixView<const double> b,
                                MatrixView<double> c);

// The tile operations, once for each kind of device. `l` is the lower triangle of its tile.

template <class T>
struct CpuKernels {
  using View = MatrixView<T>;
  using ConstView = MatrixView<const T>;

  /// a = l, where a = l l^T. `rows_above` places the tile in the matrix, to name a failing minor.
  static void potrf(View a, std::int64_t rows_above);
  /// b = b l^-T
  static void trsm_right(ConstView l, View b);
  /// b = op(l)^-1 b
  static void trsm_left(ConstView l, Op op, View b);
  /// c -= a a^T, in the lower triangle
  static void syrk(ConstView a, View c);
  /// c = alpha op(a) op(b) + beta c
  static void gemm(T alpha, ConstView a, Op op_a, ConstView b, Op op_b, T beta, View c);
};

template <class Arithmetic>
struct CudaKernels {
  using T = EntryOf<Arithmetic>;
  using View = MatrixView<T>;
  using ConstView = MatrixView<const T>;

  static void potrf(CudaContext& context, View a, std::int64_t rows_above);
  static void trsm_right(CudaContext& context, std::vector<RightSolve<T>> batch);
  static void trsm_left(CudaContext& context, ConstView l, Op op, View b);
  static void syrk(CudaContext& context, ConstView a, View c);
  static void gemm(CudaContext& context, std::vector<Product<T>> batch);
  /// Runs each of the others on two square scratch tiles.
  static void warm_up(CudaContext& context, View a, View b);
};

template <class T>
struct OpenClKernels {
  using View = MatrixView<T>;
  using ConstView = MatrixView<const T>;

#ifdef ORRERY_LINALG_CLBLAST
  static void potrf(OpenClContext& context, View a, std::int64_t rows_above);
  static void trsm_right(OpenClContext& context, ConstView l, View b);
  static void trsm_left(OpenClContext& context, ConstView l, Op op, View b);
  static void syrk(OpenClContext& context, ConstView a, View c);
  static void gemm(OpenClContext& context, T alpha, ConstView a, Op op_a, ConstView b, Op op_b, T beta,
                   View c);
  /// Builds what the others need, on two square scratch tiles.
  static void warm_up(OpenClContext& context, View a, View b);
#else
  static constexpr std::nullptr_t potrf{}, trsm_right{}, trsm_left{}, syrk{}, gemm{}, warm_up{};
#endif
};

}  // namespace orrery::linalg
