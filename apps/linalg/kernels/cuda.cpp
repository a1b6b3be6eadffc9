#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <fmt/format.h>

#include <memory>

#include <orrery/cuda_library.hpp>

#include "kernels/cuda_solve.hpp"
#include "kernels/kernels.hpp"
#include "kernels/solve.hpp"

namespace orrery::linalg {
namespace {

#define ORRERY_CUBLAS(function) ORRERY_CUDA_FUNCTION("cublas", CUBLAS_VER_MAJOR, function)
#define ORRERY_CUSOLVER(function) ORRERY_CUDA_FUNCTION("cusolver", CUSOLVER_VER_MAJOR, function)
ORRERY_CUBLAS(cublasCreate);
ORRERY_CUBLAS(cublasDestroy);
ORRERY_CUBLAS(cublasSetStream);
ORRERY_CUBLAS(cublasSgemm);
ORRERY_CUBLAS(cublasDgemm);
ORRERY_CUBLAS(cublasSsyrk);
ORRERY_CUBLAS(cublasDsyrk);
ORRERY_CUBLAS(cublasStrsm);
ORRERY_CUBLAS(cublasDtrsm);
// NOLINTBEGIN(readability-identifier-naming): the names are cuSOLVER's.
ORRERY_CUSOLVER(cusolverDnCreate);
ORRERY_CUSOLVER(cusolverDnDestroy);
ORRERY_CUSOLVER(cusolverDnSetStream);
ORRERY_CUSOLVER(cusolverDnSpotrf);
ORRERY_CUSOLVER(cusolverDnDpotrf);
ORRERY_CUSOLVER(cusolverDnSpotrf_bufferSize);
ORRERY_CUSOLVER(cusolverDnDpotrf_bufferSize);
// NOLINTEND(readability-identifier-naming)

/// Success is 0 in all three libraries.
template <class Status>
void check(Status status, const char* call) {
  if (status != 0) throw Error{fmt::format("{} failed with status {}", call, static_cast<int>(status))};
}

/// One for each stream, since a handle's workspace serves one stream at a time.
class Libraries {
 public:
  explicit Libraries(cudaStream_t stream) : own_{stream} {
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas), "cublasCreate");
    blas_.reset(blas);
    cusolverDnHandle_t solver = nullptr;
    check(cusolverDnCreate(&solver), "cusolverDnCreate");
    solver_.reset(solver);
    cudaStream_t express = nullptr;
    check(cudaStreamCreateWithPriority(&express, cudaStreamNonBlocking, -1), "cudaStreamCreateWithPriority");
    express_.reset(express);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    event_.reset(event);
    use(own_);
    workspace(usual_workspace);
  }

  /// Calls `work(stream)` with the libraries on a stream that overtakes others, in the order of the task's
  /// own. It is for a chain of small kernels, each of which would otherwise queue behind whole products.
  void express(const auto& work) {
    change_over(own_, express_.get());
    try {
      work(express_.get());
    } catch (...) {
      change_over(express_.get(), own_);
      throw;
    }
    change_over(express_.get(), own_);
  }

  cublasHandle_t blas() const { return blas_.get(); }
  cusolverDnHandle_t solver() const { return solver_.get(); }

  void* workspace(std::size_t bytes) {
    if (bytes > workspace_bytes_) {
      void* block = nullptr;
      check(cudaMalloc(&block, bytes), "cudaMalloc");
      workspace_.reset(block);  // Freeing waits for the work that uses the old one.
      workspace_bytes_ = bytes;
    }
    return workspace_.get();
  }

 private:
  static constexpr std::size_t usual_workspace = 1 << 20;

  void use(cudaStream_t stream) const {
    check(cublasSetStream(blas(), stream), "cublasSetStream");
    check(cusolverDnSetStream(solver(), stream), "cusolverDnSetStream");
  }
  void change_over(cudaStream_t from, cudaStream_t to) const {
    use(to);
    check(cudaEventRecord(event_.get(), from), "cudaEventRecord");
    check(cudaStreamWaitEvent(to, event_.get(), 0), "cudaStreamWaitEvent");
  }

  cudaStream_t own_;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> express_{nullptr, cudaStreamDestroy};
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event_{nullptr, cudaEventDestroy};
  std::unique_ptr<cublasContext, decltype(&::cublasDestroy)> blas_{nullptr, cublasDestroy};
  std::unique_ptr<cusolverDnContext, decltype(&::cusolverDnDestroy)> solver_{nullptr, cusolverDnDestroy};
  std::unique_ptr<void, decltype(&cudaFree)> workspace_{nullptr, cudaFree};
  std::size_t workspace_bytes_ = 0;
};

cublasHandle_t blas(CudaContext& context) { return context.per_stream<Libraries>().blas(); }
cublasOperation_t to_cublas(Op op) { return op == Op::none ? CUBLAS_OP_N : CUBLAS_OP_T; }

template <class T>
void factor(CudaContext& context, MatrixView<T> a, int* info) {
  auto& libraries = context.per_stream<Libraries>();
  int words = 0;
  check(routine<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(
            libraries.solver(), CUBLAS_FILL_MODE_LOWER, a.rows, a.data, a.ld, &words),
        "cusolverDnpotrf_bufferSize");
  libraries.express([&](cudaStream_t /*stream*/) {
    check(routine<T>(cusolverDnSpotrf, cusolverDnDpotrf)(
              libraries.solver(), CUBLAS_FILL_MODE_LOWER, a.rows, a.data, a.ld,
              static_cast<T*>(libraries.workspace(words * sizeof(T))), words, info),
          "cusolverDnpotrf");
  });
}

template <class T>
void solve(CudaContext& context, cublasSideMode_t side, MatrixView<const T> l, Op op, MatrixView<T> b) {
  const T one = 1;
  check(routine<T>(cublasStrsm, cublasDtrsm)(blas(context), side, CUBLAS_FILL_MODE_LOWER, to_cublas(op),
                                             CUBLAS_DIAG_NON_UNIT, b.rows, b.cols, &one, l.data, l.ld, b.data,
                                             b.ld),
        "cublastrsm");
}

}  // namespace

template <class T>
void CudaKernels<T>::potrf(CudaContext& context, View a, std::int64_t rows_above) {
  factor(context, a,
         context.status_word([rows_above](int info) { throw_not_positive_definite(rows_above + info); }));
}

template <class T>
void CudaKernels<T>::trsm_right(CudaContext& context, ConstView l, View b) {
  context.per_stream<Libraries>().express([&]([[maybe_unused]] cudaStream_t stream) {
#ifdef ORRERY_LINALG_NVCC
    const auto narrow_solve = [stream](ConstView corner, View strip) {
      enqueue_narrow_solve(stream, corner.data, corner.ld, strip.data, strip.ld, strip.rows, strip.cols);
      // This library has a CUDA runtime of its own, whose errors the engine does not see.
      check(cudaGetLastError(), "the launch of a triangular solve");
    };
    solve_by_halves(l, b, 64, narrow_solve, [&](ConstView x, ConstView y, View z) {
      gemm(context, -1, x, Op::none, y, Op::transpose, 1, z);
    });
#else
    solve(context, CUBLAS_SIDE_RIGHT, l, Op::transpose, b);
#endif
  });
}

template <class T>
void CudaKernels<T>::trsm_left(CudaContext& context, ConstView l, Op op, View b) {
  solve(context, CUBLAS_SIDE_LEFT, l, op, b);
}

template <class T>
void CudaKernels<T>::syrk(CudaContext& context, ConstView a, View c) {
  const T alpha = -1;
  const T beta = 1;
  check(routine<T>(cublasSsyrk, cublasDsyrk)(blas(context), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, c.rows,
                                             a.cols, &alpha, a.data, a.ld, &beta, c.data, c.ld),
        "cublassyrk");
}

template <class T>
void CudaKernels<T>::gemm(CudaContext& context, T alpha, ConstView a, Op op_a, ConstView b, Op op_b, T beta,
                          View c) {
  check(routine<T>(cublasSgemm, cublasDgemm)(blas(context), to_cublas(op_a), to_cublas(op_b), c.rows, c.cols,
                                             op_a == Op::none ? a.cols : a.rows, &alpha, a.data, a.ld, b.data,
                                             b.ld, &beta, c.data, c.ld),
        "cublasgemm");
}

template <class T>
void CudaKernels<T>::warm_up(CudaContext& context, View a, View b) {
  for (const View tile : {a, b}) {
    check(cudaMemsetAsync(tile.data, 0, tile.ld * tile.cols * sizeof(T), context.stream()),
          "cudaMemsetAsync");
  }
  for (const Op op_a : {Op::none, Op::transpose}) {
    for (const Op op_b : {Op::none, Op::transpose}) gemm(context, 1, a, op_a, a, op_b, 1, b);
  }
  syrk(context, a, b);
  trsm_right(context, a, b);
  factor(context, a, reinterpret_cast<int*>(b.data));  // It fails, which is of no interest.
}

template struct CudaKernels<float>;
template struct CudaKernels<double>;

}  // namespace orrery::linalg
