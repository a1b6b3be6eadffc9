#include <orrery/linalg/tuning.hpp>

#include "kernels/instantiate.hpp"
#include "kernels/operations.hpp"

namespace orrery::linalg {
namespace {

/// Runs an algorithm's kernels on two square tiles. The results are of no interest, so the operations of a
/// batch may share their tiles.
template <class T>
void exercise(Blas<T>& blas, Algorithm algorithm, bool has_all_kernels, Operand<T> a, Operand<T> b) {
  using Do = Operations<T>;
  if (has_all_kernels) Do::fill(blas, 0, 1, 0, a);
  for (const std::size_t count : {1, 2, 16}) {
    if (count > 1 && !has_all_kernels) break;
    for (const Op op_a : {Op::none, Op::adjoint}) {
      for (const Op op_b : {Op::none, Op::adjoint})
        Do::multiply(blas, std::vector(count, Product<T>{1, a.with(op_a), a.with(op_b), 0, b}));
    }
    for (const Op op : {Op::none, Op::adjoint})
      Do::solve(blas, std::vector(count, Solve<T>{1, a.upper().adjoint(), b.with(op)}));
  }
  Do::rank_update(blas, -1, a, 1, b.as(Structure::hermitian, true));
  for (const Op op : {Op::none, Op::adjoint})
    Do::solve(blas, {{1, a.upper().adjoint().with(op), b.block(0, 0, b.rows(), 1)}});
  if (!has_all_kernels) return;

  if (algorithm == Algorithm::lu) {
    const auto room = blas.temporary(2 * pivot_columns * a.rows(), 1);
    blas.getrf(a.entries(), {reinterpret_cast<std::int64_t*>(room.entries().data), a.rows(), pivot_columns});
  } else if (algorithm == Algorithm::qr) {
    blas.geqrt(a.entries(), b.entries());
    for (const Op op : {Op::none, Op::adjoint}) {
      for (const Operand<T>& triangle : {a.upper(), a.unit_lower()})
        Do::multiply_in_place(blas, 1, triangle.with(op), b.adjoint());
    }
  } else {
    blas.potrf(a.as(Structure::hermitian, true).stored(), 0);
  }
}

template <class T>
constexpr auto warming() {
  Codelet<Algorithm, bool, Out<Matrix<T>>, Out<Matrix<T>>> codelet{
      .name = "warm_up",
      .cuda = [](CudaContext& context, Algorithm algorithm, bool on_tensor_cores, auto a, auto b) {
        exercise<T>(*cuda_blas<T>(context, {on_tensor_cores}), algorithm, has_own_cuda_kernels, a, b);
      }};
  if constexpr (has_opencl_kernels && !is_complex<T>) {
    codelet.opencl = [](OpenClContext& context, Algorithm algorithm, bool /*on_tensor_cores*/, auto a,
                        auto b) { exercise<T>(*opencl_blas<T>(context), algorithm, false, a, b); };
  }
  return codelet;
}

template <class T>
bool needs_warming(const Worker& worker, std::int64_t tile) {
  const std::size_t bytes = Matrix<T>::bytes({tile, tile});
  const bool fits =
      2 * bytes <= worker.memory && (worker.largest_operand == 0 || bytes <= worker.largest_operand);
  const bool has_libraries = worker.kind == DeviceKind::cuda ||
                             (worker.kind == DeviceKind::opencl && has_opencl_kernels && !is_complex<T>);
  return has_libraries && fits && (worker.double_precision || std::is_same_v<RealOf<T>, float>);
}

template <class T>
void submit_warm_up(Runtime& runtime, Algorithm algorithm, bool on_tensor_cores, std::int64_t tile,
                    Site site) {
  const auto& workers = runtime.machine().workers;
  for (int worker = 0; worker < std::ssize(workers); ++worker) {
    if (!needs_warming<T>(workers[worker], tile)) continue;
    const auto scratch = [&] { return runtime.create<Matrix<T>>({tile, tile}, {}, site); };
    runtime.submit(warming<T>()(algorithm, on_tensor_cores, scratch(), scratch()), {.worker = worker}, site);
  }
}

}  // namespace

template <class T>
void warm_up_for(Runtime& runtime, Algorithm algorithm, std::int64_t tile, Site site) {
  submit_warm_up<T>(runtime, algorithm, false, tile, site);
  runtime.wait();
}

template <class T>
void warm_up(Runtime& runtime, std::int64_t tile, Site site) {
  warm_up_for<T>(runtime, Algorithm::cholesky, tile, site);
}

template <DoublePrecision T>
void warm_up_mixed_for(Runtime& runtime, Algorithm algorithm, std::int64_t tile, Site site) {
  submit_warm_up<WithPrecision<T, float>>(runtime, algorithm, true, tile, site);
  warm_up_for<T>(runtime, algorithm, tile, site);
}

void warm_up_mixed(Runtime& runtime, std::int64_t tile, Site site) {
  warm_up_mixed_for<double>(runtime, Algorithm::cholesky, tile, site);
}

template void warm_up_mixed_for<double>(Runtime&, Algorithm, std::int64_t, Site);
template void warm_up_mixed_for<std::complex<double>>(Runtime&, Algorithm, std::int64_t, Site);

#define ORRERY_INSTANCES(T)                                              \
  template void warm_up_for<T>(Runtime&, Algorithm, std::int64_t, Site); \
  template void warm_up<T>(Runtime&, std::int64_t, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
