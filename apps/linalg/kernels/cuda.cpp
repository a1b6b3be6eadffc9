#include <bit>

#include "kernels/cuda_libraries.hpp"
#include "kernels/cuda_own.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/operations.hpp"

namespace orrery::linalg {
namespace {

#define ORRERY_CUBLAS_OF_FOUR(name) \
  ORRERY_CUBLAS(cublasS##name);     \
  ORRERY_CUBLAS(cublasD##name);     \
  ORRERY_CUBLAS(cublasC##name);     \
  ORRERY_CUBLAS(cublasZ##name)
#define ORRERY_CUBLAS_FOR(T, name) routine<T>(cublasS##name, cublasD##name, cublasC##name, cublasZ##name)
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
ORRERY_CUBLAS_OF_FOUR(geam);
ORRERY_CUBLAS_OF_FOUR(gemm);
ORRERY_CUBLAS_OF_FOUR(gemmBatched);
ORRERY_CUBLAS_OF_FOUR(trsm);
ORRERY_CUBLAS_OF_FOUR(trsv);
ORRERY_CUBLAS_OF_FOUR(trmm);
ORRERY_CUBLAS(cublasSsyrk);
ORRERY_CUBLAS(cublasDsyrk);
ORRERY_CUBLAS(cublasCherk);
ORRERY_CUBLAS(cublasZherk);
ORRERY_CUSOLVER(cusolverDnXpotrf);
ORRERY_CUSOLVER(cusolverDnXpotrf_bufferSize);
ORRERY_CUSOLVER(cusolverDnXgetrf);
ORRERY_CUSOLVER(cusolverDnXgetrf_bufferSize);
ORRERY_CUSOLVER(cusolverDnXgeqrf);
ORRERY_CUSOLVER(cusolverDnXgeqrf_bufferSize);
ORRERY_CUSOLVER(cusolverDnXsyevd);
ORRERY_CUSOLVER(cusolverDnXsyevd_bufferSize);
// NOLINTEND(readability-identifier-naming)

#ifdef ORRERY_LINALG_NVCC
constexpr bool has_nvcc = true;
#else
constexpr bool has_nvcc = false;
#endif

/// This library has a CUDA runtime of its own, whose errors the engine does not see.
void check_launch() { check_cuda(cudaGetLastError(), "the launch of a kernel"); }

cublasOperation_t to_cublas(Op op) {
  return op == Op::none ? CUBLAS_OP_N : op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}
cublasSideMode_t to_cublas(Side side) { return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
cublasFillMode_t fill_mode(const Form& form) {
  return form.stores_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}
cublasDiagType_t diagonal_type(const Form& form) {
  return form.structure == Structure::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

/// The routines that need only the libraries.
template <class T>
class LibraryBlas : public Blas<T> {
 public:
  LibraryBlas(CudaContext& context, CudaOptions options)
      : context_{context}, libraries_{context.per_stream<CudaLibraries>()}, options_{options} {
    libraries_.set_tensor_cores(options.uses_tensor_cores);
    libraries_.set_urgent(options.is_urgent);
  }
  LibraryBlas(const LibraryBlas&) = delete;
  LibraryBlas& operator=(const LibraryBlas&) = delete;
  ~LibraryBlas() override {
    try {
      libraries_.set_urgent(false);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the engine's next call on the device fails too.
    }
  }

  void gemm(std::span<const Product<T>> products) override {
    for (const auto& [alpha, a, b, beta, c] : products) {
      const Native own_alpha = native(alpha);
      const Native own_beta = native(beta);
      check_cuda(ORRERY_CUBLAS_FOR(T, gemm)(blas(), to_cublas(a.op()), to_cublas(b.op()), c.rows(), c.cols(),
                                            a.cols(), &own_alpha, address(a), a.entries().ld, address(b),
                                            b.entries().ld, &own_beta, address(c), c.entries().ld),
                 "cublasgemm");
    }
  }

  void herk(RealOf<T> alpha, Input<T> a, RealOf<T> beta, Operand<T> c) override {
    // Tensor cores do the whole product sooner than cuBLAS does half.
    if (options_.uses_tensor_cores)
      return Operations<T>::multiply(*this, {alpha, a, a.adjoint(), beta, c.entries()});
    check_cuda(routine<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
                   blas(), fill_mode(c.form()), to_cublas(a.op()), c.rows(), a.cols(), &alpha, address(a),
                   a.entries().ld, &beta, address(c), c.entries().ld),
               "cublasherk");
  }

  void trsm(Side side, T alpha, Input<T> a, MatrixView<T> b) override {
    const Native factor = native(alpha);
    if (side == Side::right || alpha != T{1} || b.cols > most_single_vectors) {
      return check_cuda(
          ORRERY_CUBLAS_FOR(T, trsm)(blas(), to_cublas(side), fill_mode(a.form()), to_cublas(a.op()),
                                     diagonal_type(a.form()), b.rows, b.cols, &factor, address(a),
                                     a.entries().ld, address(Operand{b}), b.ld),
          "cublastrsm");
    }
    for (std::int64_t j = 0; j < b.cols; ++j) {
      check_cuda(
          ORRERY_CUBLAS_FOR(T, trsv)(blas(), fill_mode(a.form()), to_cublas(a.op()), diagonal_type(a.form()),
                                     b.rows, address(a), a.entries().ld, address(Operand{b}) + j * b.ld, 1),
          "cublastrsv");
    }
  }
  std::int64_t narrow_order(const Solve<T>& solve) const override { return solve.a.rows(); }

  void potrf(Stored<T> a, std::int64_t first) override {
    const auto [data, rows, cols, ld] = a.entries;
    int* info = context_.status_word([first](int minor) { throw_not_positive_definite(first + minor); });
    call_solver("cusolverDnXpotrf", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, info, fill_mode(a.form),
                rows, data_type, data, ld, data_type);
  }

  void heevd(MatrixView<T> a, RealOf<T>* values, bool wants_vectors) override {
    constexpr cudaDataType real_type = routine<T>(CUDA_R_32F, CUDA_R_64F, CUDA_R_32F, CUDA_R_64F);
    int* info = context_.status_word([](int /*unconverged*/) { throw_not_converged(); });
    call_solver("cusolverDnXsyevd", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, info,
                wants_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_LOWER,
                a.rows, data_type, a.data, a.ld, real_type, values, data_type);
  }

  void combine(const Combination<T>& combination) override {
    const auto& [alpha, x, beta, y, on_diagonal] = combination;
    const Native own_alpha = native(alpha);
    const Native own_beta = native(beta);
    const MatrixView<const T> from =
        x.entries.data != nullptr ? x.entries : Input<T>{Operand{y.entries}}.entries();
    check_cuda(ORRERY_CUBLAS_FOR(T, geam)(blas(), to_cublas(x.form.op), CUBLAS_OP_N, y.entries.rows,
                                          y.entries.cols, &own_alpha, address(Input<T>{from}), from.ld,
                                          &own_beta, address(Operand{y.entries}), y.entries.ld,
                                          address(Operand{y.entries}), y.entries.ld),
               "cublasgeam");
  }

 protected:
  using Native = decltype(routine<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));
  static constexpr cudaDataType data_type = routine<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  /// The routine for a vector is one launch, and that for a matrix is dozens.
  static constexpr std::int64_t most_single_vectors = 4;

  static Native native(T value) { return std::bit_cast<Native>(value); }
  static const Native* address(const Input<T>& x) {
    return reinterpret_cast<const Native*>(x.entries().data);
  }
  static Native* address(const Operand<T>& x) { return reinterpret_cast<Native*>(x.entries().data); }
  cublasHandle_t blas() const { return libraries_.blas(); }

  /// Calls a routine of cuSOLVER with the workspaces that it asks for.
  void call_solver(const char* name, const auto& ask, const auto& call, int* info, auto... arguments) {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    check_cuda(ask(libraries_.solver(), libraries_.parameters(), arguments..., &on_device, &on_host), name);
    const std::shared_ptr<void> workspace = libraries_.allocate(on_device);
    std::vector<std::byte> host_workspace(on_host);
    check_cuda(call(libraries_.solver(), libraries_.parameters(), arguments..., workspace.get(), on_device,
                    host_workspace.data(), on_host, info),
               name);
    if (on_host != 0) check_cuda(cudaStreamSynchronize(libraries_.stream()), name);
  }

  // NOLINTBEGIN(readability-identifier-naming): the class below shares them.
  CudaContext& context_;
  CudaLibraries& libraries_;
  // NOLINTEND(readability-identifier-naming)

 private:
  std::shared_ptr<void> allocate(std::size_t bytes) override { return libraries_.allocate(bytes); }

  CudaOptions options_;
};

/// Adds the routines that need Orrery's own kernels.
template <class T>
class CudaBlas final : public LibraryBlas<T> {
  using Base = LibraryBlas<T>;
  using Base::address, Base::blas, Base::data_type, Base::libraries_, Base::native;
  using Native = typename Base::Native;
  using Own = OwnCudaKernels<T>;

 public:
  using Base::Base;

  void gemm(std::span<const Product<T>> products) override {
    if (products.size() == 1) return Base::gemm(products);
    std::vector all(products.begin(), products.end());
    const auto key = [](const Product<T>& p) {
      return std::tuple{p.alpha, outline_of(p.a), outline_of(p.b), p.beta, outline_of(p.c)};
    };
    for_each_group(std::span{all}, key, Addresses::most,
                   [this](auto group) { group.size() == 1 ? Base::gemm(group) : gemm_alike(group); });
  }

  std::int64_t narrow_order(const Solve<T>& solve) const override {
    return has_substitution(solve) ? 64 : solve.a.rows();
  }

  bool substitutes(std::span<const Solve<T>> solves) override {
    if (!has_substitution(solves.front())) return false;
    for (std::size_t done = 0; done < solves.size();) {
      Addresses addresses;
      for (; addresses.count < Addresses::most && done < solves.size(); ++done) {
        addresses.of[0][addresses.count] = address(solves[done].a);
        addresses.of[1][addresses.count++] = address(solves[done].b);
      }
      enqueue_substitutions(stream(), addresses, solves.front().as_substitution(),
                            std::real(solves.front().alpha));
      check_launch();
    }
    return true;
  }

  void trmm(Side side, T alpha, Input<T> a, MatrixView<T> b) override {
    // In place, cuBLAS has less parallelism.
    const auto original = this->temporary(b.rows, b.cols);
    Operations<T>::copy(*this, Operand{b}, original);
    const Native factor = native(alpha);
    check_cuda(ORRERY_CUBLAS_FOR(T, trmm)(blas(), to_cublas(side), fill_mode(a.form()), to_cublas(a.op()),
                                          diagonal_type(a.form()), b.rows, b.cols, &factor, address(a),
                                          a.entries().ld, address(Operand<T>{original}), b.rows,
                                          address(Operand{b}), b.ld),
               "cublastrmm");
  }

  void getrf(MatrixView<T> a, MatrixView<std::int64_t> pivots) override {
    const std::shared_ptr<void> info = libraries_.allocate(sizeof(int));
    const auto ask = [](auto handle, auto parameters, auto rows, auto cols, auto type, auto data, auto ld,
                        auto /*interchanges*/, auto... rest) {
      return cusolverDnXgetrf_bufferSize(handle, parameters, rows, cols, type, data, ld, rest...);
    };
    this->call_solver("cusolverDnXgetrf", ask, cusolverDnXgetrf, static_cast<int*>(info.get()), a.rows,
                      a.cols, data_type, a.data, a.ld, &pivots(0, pivot_interchange), data_type);
    enqueue_composition(stream(), pivots);
    check_launch();
  }

  /// With D = diag(tau), and S the part of V^H V above the diagonal, T = (I + D S)^-1 D.
  void geqrt(MatrixView<T> a, MatrixView<T> t) override {
    const std::int64_t n = a.cols;
    const std::shared_ptr<void> info = libraries_.allocate(sizeof(int));
    const auto tau = this->temporary(n, 1);
    this->call_solver("cusolverDnXgeqrf", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf,
                      static_cast<int*>(info.get()), a.rows, n, data_type, a.data, a.ld, data_type,
                      tau.entries().data, data_type);
    const auto s = this->temporary(n, n);
    const Operand<T> gram = s.as(Structure::hermitian, false);
    const Input<T> v = Operand{a};
    Operations<T>::rank_update(*this, 1, v.block(0, 0, n, n).unit_lower().adjoint(), 0, gram);
    if (a.rows > n) Operations<T>::rank_update(*this, 1, v.block(n, 0, a.rows - n, n).adjoint(), 1, gram);
    Own::weigh_reflectors(stream(), tau.entries().data, s.entries(), t);
    check_launch();
    Operations<T>::solve(*this, {{1, s.as(Structure::unit, false), t}});
  }

  void combine(const Combination<T>& combination) override {
    Own::combine(stream(), combination);
    check_launch();
  }

  void exchange_rows(const RowExchange<T>& exchange) override {
    const auto& [from, to, top, takes_top, below, arriving] = exchange;
    Operations<T>::fill(*this, 0, 0, 0, arriving);
    Own::exchange_rows(stream(), from, to, top, takes_top, below.data(), static_cast<int>(below.size()),
                       arriving);
    check_launch();
  }

  void check_entries(const EntryCheck<T>& check, std::int64_t first) override {
    const auto explain = [first, has_bound = check.bound != 0](int row) {
      throw_singular(first + row, has_bound);
    };
    Own::check_entries(stream(), check, this->context_.status_word(explain));
    check_launch();
  }

  void probe_columns(const ColumnProbe<T>& probe) override {
    Own::probe_columns(stream(), probe);
    check_launch();
  }

  CudaContext* cuda() override { return &this->context_; }

 private:
  cudaStream_t stream() const { return libraries_.stream(); }
  static bool has_substitution(const Solve<T>& solve) {
    return !is_complex<T> && solve.b.cols() > Base::most_single_vectors;
  }

  void gemm_alike(std::span<const Product<T>> group) {
    Addresses addresses;
    for (const Product<T>& one : group) {
      addresses.of[0][addresses.count] = address(one.a);
      addresses.of[1][addresses.count] = address(one.b);
      addresses.of[2][addresses.count++] = address(one.c);
    }
    enqueue_table(stream(), addresses, static_cast<const void**>(libraries_.table()));
    check_launch();
    Native* const* table = static_cast<Native* const*>(libraries_.table());
    const auto& [alpha, a, b, beta, c] = group.front();
    const Native own_alpha = native(alpha);
    const Native own_beta = native(beta);
    check_cuda(ORRERY_CUBLAS_FOR(T, gemmBatched)(
                   blas(), to_cublas(a.op()), to_cublas(b.op()), c.rows(), c.cols(), a.cols(), &own_alpha,
                   table, a.entries().ld, table + Addresses::most, b.entries().ld, &own_beta,
                   table + Addresses::most + Addresses::most, c.entries().ld, addresses.count),
               "cublasgemmBatched");
  }
};

}  // namespace

const bool has_own_cuda_kernels = has_nvcc;

template <class T>
std::unique_ptr<Blas<T>> cuda_blas(CudaContext& context, CudaOptions options) {
  return std::make_unique<std::conditional_t<has_nvcc, CudaBlas<T>, LibraryBlas<T>>>(context, options);
}

template <class From, class To>
void convert_on_cuda([[maybe_unused]] CudaContext& context,
                     [[maybe_unused]] const Conversion<From, To>& conversion) {
  if constexpr (has_nvcc) {
    enqueue_conversion(context.stream(), conversion);
    check_launch();
  } else {
    throw Error{"this build of Orrery has no CUDA kernels of its own"};
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define ORRERY_INSTANCES(T) template std::unique_ptr<Blas<T>> cuda_blas(CudaContext&, CudaOptions);
// NOLINTEND(bugprone-macro-parentheses)
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES
#define ORRERY_INSTANCES(From, To) template void convert_on_cuda(CudaContext&, const Conversion<From, To>&);
ORRERY_FOR_EACH_CONVERSION(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
