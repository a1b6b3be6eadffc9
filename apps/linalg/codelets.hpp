#pragma once

#include <cstdint>

#include "kernels/kernels.hpp"

namespace orrery::linalg {

/// The names are those of BLAS and LAPACK, since each precision needs performance models of its own.
template <class T>
struct Codelets {
  using Tile = Matrix<T>;
  using Cpu = CpuKernels<T>;
  using Cuda = CudaKernels<T>;
  using OpenCl = OpenClKernels<T>;

  static constexpr auto has_precision = routine<T>(
      nullptr, [](const Worker& worker, const auto&... /*rest*/) { return worker.double_precision; });

  static constexpr Codelet<InOut<Tile>, std::int64_t> potrf{
      .name = routine<T>("spotrf", "dpotrf"),
      .cpu = Cpu::potrf,
      .cuda = Cuda::potrf,
      .opencl = OpenCl::potrf,
      .flops = [](auto a, auto /*rows_above*/) { return 1.0 * a.rows * a.rows * a.rows / 3; },
      .can_run = has_precision};

  static constexpr Codelet<In<Tile>, InOut<Tile>> trsm_right{
      .name = routine<T>("strsm", "dtrsm"),
      .cpu = Cpu::trsm_right,
      .cuda = Cuda::trsm_right,
      .opencl = OpenCl::trsm_right,
      .flops = [](auto l, auto b) { return 1.0 * b.rows * b.cols * l.rows; },
      .can_run = has_precision};

  static constexpr Codelet<In<Tile>, Op, InOut<Tile>> trsm_left{
      .name = routine<T>("strsm_left", "dtrsm_left"),
      .cpu = Cpu::trsm_left,
      .cuda = Cuda::trsm_left,
      .opencl = OpenCl::trsm_left,
      .flops = [](auto l, auto /*op*/, auto b) { return 1.0 * b.rows * b.cols * l.rows; },
      .can_run = has_precision};

  static constexpr Codelet<In<Tile>, InOut<Tile>> syrk{
      .name = routine<T>("ssyrk", "dsyrk"),
      .cpu = Cpu::syrk,
      .cuda = Cuda::syrk,
      .opencl = OpenCl::syrk,
      .flops = [](auto a, auto c) { return 1.0 * c.rows * c.cols * a.cols; },
      .can_run = has_precision};

  /// `Result` is `Out` where beta is 0, and `InOut` otherwise.
  template <template <class> class Result>
  static constexpr Codelet<T, In<Tile>, Op, In<Tile>, Op, T, Result<Tile>> gemm{
      .name = routine<T>("sgemm", "dgemm"),
      .cpu = Cpu::gemm,
      .cuda = Cuda::gemm,
      .opencl = OpenCl::gemm,
      .flops = [](T, auto a, Op op_a, auto, Op, T,
                  auto c) { return 2.0 * c.rows * c.cols * (op_a == Op::none ? a.cols : a.rows); },
      .can_run = has_precision};

  static constexpr Codelet<Out<Tile>, Out<Tile>> warm_up{
      .name = "warm_up", .cuda = Cuda::warm_up, .opencl = OpenCl::warm_up};
};

}  // namespace orrery::linalg
