// The routines that each kind of device provides. All other kernels are written once, over this interface.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <orrery/cuda_context.hpp>
#include <orrery/error.hpp>

#include "kernels/operand.hpp"

namespace orrery {
class OpenClContext;
}

namespace orrery::linalg {

/// Throws the KernelError that `failed_minor` recognises.
[[noreturn]] void throw_not_positive_definite(std::int64_t minor);
/// Throws the KernelError that `failed_pivot` recognises.
[[noreturn]] void throw_singular(std::int64_t pivot, bool is_up_to_rounding);

/// Throws the KernelError of an eigensolver whose INFO is positive.
[[noreturn]] void throw_not_converged();

/// The one of four things that is for `T`, in the order of BLAS's prefixes s, d, c and z.
template <class T>
constexpr auto routine(auto s, auto d, auto c, auto z) {
  if constexpr (std::is_same_v<T, float>) {
    return s;
  } else if constexpr (std::is_same_v<T, double>) {
    return d;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return c;
  } else {
    return z;
  }
}

/// c = alpha a b + beta c
template <class T>
struct Product {
  T alpha;
  Input<T> a;
  Input<T> b;
  T beta;
  Operand<T> c;
};

/// b = alpha a^-1 b, for a triangle a
template <class T>
struct Solve {
  T alpha;
  Input<T> a;
  Operand<T> b;

  /// For real numbers.
  Substitution as_substitution() const {
    // Read from its last entry backwards, an upper triangle is a lower one.
    const std::int64_t start = a.form().is_lower() ? 0 : a.rows() - 1;
    const std::int64_t sign = a.form().is_lower() ? 1 : -1;
    return {a.rows(),
            b.cols(),
            a.form().structure == Structure::unit,
            start * (a.down() + a.across()),
            sign * a.down(),
            sign * a.across(),
            start * b.down(),
            sign * b.down(),
            b.across()};
  }
};

/// Moves the rows that a panel's pivots interchange. Row i of `arriving` receives row `from[i]` if that is in
/// `top` and `takes_top` is set, or is in `below`. Row `to[i]` of `below` then receives row i of `top`.
template <class T>
struct RowExchange {
  const std::int64_t* from;
  const std::int64_t* to;
  RowRun<const T> top;
  bool takes_top;
  std::vector<RowRun<T>> below;
  MatrixView<T> arriving;
};

/// An accelerator's routines only enqueue their work. Each takes only the forms that the libraries do: a
/// factor is plain, a triangle is not merely conjugated, and a `MatrixView` is used as it is.
template <class T>
class Blas {
 public:
  /// Memory on the device, until the object is destroyed.
  struct Temporary : Operand<T> {
    std::shared_ptr<void> memory;
  };

  virtual ~Blas() = default;

  /// The products are independent. Each c is general, and its op is none.
  virtual void gemm(std::span<const Product<T>> products) = 0;
  /// c = alpha a a^H + beta c in c's triangle, where a's op is none or the adjoint, and c's is none.
  virtual void herk(RealOf<T> alpha, Input<T> a, RealOf<T> beta, Operand<T> c) = 0;
  virtual void trsm(Side side, T alpha, Input<T> a, MatrixView<T> b) = 0;
  /// The order down to which halving this solve's triangle pays.
  virtual std::int64_t narrow_order(const Solve<T>& solve) const = 0;
  /// Returns false if it has no kernel of its own for these solves of that order, which differ only in their
  /// addresses.
  virtual bool substitutes(std::span<const Solve<T>> /*solves*/) { return false; }
  /// Factors the stored triangle. `first` places it in the matrix, to name a failing minor.
  virtual void potrf(Stored<T> a, std::int64_t first) = 0;
  /// An OpenCL device takes only a plain x, or else zeros, and a general y.
  virtual void combine(const Combination<T>& combination) = 0;

  // An OpenCL device has none of the rest, and is given no task that needs them.

  virtual void trmm(Side /*side*/, T /*alpha*/, Input<T> /*a*/, MatrixView<T> /*b*/) { refuse(); }
  /// Fills in all columns of `pivots`; see `PivotColumn`.
  virtual void getrf(MatrixView<T> /*a*/, MatrixView<std::int64_t> /*pivots*/) { refuse(); }
  /// QR of a tall matrix, with the factor of its block reflector in the upper triangle of `t`.
  virtual void geqrt(MatrixView<T> /*a*/, MatrixView<T> /*t*/) { refuse(); }
  /// Finds the eigenvalues of the Hermitian matrix whose lower triangle is in `a`, in ascending order. It
  /// overwrites `a`, with the eigenvectors if they are wanted.
  virtual void heevd(MatrixView<T> /*a*/, RealOf<T>* /*values*/, bool /*wants_vectors*/) { refuse(); }
  virtual void exchange_rows(const RowExchange<T>& /*exchange*/) { refuse(); }
  /// Fails the task at the first row that fails the check. `first` places the rows in their matrix.
  virtual void check_entries(const EntryCheck<T>& /*check*/, std::int64_t /*first*/) { refuse(); }
  virtual void probe_columns(const ColumnProbe<T>& /*probe*/) { refuse(); }
  /// Null on other devices.
  virtual CudaContext* cuda() { return nullptr; }

  Temporary temporary(std::int64_t rows, std::int64_t cols) {
    std::shared_ptr<void> memory = allocate(rows * cols * sizeof(T));
    return {MatrixView<T>{static_cast<T*>(memory.get()), rows, cols}, std::move(memory)};
  }

 private:
  virtual std::shared_ptr<void> allocate(std::size_t /*bytes*/) { refuse(); }
  [[noreturn]] static void refuse() { throw Error{"this kind of device has no such kernel"}; }
};

template <class T>
Blas<T>& cpu_blas();

struct CudaOptions {
  /// Products of single precision are rounded to 11 bits, and run on tensor cores. Then `herk` may also write
  /// the other triangle.
  bool uses_tensor_cores = false;
  /// The work overtakes that of other tasks. It is for a chain of small kernels, each of which would
  /// otherwise queue behind whole products.
  bool is_urgent = false;
};
/// For one task or batch.
template <class T>
std::unique_ptr<Blas<T>> cuda_blas(CudaContext& context, CudaOptions options = {});
template <class From, class To>
void convert_on_cuda(CudaContext& context, const Conversion<From, To>& conversion);
/// Frees the memory that the devices keep for `Blas::temporary` and for cuSOLVER's workspaces.
void release_cuda_temporaries();
/// Without them, a CUDA device has only what an OpenCL device does.
extern const bool has_own_cuda_kernels;

/// For real numbers.
template <class T>
std::unique_ptr<Blas<T>> opencl_blas(OpenClContext& context);
#ifdef ORRERY_LINALG_CLBLAST
inline constexpr bool has_opencl_kernels = true;
#else
inline constexpr bool has_opencl_kernels = false;
#endif

}  // namespace orrery::linalg
