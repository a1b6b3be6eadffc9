#include "kernels/operations.hpp"

#include <fmt/format.h>

#include <optional>

#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

bool transposes(Op op) { return Form{op}.is_transposed(); }

template <class T>
T value_with(Op op, T value) {
  return Form{op}.is_conjugated() ? conjugate_of(value) : value;
}

/// The same product, with the op of c applied to the whole equation so that c has none.
template <class T>
Product<T> as_stored(const Product<T>& p) {
  const Op op = p.c.op();
  return {value_with(op, p.alpha), (transposes(op) ? p.b : p.a).with(op),
          (transposes(op) ? p.a : p.b).with(op), value_with(op, p.beta), p.c.with(op)};
}

/// An operand, or where BLAS cannot take its form, a copy of the matrix that it stands for.
template <class T>
class Usable {
 public:
  Usable(Blas<T>& blas, Input<T> x, bool is_usable) : operand_{x} {
    if (is_usable) return;
    operand_ = Operand<T>{copy_.emplace(blas.temporary(x.rows(), x.cols()))};
    Operations<T>::copy(blas, x, *copy_);
  }
  Input<T> operator*() const { return operand_; }

 private:
  std::optional<typename Blas<T>::Temporary> copy_;
  Input<T> operand_;
};

/// Calls a routine of BLAS that multiplies b by the triangle a or its inverse, on the side where b's op puts
/// a.
template <class T>
void with_triangle(Blas<T>& blas, void (Blas<T>::*call)(Side, T, Input<T>, MatrixView<T>), T alpha,
                   Input<T> a, Operand<T> b) {
  a = a.with(b.op());
  const Usable<T> usable{blas, a, a.op() != Op::conjugate};
  (blas.*call)(transposes(b.op()) ? Side::right : Side::left, value_with(b.op(), alpha),
               (*usable).as(a.form().structure, a.form().is_lower()), b.entries());
}

/// A library's solve is far slower than its product, so nearly all the work is made a product. The solves
/// differ only in their addresses.
template <class T>
void solve_by_halves(Blas<T>& blas, std::span<const Solve<T>> solves, std::int64_t narrow) {
  const std::int64_t order = solves.front().a.rows();
  if (order <= narrow) {
    if (blas.substitutes(solves)) return;
    for (const auto& [alpha, a, b] : solves) with_triangle(blas, &Blas<T>::trsm, alpha, a, b);
    return;
  }
  const std::int64_t top = (order / 2 + narrow - 1) / narrow * narrow;
  std::pair early{std::int64_t{0}, top};
  std::pair late{top, order - top};
  if (!solves.front().a.form().is_lower()) std::swap(early, late);
  const auto rows = [](Operand<T> b, auto half) { return b.block(half.first, 0, half.second, b.cols()); };
  const auto solve_half = [&](auto half, bool scales) {
    std::vector<Solve<T>> halves;
    halves.reserve(solves.size());
    for (const auto& [alpha, a, b] : solves)
      halves.push_back(
          {scales ? alpha : T{1}, a.block(half.first, half.first, half.second, half.second), rows(b, half)});
    solve_by_halves<T>(blas, halves, narrow);
  };
  solve_half(early, true);
  std::vector<Product<T>> updates;
  updates.reserve(solves.size());
  for (const auto& [alpha, a, b] : solves)
    updates.push_back({-1, a.block(late.first, early.first, late.second, early.second), rows(b, early), alpha,
                       rows(b, late)});
  Operations<T>::multiply(blas, updates);
  solve_half(late, false);
}

}  // namespace

void throw_not_positive_definite(std::int64_t minor) {
  throw KernelError{fmt::format("leading minor {} is not positive definite", minor), minor};
}

void throw_singular(std::int64_t pivot, bool is_up_to_rounding) {
  if (is_up_to_rounding) {
    throw KernelError{fmt::format("the matrix is rank-deficient: column {} (or that row, if it is wide) "
                                  "depends on those before it, or is not finite",
                                  pivot),
                      pivot};
  }
  throw KernelError{fmt::format("the matrix is singular: pivot {} is zero", pivot), pivot};
}

void throw_not_converged() { throw KernelError{"the eigensolver did not converge", 0}; }

template <class T>
bool Operations<T>::is_plain(const Product<T>& product) {
  const Product<T> p = as_stored(product);
  return p.a.is_plain() && p.b.is_plain() && p.c.is_plain();
}

template <class T>
void Operations<T>::multiply(Blas<T>& blas, std::span<const Product<T>> products) {
  std::vector<Product<T>> plain;
  for (const Product<T>& product : products) {
    const Product<T> p = as_stored(product);
    if (is_plain(p)) {
      plain.push_back(p);
      continue;
    }
    const Usable<T> a{blas, p.a, p.a.is_plain()};
    const Usable<T> b{blas, p.b, p.b.is_plain()};
    if (p.c.is_plain()) {
      multiply(blas, {p.alpha, *a, *b, p.beta, p.c});
    } else {
      const auto whole = blas.temporary(p.c.rows(), p.c.cols());
      multiply(blas, {p.alpha, *a, *b, 0, whole});
      add(blas, 1, Operand<T>{whole}, p.beta, p.c);
    }
  }
  if (!plain.empty()) blas.gemm(plain);
}

template <class T>
void Operations<T>::rank_update(Blas<T>& blas, RealOf<T> alpha, Input<T> a, RealOf<T> beta, Operand<T> c) {
  // The adjoint of a Hermitian matrix is that matrix, and its transpose is its conjugate.
  if (c.op() == Op::transpose || c.op() == Op::conjugate) a = a.with(Op::conjugate);
  const bool is_usable = a.is_plain() && (!is_complex<T> || a.op() != Op::transpose);
  blas.herk(alpha, *Usable<T>{blas, a, is_usable}, beta, c.with(c.op()));
}

template <class T>
void Operations<T>::solve(Blas<T>& blas, std::vector<Solve<T>> solves) {
  const auto key = [](const Solve<T>& s) { return std::tuple{s.alpha, outline_of(s.a), outline_of(s.b)}; };
  for_each_group(std::span{solves}, key, std::ssize(solves), [&](std::span<const Solve<T>> group) {
    solve_by_halves(blas, group, blas.narrow_order(group.front()));
  });
}

template <class T>
void Operations<T>::multiply_in_place(Blas<T>& blas, T alpha, Input<T> a, Operand<T> b) {
  with_triangle(blas, &Blas<T>::trmm, alpha, a, b);
}

template <class T>
void Operations<T>::add(Blas<T>& blas, T alpha, Input<T> x, T beta, Operand<T> y) {
  if (alpha == T{0}) return fill(blas, 0, 0, beta, y);
  const Op op = y.op();
  blas.combine({value_with(op, alpha), x.with(op).stored(), value_with(op, beta), y.with(op).stored(), 0});
}

template <class T>
void Operations<T>::fill(Blas<T>& blas, T off_diagonal, T on_diagonal, T beta, Operand<T> y) {
  const Op op = y.op();
  blas.combine({value_with(op, off_diagonal),
                {},
                value_with(op, beta),
                y.with(op).stored(),
                value_with(op, on_diagonal)});
}

#define ORRERY_INSTANCES(T) template struct Operations<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
