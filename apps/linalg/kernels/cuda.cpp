#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <span>
#include <tuple>

#include <orrery/cuda_library.hpp>

#include "kernels/cuda_own.hpp"
#include "kernels/kernels.hpp"
#include "kernels/solve.hpp"

namespace orrery::linalg {
namespace {

#define ORRERY_CUBLAS(function) ORRERY_CUDA_FUNCTION("cublas", CUBLAS_VER_MAJOR, function)
#define ORRERY_CUSOLVER(function) ORRERY_CUDA_FUNCTION("cusolver", CUSOLVER_VER_MAJOR, function)
ORRERY_CUBLAS(cublasCreate);
ORRERY_CUBLAS(cublasDestroy);
ORRERY_CUBLAS(cublasSetStream);
ORRERY_CUBLAS(cublasDsymm);
ORRERY_CUBLAS(cublasStrsv);
ORRERY_CUBLAS(cublasDtrsv);
ORRERY_CUBLAS(cublasSgemm);
ORRERY_CUBLAS(cublasDgemm);
ORRERY_CUBLAS(cublasSsyrk);
ORRERY_CUBLAS(cublasDsyrk);
ORRERY_CUBLAS(cublasStrsm);
ORRERY_CUBLAS(cublasDtrsm);
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
ORRERY_CUBLAS(cublasSetMathMode);
ORRERY_CUBLAS(cublasSgemmBatched);
ORRERY_CUBLAS(cublasDgemmBatched);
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

  /// Calls `work()` with the libraries on a stream that overtakes others, in the order of the task's
  /// own. It is for a chain of small kernels, each of which would otherwise queue behind whole products.
  void express(const auto& work) {
    change_over(own_, express_.get());
    try {
      work();
    } catch (...) {
      change_over(express_.get(), own_);
      throw;
    }
    change_over(express_.get(), own_);
  }

  cublasHandle_t blas() const { return blas_.get(); }
  /// The one that the libraries are on.
  cudaStream_t stream() const { return current_; }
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

  void use(cudaStream_t stream) {
    current_ = stream;
    check(cublasSetStream(blas(), stream), "cublasSetStream");
    check(cusolverDnSetStream(solver(), stream), "cusolverDnSetStream");
  }
  void change_over(cudaStream_t from, cudaStream_t to) {
    use(to);
    check(cudaEventRecord(event_.get(), from), "cudaEventRecord");
    check(cudaStreamWaitEvent(to, event_.get(), 0), "cudaStreamWaitEvent");
  }

  cudaStream_t own_;
  cudaStream_t current_ = nullptr;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> express_{nullptr, cudaStreamDestroy};
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event_{nullptr, cudaEventDestroy};
  std::unique_ptr<cublasContext, decltype(&::cublasDestroy)> blas_{nullptr, cublasDestroy};
  std::unique_ptr<cusolverDnContext, decltype(&::cusolverDnDestroy)> solver_{nullptr, cusolverDnDestroy};
  std::unique_ptr<void, decltype(&cudaFree)> workspace_{nullptr, cudaFree};
  std::size_t workspace_bytes_ = 0;
};

template <class Arithmetic>
Libraries& libraries_for(CudaContext& context) {
  auto& libraries = context.per_stream<Libraries>();
  if constexpr (!std::is_same_v<Arithmetic, double>) {
    constexpr bool is_exact = std::is_same_v<Arithmetic, float>;
    check(cublasSetMathMode(libraries.blas(), is_exact ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH),
          "cublasSetMathMode");
  }
  return libraries;
}

cublasOperation_t to_cublas(Op op) { return op == Op::none ? CUBLAS_OP_N : CUBLAS_OP_T; }

#ifdef ORRERY_LINALG_NVCC
constexpr std::ptrdiff_t most_in_a_launch = Addresses::most;

/// This library has a CUDA runtime of its own, whose errors the engine does not see.
void check_launch() { check(cudaGetLastError(), "the launch of a kernel"); }
#else
constexpr std::ptrdiff_t most_in_a_launch = 1;
#endif

template <class T>
auto form_of(MatrixView<T> view) {
  return std::tuple{view.rows, view.cols, view.ld};
}
template <class T>
auto form_of(const Product<T>& p) {
  return std::tuple{p.alpha, form_of(p.a), p.op_a, form_of(p.b), p.op_b, p.beta, form_of(p.c)};
}
template <class T>
auto form_of(const RightSolve<T>& solve) {
  return std::tuple{form_of(solve.l), form_of(solve.b)};
}

/// Calls `launch` with the operations of a batch, in groups that differ only in their addresses.
template <class Operation>
void for_each_group(std::vector<Operation>& batch, const auto& launch) {
  for (auto first = batch.begin(); first != batch.end();) {
    const auto is_alike = [form = form_of(*first)](const Operation& other) { return form_of(other) == form; };
    const auto end =
        std::min(std::partition(first + 1, batch.end(), is_alike) - first, most_in_a_launch) + first;
    launch(std::span<const Operation>{std::exchange(first, end), end});
  }
}

template <class T>
void multiply(Libraries& libraries, std::span<const Product<T>> group) {
  const auto& [alpha, a, op_a, b, op_b, beta, c] = group.front();
  const std::int64_t inner = op_a == Op::none ? a.cols : a.rows;
  if (group.size() == 1) {
    return check(routine<T>(cublasSgemm, cublasDgemm)(libraries.blas(), to_cublas(op_a), to_cublas(op_b),
                                                      c.rows, c.cols, inner, &alpha, a.data, a.ld, b.data,
                                                      b.ld, &beta, c.data, c.ld),
                 "cublasgemm");
  }
#ifdef ORRERY_LINALG_NVCC
  Addresses addresses;
  for (const Product<T>& one : group) {
    addresses.of[0][addresses.count] = one.a.data;
    addresses.of[1][addresses.count] = one.b.data;
    addresses.of[2][addresses.count++] = one.c.data;
  }
  void* room = libraries.workspace(sizeof addresses.of);
  enqueue_table(libraries.stream(), addresses, static_cast<const void**>(room));
  check_launch();
  T* const* table = static_cast<T* const*>(room);
  check(routine<T>(cublasSgemmBatched, cublasDgemmBatched)(
            libraries.blas(), to_cublas(op_a), to_cublas(op_b), c.rows, c.cols, inner, &alpha, table, a.ld,
            table + Addresses::most, b.ld, &beta, table + Addresses::most + Addresses::most, c.ld,
            addresses.count),
        "cublasgemmBatched");
#endif
}

template <class T>
void factor(CudaContext& context, MatrixView<T> a, int* info) {
  auto& libraries = context.per_stream<Libraries>();
  int words = 0;
  check(routine<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize)(
            libraries.solver(), CUBLAS_FILL_MODE_LOWER, a.rows, a.data, a.ld, &words),
        "cusolverDnpotrf_bufferSize");
  libraries.express([&] {
    check(routine<T>(cusolverDnSpotrf, cusolverDnDpotrf)(
              libraries.solver(), CUBLAS_FILL_MODE_LOWER, a.rows, a.data, a.ld,
              static_cast<T*>(libraries.workspace(words * sizeof(T))), words, info),
          "cusolverDnpotrf");
  });
}

template <class T>
void solve(Libraries& libraries, cublasSideMode_t side, MatrixView<const T> l, Op op, MatrixView<T> b) {
  const T one = 1;
  check(routine<T>(cublasStrsm, cublasDtrsm)(libraries.blas(), side, CUBLAS_FILL_MODE_LOWER, to_cublas(op),
                                             CUBLAS_DIAG_NON_UNIT, b.rows, b.cols, &one, l.data, l.ld, b.data,
                                             b.ld),
        "cublastrsm");
}

template <class T>
void solve_right(Libraries& libraries, std::span<const RightSolve<T>> group) {
  const RightSolve<T>& first = group.front();
#ifdef ORRERY_LINALG_NVCC
  // The halves are those of the first, and lie at the same places in the others.
  const auto like = [](auto block, auto whole, auto other) {
    block.data = other.data + (block.data - whole.data);
    return block;
  };
  const auto narrow_solves = [&](MatrixView<const T> corner, MatrixView<T> strip) {
    Addresses addresses;
    for (const auto& [l, b] : group) {
      addresses.of[0][addresses.count] = like(corner, first.l, l).data;
      addresses.of[1][addresses.count++] = like(strip, first.b, b).data;
    }
    enqueue_narrow_solves<T>(libraries.stream(), addresses, corner.ld, strip.ld, strip.rows, strip.cols);
    check_launch();
  };
  std::vector<Product<T>> products;
  solve_by_halves(first.l, first.b, 64, narrow_solves,
                  [&](MatrixView<const T> x, MatrixView<const T> y, MatrixView<T> z) {
                    products.clear();
                    for (const auto& [l, b] : group)
                      products.push_back({-1, like(x, first.b, b), Op::none, like(y, first.l, l),
                                          Op::transpose, 1, like(z, first.b, b)});
                    multiply<T>(libraries, products);
                  });
#else
  solve(libraries, CUBLAS_SIDE_RIGHT, first.l, Op::transpose, first.b);
#endif
}

}  // namespace

template <class Arithmetic>
void CudaKernels<Arithmetic>::potrf(CudaContext& context, View a, std::int64_t rows_above) {
  factor(context, a,
         context.status_word([rows_above](int info) { throw_not_positive_definite(rows_above + info); }));
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::trsm_right(CudaContext& context, std::vector<RightSolve<T>> batch) {
  Libraries& libraries = libraries_for<Arithmetic>(context);
  libraries.express([&] { for_each_group(batch, [&](auto group) { solve_right(libraries, group); }); });
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::trsm_left(CudaContext& context, ConstView l, Op op, View b) {
  Libraries& libraries = libraries_for<Arithmetic>(context);
  // The routine for a vector is one launch, and the other is dozens.
  constexpr std::int64_t most_single_columns = 4;
  if (b.cols > most_single_columns) return solve(libraries, CUBLAS_SIDE_LEFT, l, op, b);
  for (std::int64_t j = 0; j < b.cols; ++j) {
    check(routine<T>(cublasStrsv, cublasDtrsv)(libraries.blas(), CUBLAS_FILL_MODE_LOWER, to_cublas(op),
                                               CUBLAS_DIAG_NON_UNIT, b.rows, l.data, l.ld, b.data + j * b.ld,
                                               1),
          "cublastrsv");
  }
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::syrk(CudaContext& context, ConstView a, View c) {
  // Tensor cores do the whole product sooner than cuBLAS does half, and this factor has no upper triangle to
  // keep.
  if (std::is_same_v<Arithmetic, TensorFloat>)
    return gemm(context, {{-1, a, Op::none, a, Op::transpose, 1, c}});
  const T alpha = -1;
  const T beta = 1;
  check(routine<T>(cublasSsyrk, cublasDsyrk)(libraries_for<Arithmetic>(context).blas(),
                                             CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, c.rows, a.cols, &alpha,
                                             a.data, a.ld, &beta, c.data, c.ld),
        "cublassyrk");
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::gemm(CudaContext& context, std::vector<Product<T>> batch) {
  Libraries& libraries = libraries_for<Arithmetic>(context);
  for_each_group(batch, [&](auto group) { multiply(libraries, group); });
}

template <class Arithmetic>
void CudaKernels<Arithmetic>::warm_up(CudaContext& context, View a, View b) {
  for (const View tile : {a, b}) {
    check(cudaMemsetAsync(tile.data, 0, tile.ld * tile.cols * sizeof(T), context.stream()),
          "cudaMemsetAsync");
  }
  // The results are of no interest, so the operations of a batch may share their tiles.
  for (const std::size_t count : {1, 2, 16}) {
    for (const Op op_a : {Op::none, Op::transpose}) {
      for (const Op op_b : {Op::none, Op::transpose})
        gemm(context, std::vector(count, Product<T>{1, a, op_a, a, op_b, 1, b}));
    }
    trsm_right(context, std::vector(count, RightSolve<T>{a, b}));
  }
  syrk(context, a, b);
  for (const Op op : {Op::none, Op::transpose}) trsm_left(context, a, op, b.block(0, 0, b.rows, 1));
  factor(context, a, reinterpret_cast<int*>(b.data));
}

void demote_on_cuda([[maybe_unused]] CudaContext& context, [[maybe_unused]] const Demotion& demotion) {
#ifdef ORRERY_LINALG_NVCC
  const auto [from, of_rows, of_cols, is_diagonal, to] = demotion;
  enqueue_demotion(context.stream(), from.data, of_rows, of_cols, is_diagonal, to.data, to.rows, to.cols);
  check_launch();
#else
  throw Error{"this build of Orrery has no CUDA kernels of its own"};
#endif
}

void subtract_symmetric_on_cuda(CudaContext& context, MatrixView<const double> a, MatrixView<const double> b,
                                MatrixView<double> c) {
  const double alpha = -1;
  const double beta = 1;
  check(cublasDsymm(libraries_for<double>(context).blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, c.rows,
                    c.cols, &alpha, a.data, a.ld, b.data, b.ld, &beta, c.data, c.ld),
        "cublasDsymm");
}

template struct CudaKernels<TensorFloat>;
template struct CudaKernels<float>;
template struct CudaKernels<double>;

}  // namespace orrery::linalg
