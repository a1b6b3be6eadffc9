#include "blas_tasks.hpp"

#include <orrery/linalg/cholesky.hpp>

#include "kernels/instantiate.hpp"
#include "kernels/operations.hpp"

namespace orrery::linalg {
namespace {

double volume(const auto& a, std::int64_t depth) { return 1.0 * a.rows() * a.cols() * depth; }

template <class T, template <class> class Result>
struct Multiply : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<T, In<Matrix<T>>, In<Matrix<T>>, T, Result<Matrix<T>>>;
  using Operation = Product<T>;
  static constexpr bool is_batched = true;
  static constexpr bool may_be_plain = true;

  static void run(Blas<T>& blas, const std::vector<Product<T>>& batch) {
    Operations<T>::multiply(blas, batch);
  }
  static double flops(T, Input<T> a, Input<T>, T, Operand<T> c) { return 2 * volume(c, a.cols()); }
  static bool is_plain(T alpha, Input<T> a, Input<T> b, T beta, Operand<T> c) {
    return Operations<T>::is_plain({alpha, a, b, beta, c});
  }
};

template <class T, template <class> class Result>
struct RankUpdate : TileKernel {
  using Number = T;
  using Real = RealOf<T>;
  using Signature = linalg::Signature<Real, In<Matrix<T>>, Real, Result<Matrix<T>>>;
  static constexpr bool may_be_plain = true;

  static constexpr auto run = Operations<T>::rank_update;
  static double flops(Real, Input<T> a, Real, Operand<T> c) { return volume(c, a.cols()); }
  static bool is_plain(Real, Input<T> a, Real, Operand<T> c) {
    return a.form().is_general() && (!is_complex<T> || ((a.op() == Op::none || a.op() == Op::adjoint) &&
                                                        (c.op() == Op::none || c.op() == Op::adjoint)));
  }
};

template <class T>
struct WithTriangle : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<T, In<Matrix<T>>, InOut<Matrix<T>>>;

  static double flops(T, Input<T> a, Operand<T> b, auto... /*first*/) { return volume(b, a.rows()); }
};

template <class T>
struct Trmm : WithTriangle<T> {
  static constexpr auto run = Operations<T>::multiply_in_place;
};

template <class T>
struct TriangularSolve : WithTriangle<T> {
  using Operation = Solve<T>;
  static constexpr bool is_urgent = true;
  static constexpr bool is_batched = true;
  static constexpr bool may_be_plain = true;

  static constexpr auto run = Operations<T>::solve;
  static bool is_plain(T, Input<T> a, Operand<T> b) {
    return a.op() * b.op() != Op::conjugate || !is_complex<T>;
  }
};

/// It is no batch, since all tasks of a batch would fail together.
template <class T>
struct CheckedSolve : WithTriangle<T> {
  using Signature = linalg::Signature<T, In<Matrix<T>>, InOut<Matrix<T>>, std::int64_t>;
  static constexpr bool is_urgent = true;

  static void run(Blas<T>& blas, T alpha, Input<T> a, Operand<T> b, std::int64_t first) {
    blas.check_entries({a.entries()}, first);
    Operations<T>::solve(blas, {{alpha, a, b}});
  }
};

template <class T, template <class> class Result>
struct Add : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<T, In<Matrix<T>>, T, Result<Matrix<T>>>;

  static constexpr bool may_be_plain = true;

  static constexpr auto run = Operations<T>::add;
  static bool is_plain(T /*alpha*/, Input<T> a, T, Operand<T> b) {
    return a.with(b.op()).is_plain() && b.form().is_general();
  }
  static double flops(T, Input<T>, T, Operand<T> b) { return volume(b, 1); }
};

template <class T, template <class> class Result>
struct Fill : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<T, T, T, Result<Matrix<T>>>;

  static constexpr bool may_be_plain = true;

  static constexpr auto run = Operations<T>::fill;
  static bool is_plain(T off_diagonal, T on_diagonal, T, Operand<T> a) {
    return off_diagonal == T{0} && on_diagonal == T{0} && a.form().is_general();
  }
  static double flops(T, T, T, Operand<T> a) { return volume(a, 1); }
};

template <class T>
struct InPlace : TileKernel {
  using Number = T;
  using Signature = linalg::Signature<InOut<Matrix<T>>, std::int64_t>;
  static constexpr bool is_urgent = true;

  static double flops(Operand<T> a, std::int64_t /*first*/) { return volume(a, a.rows()) / 3; }
};

template <class T>
struct Factorisation : InPlace<T> {
  static constexpr bool may_be_plain = true;

  /// Whatever the op, the factor of the stored triangle stands for the factor of the operand.
  static void run(Blas<T>& blas, Operand<T> a, std::int64_t first) { blas.potrf(a.stored(), first); }
  static bool is_plain(Operand<T>, std::int64_t) { return true; }
};

template <class T>
struct Trtri : InPlace<T> {
  static void run(Blas<T>& blas, Operand<T> a, std::int64_t first) {
    if (a.form().structure != Structure::unit) blas.check_entries({a.entries()}, first);
    const auto inverse = blas.temporary(a.rows(), a.cols());
    Operations<T>::fill(blas, 0, 1, 0, inverse);
    Operations<T>::solve(blas, {{1, a.adjoint(), inverse.adjoint()}});
    Operations<T>::copy(blas, Operand<T>{inverse}, a);
  }
};

template <class T>
struct Lauum : InPlace<T> {
  static void run(Blas<T>& blas, Operand<T> a, std::int64_t /*first*/) {
    const auto factor = blas.temporary(a.rows(), a.cols());
    Operations<T>::copy(blas, a, factor);
    Operations<T>::rank_update(blas, 1, factor.adjoint(), 0, a.as(Structure::hermitian, true));
  }
};

/// Submits the kernel in the mode that its result needs.
template <template <class, template <class> class> class Kernel, class T, class... Arguments>
void submit_into(TileTasks& tasks, const Piece<T>& result, bool reads_it, const char* name,
                 const TaskOptions& options, const Arguments&... arguments) {
  if (reads_it) return tasks.submit<Kernel<T, InOut>>(name, options, arguments..., result);
  if (result.starts_whole_tile) return tasks.submit<Kernel<T, Out>>(name, options, arguments..., result);
  tasks.submit<Kernel<T, PartlyOut>>(name, options, arguments..., result);
}

std::optional<std::int64_t> code_of(const TaskError& error, std::initializer_list<std::string_view> bases) {
  const Failure& failure = error.failure();
  const std::string_view name = failure.codelet;
  const bool is_ours = name.find_first_of("sdcz") == 0 && std::ranges::count(bases, name.substr(1)) != 0;
  return is_ours && failure.code > 0 ? std::optional{failure.code} : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> failed_minor(const TaskError& error) { return code_of(error, {"potrf"}); }

std::optional<std::int64_t> failed_pivot(const TaskError& error) {
  return code_of(error, {"getrf", "trsm_checked", "trtri", "check_rank"});
}

template <class T>
void BlasTasks<T>::gemm(const Options& options, T alpha, const Piece<T>& a, const Piece<T>& b, T beta,
                        const Piece<T>& c) {
  const std::array names{name_for<T, "gemm">, name_for<T, "gemm_tensor">, name_for<T, "gemm_thin">};
  submit_into<Multiply>(*this, c, beta != T{0}, names[static_cast<int>(flavour())], options, alpha, a, b,
                        beta);
}

template <class T>
void BlasTasks<T>::herk(const Options& options, RealOf<T> alpha, const Piece<T>& a, RealOf<T> beta,
                        const Piece<T>& c) {
  const char* name = flavour() == Flavour::tensor ? routine<T>("ssyrk_tensor", "", "cherk_tensor", "")
                                                  : routine<T>("ssyrk", "dsyrk", "cherk", "zherk");
  beta != 0 ? submit<RankUpdate<T, InOut>>(name, options, alpha, a, beta, c)
            : submit<RankUpdate<T, PartlyOut>>(name, options, alpha, a, beta, c);
}

template <class T>
void BlasTasks<T>::trmm(const Options& options, T alpha, const Piece<T>& a, const Piece<T>& b) {
  submit<Trmm<T>>(name_for<T, "trmm">, options, alpha, a, b);
}

template <class T>
void BlasTasks<T>::trsm(const Options& options, T alpha, const Piece<T>& a, const Piece<T>& b,
                        std::optional<std::int64_t> first) {
  if (first && a.region.form.structure != Structure::unit)
    return submit<CheckedSolve<T>>(name_for<T, "trsm_checked">, options, alpha, a, b, *first);
  const std::array names{b.region.form.is_transposed() ? name_for<T, "trsm"> : name_for<T, "trsm_left">,
                         name_for<T, "trsm_tensor">, name_for<T, "trsm_thin">};
  submit<TriangularSolve<T>>(names[static_cast<int>(flavour())], options, alpha, a, b);
}

template <class T>
void BlasTasks<T>::add(const Options& options, T alpha, const Piece<T>& a, T beta, const Piece<T>& b) {
  submit_into<Add>(*this, b, beta != T{0}, name_for<T, "geadd">, options, alpha, a, beta);
}

template <class T>
void BlasTasks<T>::fill(const Options& options, T off_diagonal, T on_diagonal, T beta, const Piece<T>& a) {
  submit_into<Fill>(*this, a, beta != T{0}, name_for<T, "laset">, options, off_diagonal, on_diagonal, beta);
}

template <class T>
void BlasTasks<T>::potrf(const Options& options, const Piece<T>& a, std::int64_t first) {
  submit<Factorisation<T>>(name_for<T, "potrf">, options, a, first);
}

template <class T>
void BlasTasks<T>::trtri(const Options& options, const Piece<T>& a, std::int64_t first) {
  submit<Trtri<T>>(name_for<T, "trtri">, options, a, first);
}

template <class T>
void BlasTasks<T>::lauum(const Options& options, const Piece<T>& a) {
  submit<Lauum<T>>(name_for<T, "lauum">, options, a, std::int64_t{0});
}

template <class T>
std::vector<double> BlasTasks<T>::speeds(Runtime& runtime, std::int64_t side) {
  const auto tile = [&] { return runtime.create<Matrix<T>>({side, side}, {}, {}); };
  const Region all{0, 0, side, side};
  const auto gemm = TileCodelet<Multiply<T, InOut>>::named(name_for<T, "gemm">);
  return runtime.speeds(gemm({{all, all.with(Op::adjoint), all}}, T{-1}, tile(), tile(), T{1}, tile()), {});
}

#define ORRERY_INSTANCES(T) template class BlasTasks<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
