#include <algorithm>
#include <limits>

#include "kernels/blas.hpp"
#include "kernels/blas_library.hpp"
#include "kernels/instantiate.hpp"

// Fortran's interface, which every BLAS has. The length of each text follows the other arguments.
extern "C" {
using Gemm = void(const char*, const char*, const int&, const int&, const int&, const void*, const void*,
                  const int&, const void*, const int&, const void*, void*, const int&, std::size_t,
                  std::size_t);
using Herk = void(const char*, const char*, const int&, const int&, const void*, const void*, const int&,
                  const void*, void*, const int&, std::size_t, std::size_t);
using Trsm = void(const char*, const char*, const char*, const char*, const int&, const int&, const void*,
                  const void*, const int&, void*, const int&, std::size_t, std::size_t, std::size_t,
                  std::size_t);
using Potrf = void(const char*, const int&, void*, const int&, int&, std::size_t);
using Getrf = void(const int&, const int&, void*, const int&, int*, int&);
using Geqrt3 = void(const int&, const int&, void*, const int&, void*, const int&, int&);
using Syevd = void(const char*, const char*, const int&, void*, const int&, void*, void*, const int&, int*,
                   const int&, int&, std::size_t, std::size_t);
using Heevd = void(const char*, const char*, const int&, void*, const int&, void*, void*, const int&, void*,
                   const int&, int*, const int&, int&, std::size_t, std::size_t);
Syevd ssyevd_, dsyevd_;
Heevd cheevd_, zheevd_;
Gemm sgemm_, dgemm_, cgemm_, zgemm_;
Herk ssyrk_, dsyrk_, cherk_, zherk_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_, strmm_, dtrmm_, ctrmm_, ztrmm_;
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Geqrt3 sgeqrt3_, dgeqrt3_, cgeqrt3_, zgeqrt3_;
}

namespace orrery::linalg {
namespace {

#define ORRERY_OWN(T, s, d, c, z)                     \
  reinterpret_cast<decltype(routine<T>(s, d, c, z))>( \
      own_routine(routine<T>(#s, #d, #c, #z), reinterpret_cast<void*>(routine<T>(s, d, c, z))))

const char* op_letter(Op op) { return op == Op::none ? "N" : op == Op::transpose ? "T" : "C"; }
const char* triangle_letter(const Form& form) { return form.stores_lower ? "L" : "U"; }

/// Has the effect of `compute` on some rows of column j, which all lie on one side of the diagonal.
template <class T>
void combine_off_diagonal(const Combination<T>& combination, std::int64_t first, std::int64_t end,
                          std::int64_t j) {
  const auto& [alpha, x, beta, y, on_diagonal] = combination;
  if (first >= end || !y.form.stores(first, j)) return;
  const auto update = [target = &y.entries(first, j), count = end - first, factor = beta](auto term) {
    if (factor == T{0}) {
      for (std::int64_t i = 0; i < count; ++i) target[i] = term(i);
    } else {
      for (std::int64_t i = 0; i < count; ++i) target[i] = term(i) + Combination<T>::times(factor, target[i]);
    }
  };
  const bool is_stored = x.form.is_transposed() ? x.form.stores(j, first) : x.form.stores(first, j);
  if (x.entries.data == nullptr || (!is_stored && x.form.is_triangular())) {
    const T value = x.entries.data == nullptr ? alpha : alpha * T{0};
    return update([value](std::int64_t /*i*/) { return value; });
  }
  const bool is_in_row = x.form.is_transposed() == is_stored;
  const bool conjugates = x.form.is_conjugated() != (x.form.structure == Structure::hermitian && !is_stored);
  const T* const source = is_in_row ? &x.entries(j, first) : &x.entries(first, j);
  update([=, factor = alpha, step = is_in_row ? x.entries.ld : 1](std::int64_t i) {
    return Combination<T>::times(factor, conjugates ? conjugate_of(source[i * step]) : source[i * step]);
  });
}

template <class T>
class CpuBlas final : public Blas<T> {
 public:
  void gemm(std::span<const Product<T>> products) override {
    for (const auto& [alpha, a, b, beta, c] : products) {
      gemm_(op_letter(a.op()), op_letter(b.op()), c.rows(), c.cols(), a.cols(), &alpha, a.entries().data,
            a.entries().ld, b.entries().data, b.entries().ld, &beta, c.entries().data, c.entries().ld, 1, 1);
    }
  }

  void herk(RealOf<T> alpha, Input<T> a, RealOf<T> beta, Operand<T> c) override {
    herk_(triangle_letter(c.form()), op_letter(a.op()), c.rows(), a.cols(), &alpha, a.entries().data,
          a.entries().ld, &beta, c.entries().data, c.entries().ld, 1, 1);
  }

  void trsm(Side side, T alpha, Input<T> a, MatrixView<T> b) override {
    with_triangle(trsm_, side, alpha, a, b);
  }
  void trmm(Side side, T alpha, Input<T> a, MatrixView<T> b) override {
    with_triangle(trmm_, side, alpha, a, b);
  }
  std::int64_t narrow_order(const Solve<T>& solve) const override {
    return solve.b.cols() < 16 ? solve.a.rows() : 32;
  }

  void potrf(Stored<T> a, std::int64_t first) override {
    int info = 0;
    potrf_(triangle_letter(a.form), a.entries.rows, a.entries.data, a.entries.ld, info, 1);
    // OpenBLAS lets a NaN pivot pass, where LAPACK does not.
    for (int i = 0; i < a.entries.rows && info == 0; ++i) info = std::real(a.entries(i, i)) > 0 ? 0 : i + 1;
    if (info != 0) throw_not_positive_definite(first + info);
  }

  void getrf(MatrixView<T> a, MatrixView<std::int64_t> pivots) override {
    std::vector<int> interchanges(pivots.rows);
    int info = 0;
    getrf_(a.rows, a.cols, a.data, a.ld, interchanges.data(), info);
    std::ranges::copy(interchanges, &pivots(0, pivot_interchange));
    for (std::int64_t i = 0; i < pivots.rows; ++i) compose_interchanges(pivots, i);
  }

  void geqrt(MatrixView<T> a, MatrixView<T> t) override {
    int info = 0;
    geqrt3_(a.rows, a.cols, a.data, a.ld, t.data, t.ld, info);
  }

  void heevd(MatrixView<T> a, RealOf<T>* values, bool wants_vectors) override {
    // A query in single precision would round these sizes down. Each column adds room for blocked
    // reflections.
    const std::int64_t n = a.rows;
    const std::int64_t square = wants_vectors ? n * n : 0;
    const auto room = [](std::int64_t entries) {
      return static_cast<int>(std::min<std::int64_t>(entries, std::numeric_limits<int>::max()));
    };
    const int of_work = room((is_complex<T> ? 1 : 2) * square + 80 * n + 8192);
    const auto work = this->temporary(of_work, 1);
    std::vector<int> indexes(5 * n + 3);
    const char* job = wants_vectors ? "V" : "N";
    int info = 0;
    if constexpr (is_complex<T>) {
      const int of_reals = room(2 * square + 5 * n + 1);
      const auto reals = this->temporary(of_reals / 2 + 1, 1);
      heevd_(job, "L", n, a.data, a.ld, values, work.entries().data, of_work, reals.entries().data, of_reals,
             indexes.data(), room(std::ssize(indexes)), info, 1, 1);
    } else {
      heevd_(job, "L", n, a.data, a.ld, values, work.entries().data, of_work, indexes.data(),
             room(std::ssize(indexes)), info, 1, 1);
    }
    if (info != 0) throw_not_converged();
  }

  void combine(const Combination<T>& combination) override {
    const auto& [entries, form] = combination.y;
    // Where x is read along its rows, a band of them stays in the cache from one column to the next.
    const bool reads_rows = combination.x.form.is_transposed() || combination.x.form.is_mirrored();
    const std::int64_t band = reads_rows ? 32 : entries.rows;
    for (std::int64_t top = 0; top < entries.rows; top += band) {
      const std::int64_t end = std::min(top + band, entries.rows);
      for (std::int64_t j = 0; j < entries.cols; ++j) {
        combine_off_diagonal(combination, top, std::min(j, end), j);
        if (top <= j && j < end) combination.compute(j, j);
        combine_off_diagonal(combination, std::max(j + 1, top), end, j);
      }
    }
  }

  void exchange_rows(const RowExchange<T>& exchange) override {
    const auto& [from, to, top, takes_top, below, arriving] = exchange;
    struct Move {
      std::int64_t row;
      T* other;
      std::int64_t across;
    };
    std::vector<Move> inward;
    std::vector<Move> outward;
    const auto find = [&below = below](std::int64_t i, std::int64_t other, std::vector<Move>& moves) {
      const auto run = std::ranges::upper_bound(below, other, {}, &RowRun<T>::first);
      if (run != below.begin() && run[-1].has(other))
        moves.push_back({i, &run[-1](other, 0), run[-1].across});
    };
    for (std::int64_t i = 0; i < top.count; ++i) {
      if (takes_top && top.has(from[i])) inward.push_back({i, const_cast<T*>(&top(from[i], 0)), top.across});
      find(i, from[i], inward);
      find(i, to[i], outward);
    }
    for (auto* moves : {&inward, &outward}) std::ranges::sort(*moves, {}, &Move::other);
    // A column at a time, so that each entry below is still in the cache when it is overwritten.
    for (std::int64_t j = 0; j < arriving.cols; ++j) {
      std::fill_n(&arriving(0, j), arriving.rows, T{0});
      const std::int64_t ahead = std::min(j + 1, arriving.cols - 1);
      for (const Move& move : inward) {
        __builtin_prefetch(&move.other[ahead * move.across], 1);
        arriving(move.row, j) = move.other[j * move.across];
      }
      for (const Move& move : outward) move.other[j * move.across] = top(move.row, j);
    }
  }

  void check_entries(const EntryCheck<T>& check, std::int64_t first) override {
    for (std::int64_t i = 0; i < check.rows(); ++i) {
      if (check.fails(i)) throw_singular(first + i + 1, check.bound != 0);
    }
  }

  void probe_columns(const ColumnProbe<T>& probe) override {
    for (std::int64_t j = 0; j < probe.probes.rows; ++j) {
      for (std::int64_t one = 0; one < probe.probes.cols; ++one) probe.compute(j, one);
    }
  }

 private:
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return {::operator new(bytes), [](void* block) { ::operator delete(block); }};
  }

  static void with_triangle(Trsm* call, Side side, T alpha, Input<T> a, MatrixView<T> b) {
    call(side == Side::left ? "L" : "R", triangle_letter(a.form()), op_letter(a.op()),
         a.form().structure == Structure::unit ? "U" : "N", b.rows, b.cols, &alpha, a.entries().data,
         a.entries().ld, b.data, b.ld, 1, 1, 1, 1);
  }

  Gemm* gemm_ = ORRERY_OWN(T, sgemm_, dgemm_, cgemm_, zgemm_);
  Herk* herk_ = ORRERY_OWN(T, ssyrk_, dsyrk_, cherk_, zherk_);
  Trsm* trsm_ = ORRERY_OWN(T, strsm_, dtrsm_, ctrsm_, ztrsm_);
  Trsm* trmm_ = ORRERY_OWN(T, strmm_, dtrmm_, ctrmm_, ztrmm_);
  Potrf* potrf_ = ORRERY_OWN(T, spotrf_, dpotrf_, cpotrf_, zpotrf_);
  Getrf* getrf_ = ORRERY_OWN(T, sgetrf_, dgetrf_, cgetrf_, zgetrf_);
  Geqrt3* geqrt3_ = ORRERY_OWN(T, sgeqrt3_, dgeqrt3_, cgeqrt3_, zgeqrt3_);
  std::conditional_t<is_complex<T>, Heevd, Syevd>* heevd_ = ORRERY_OWN(T, ssyevd_, dsyevd_, cheevd_, zheevd_);
};

/// It is made at load, since a worker must not wait for the dynamic linker's lock. It is never destroyed,
/// since a runtime may outlive `main`.
template <class T>
CpuBlas<T>* const the_cpu_blas = new CpuBlas<T>;

}  // namespace

template <class T>
Blas<T>& cpu_blas() {
  return *the_cpu_blas<T>;
}

#define ORRERY_INSTANCES(T) template Blas<T>& cpu_blas();
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg
