#pragma once

#include <cstdint>

#include "kernels/kernels.hpp"

namespace orrery::linalg {

/// The arguments of each task of a batch, as an `Operation`.
template <class Operation>
std::vector<Operation> list_of(const auto& batch) {
  std::vector<Operation> operations;
  operations.reserve(batch.size());
  for (std::size_t task = 0; task < batch.size(); ++task)
    operations.push_back(std::apply([](auto... arguments) { return Operation{arguments...}; }, batch[task]));
  return operations;
}

/// The names are those of BLAS and LAPACK, since each precision needs performance models of its own.
template <class Arithmetic>
struct Codelets {
  using T = EntryOf<Arithmetic>;
  using Tile = Matrix<T>;
  using Cpu = CpuKernels<T>;
  using Cuda = CudaKernels<Arithmetic>;
  using OpenCl = OpenClKernels<T>;

  static constexpr const char* name_of(const char* tensor, const char* single, const char* twice) {
    return std::is_same_v<Arithmetic, TensorFloat> ? tensor : routine<T>(single, twice);
  }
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
      .name = name_of("strsm_tensor", "strsm", "dtrsm"),
      .cpu = Cpu::trsm_right,
      .opencl = OpenCl::trsm_right,
      .cuda_batch = [](CudaContext& context,
                       auto batch) { Cuda::trsm_right(context, list_of<RightSolve<T>>(batch)); },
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
      .name = name_of("ssyrk_tensor", "ssyrk", "dsyrk"),
      .cpu = Cpu::syrk,
      .cuda = Cuda::syrk,
      .opencl = OpenCl::syrk,
      .flops = [](auto a, auto c) { return 1.0 * c.rows * c.cols * a.cols; },
      .can_run = has_precision};

  /// `Result` is `Out` where beta is 0, and `InOut` otherwise.
  template <template <class> class Result>
  static constexpr Codelet<T, In<Tile>, Op, In<Tile>, Op, T, Result<Tile>> gemm{
      .name = name_of("sgemm_tensor", "sgemm", "dgemm"),
      .cpu = Cpu::gemm,
      .opencl = OpenCl::gemm,
      .cuda_batch = [](CudaContext& context, auto batch) { Cuda::gemm(context, list_of<Product<T>>(batch)); },
      .flops = [](T, auto a, Op op_a, auto, Op, T,
                  auto c) { return 2.0 * c.rows * c.cols * (op_a == Op::none ? a.cols : a.rows); },
      .can_run = has_precision};

  static constexpr Codelet<Out<Tile>, Out<Tile>> warm_up{
      .name = "warm_up", .cuda = Cuda::warm_up, .opencl = OpenCl::warm_up};
};

/// For a few right-hand sides. Such tasks are bound by memory, so they have models of their own.
template <class T>
struct ThinCodelets {
  static constexpr auto named(auto codelet, const char* name) {
    codelet.name = name;
    return codelet;
  }

  static constexpr auto trsm_left = named(Codelets<T>::trsm_left, routine<T>("strsm_thin", "dtrsm_thin"));
  template <template <class> class Result>
  static constexpr auto gemm =
      named(Codelets<T>::template gemm<Result>, routine<T>("sgemm_thin", "dgemm_thin"));
};

}  // namespace orrery::linalg
