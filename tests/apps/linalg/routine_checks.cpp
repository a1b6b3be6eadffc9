// Each routine, judged by the ratios of LAPACK's own tests.

#include <gmock/gmock.h>

#include <cmath>

#include <orrery/residuals.hpp>

#include "apps/linalg/trial.hpp"

namespace orrery::testing {
namespace {

using namespace linalg;
using enum Structure;

template <class T>
class Checks : Dice {
 public:
  Checks(Runtime& runtime, std::uint64_t seed, std::int64_t scale)
      : Dice{runtime, seed, scale, is_complex<T>, std::is_same_v<RealOf<T>, float>} {}

  void run(Routines routines) {
    constexpr std::array checks{&Checks::products, &Checks::triangles,         &Checks::entries,
                                &Checks::measures, &Checks::positive,          &Checks::pivoted,
                                &Checks::unitary,  &Checks::least_squares_fit, &Checks::mixed,
                                &Checks::eigen,    &Checks::failures};
    (this->*checks.at(static_cast<std::size_t>(routines)))();
  }

 private:
  /// A view, and the matrix that it stands for.
  struct Argument : Sample<T> {
    Argument(Dice& dice, const Plain& entries, Structure structure = general, bool is_lower = true)
        : Sample<T>{dice, entries, structure, is_lower}, value{entries.as(structure, is_lower)} {}
    Plain value;
  };

  Structure any_structure(Size size) {
    return static_cast<Structure>(coin() ? 0 : below(size.rows == size.cols ? 5 : 3));
  }
  Argument any_view(Size size) {
    const Structure structure = any_structure(size);
    const bool is_lower = coin();
    return {*this, matrix(size), structure, is_lower};
  }
  /// With a factor of 0, the old entries must not matter.
  Sample<T> target(const Plain& old, Complex beta, Structure structure, bool is_lower) {
    return beta == 0.0 ? Sample<T>{*this, old.size(), structure, is_lower}
                       : Sample<T>{*this, old, structure, is_lower};
  }
  static Plain from(Side side, const Plain& A, const Plain& B) { return side == Side::left ? A * B : B * A; }
  static double size_of(const Plain& A) { return A.one_norm(); }

  void products() {
    const std::int64_t m = length();
    const std::int64_t n = coin() ? m : length();
    const std::int64_t k = below(4) == 0 ? 12 * length() : coin() ? m : length();
    const Complex alpha = factor();
    const Complex beta = factor();
    const bool is_lower = coin();
    const auto expect = [&](const char* what, const Sample<T>& C, const Plain& wanted, const Plain& A,
                            const Plain& B) {
      expect_small(what, C.result() - wanted, A.size().cols + 2,
                   4 * size_of(A) * size_of(B) + 4.0 * static_cast<double>(m + n));
    };

    const Argument A = any_view({m, k});
    const Argument B = any_view({k, n});
    const Structure of_c = coin() ? general : triangular;
    const Plain c = matrix({m, n});
    const Sample<T> C = target(c, beta, of_c, is_lower);
    gemm(narrowed<T>(alpha), A.view(), B.view(), narrowed<T>(beta), C.view());
    expect("gemm", C, (alpha * (A.value * B.value) + beta * c).as(of_c, is_lower), A.value, B.value);

    const Side where = side();
    const std::int64_t order = where == Side::left ? m : n;
    const Plain h = matrix({order, order});
    const Sample<T> H{*this, h, triangular, is_lower};
    const Argument X{*this, matrix({m, n})};
    const Sample<T> Y = target(c, beta, general, true);
    hemm(where, narrowed<T>(alpha), H.view(), X.view(), narrowed<T>(beta), Y.view());
    expect("hemm", Y, alpha * from(where, h.as(hermitian, is_lower), X.value) + beta * c, h, X.value);

    const Plain s = matrix({m, m}).as(hermitian, is_lower);
    const Sample<T> S = target(s, beta.real(), triangular, is_lower);
    herk(alpha.real(), A.view(), beta.real(), S.view());
    expect("herk", S,
           (alpha.real() * (A.value * A.value.adjoint()) + beta.real() * s).as(triangular, is_lower), A.value,
           A.value.adjoint());

    const Argument Z{*this, matrix({m, k})};
    const Sample<T> R = target(s, beta.real(), hermitian, is_lower);
    her2k(narrowed<T>(alpha), A.view(), Z.view(), beta.real(), R.view());
    const Plain half = alpha * (A.value * Z.value.adjoint());
    expect("her2k", R, half + half.adjoint() + beta.real() * s, A.value, Z.value.adjoint());
  }

  void triangles() {
    const Size size{length(), length()};
    const Side where = side();
    const std::int64_t n = where == Side::left ? size.rows : size.cols;
    const Structure structure = coin() ? triangular : unit;
    const bool is_lower = coin();
    const Argument A{*this, dominant(n), structure, is_lower};
    const Complex alpha = factor();

    const Argument B{*this, matrix(size)};
    trmm(where, narrowed<T>(alpha), A.view(), B.view());
    expect_small("trmm", B.result() - alpha * from(where, A.value, B.value), n,
                 size_of(A.value) * size_of(B.value));

    const Argument C{*this, matrix(size)};
    trsm(where, narrowed<T>(alpha), A.view(), C.view());
    const Plain x = C.result();
    expect_small("trsm", from(where, A.value, x) - alpha * C.value, n, size_of(A.value) * size_of(x));

    const double estimate = triangular_rcond(A.view());
    triangular_inverse(A.view());
    expect_inverse(A.value, A.result(), estimate);
  }

  void expect_inverse(const Plain& A, const Plain& inverse, double rcond) {
    const std::int64_t n = A.size().rows;
    const Plain I = Plain::identity(A.size());
    const Plain from_left = inverse * A - I;
    const Plain from_right = A * inverse - I;
    // One of the two is small, depending on the method.
    expect_small("inverse", size_of(from_left) < size_of(from_right) ? from_left : from_right, n,
                 size_of(A) * size_of(inverse));
    const double exact = 1 / (size_of(A) * size_of(lapack_inverse(A)));
    EXPECT_GT(rcond, 0.9 * exact);
    EXPECT_LT(rcond, 30 * exact);
  }

  void entries() {
    const std::int64_t m = length();
    const Size size{m, coin() ? m : length()};
    const Argument A = any_view(size);
    const Complex alpha = factor();
    const Complex beta = factor();
    const Structure structure = static_cast<Structure>(below(3));
    const bool is_lower = coin();
    const auto expect = [&](const char* what, const auto& B, const Plain& wanted) {
      expect_small(what, B.result() - wanted.as(structure, is_lower), 1, 4.0 * static_cast<double>(m));
    };

    const Plain b = matrix(size);
    const Sample<T> B = target(b, beta, structure, is_lower);
    add(narrowed<T>(alpha), A.view(), narrowed<T>(beta), B.view());
    const Plain sum = alpha * A.value + beta * b;
    expect("add", B, sum);
    scale(narrowed<T>(alpha), B.view());
    add_to_diagonal(narrowed<T>(beta), B.view());
    expect("scale", B, alpha * sum + beta * Plain::identity(size));
    linalg::fill(B.view(), narrowed<T>(alpha), narrowed<T>(beta));
    expect("fill", B, Plain{size, alpha} + (beta - alpha) * Plain::identity(size));

    const Sample<T> C{*this, Size{size.cols, size.rows}};
    transpose(A.view(), C.view());
    EXPECT_EQ(size_of(C.result() - A.value.with(Op::transpose)), 0);

    using Other = WithPrecision<T, std::conditional_t<std::is_same_v<RealOf<T>, float>, double, float>>;
    const Sample<Other> D{*this, size, structure, is_lower};
    convert(A.view(), D.view());
    expect("convert", D, A.value);
    const Sample<std::complex<RealOf<T>>> E{*this, size, structure, is_lower};
    if constexpr (!is_complex<T>) {
      convert(A.view(), E.view());
      expect("convert to complex", E, A.value);
    }

    const std::optional<int> root =
        coin() ? std::nullopt : std::optional{static_cast<int>(below(runtime().ranks()))};
    const bool has_array = root.value_or(runtime().rank()) == runtime().rank();
    std::vector<T> room(has_array ? (m + 2) * size.cols : 0);
    const MatrixView<T> array{room.data(), has_array ? m : 0, size.cols, m + 2};
    gather(A.view(), array, root);
    const Sample<T> F{*this, size, structure, is_lower};
    scatter(array, F.view(), root);
    std::ranges::fill(room, T{9});
    expect("scatter", F, A.value);

    const Argument G{*this, matrix({m, m})};
    linalg::copy(G.view().lower().adjoint(), G.view().upper());
    EXPECT_EQ(size_of((G.result() - G.value.adjoint()).as(triangular, false)), 0);
  }

  void measures() {
    const std::int64_t m = length();
    const Argument A = any_view({m, coin() ? m : length()});
    const Plain& a = A.value;
    long double squares = 0;
    double largest = 0;
    Complex sum = 0;
    for (std::int64_t j = 0; j < a.size().cols; ++j) {
      for (std::int64_t i = 0; i < m; ++i) {
        squares += std::norm(a(i, j));
        largest = std::max(largest, std::abs(a(i, j)));
        sum += i == j ? a(i, j) : 0;
      }
    }
    EXPECT_NEAR(linalg::norm(A.view()), static_cast<double>(std::sqrt(squares)), 1e-11);
    EXPECT_NEAR(linalg::norm(A.view(), Norm::one), size_of(a), 1e-11);
    EXPECT_NEAR(linalg::norm(A.view(), Norm::infinity), size_of(a.adjoint()), 1e-11);
    EXPECT_NEAR(linalg::norm(A.view(), Norm::max), largest, 1e-15);
    EXPECT_LT(std::abs(trace(A.view()) - sum), 1e-11);

    Plain spoilt = matrix(a.size(), Hardness::huge);
    EXPECT_TRUE(std::isfinite(linalg::norm(Sample<T>{*this, 0x1p80 * spoilt}.view())));
    spoilt(below(m), 0) = NAN;
    const Sample<T> B{*this, spoilt};
    for (const Norm which : {Norm::frobenius, Norm::one, Norm::infinity, Norm::max})
      EXPECT_TRUE(std::isnan(linalg::norm(B.view(), which)));
  }

  void expect_solution(const Plain& A, const Plain& X, const Plain& B) {
    expect_small("solution", A * X - B, A.size().rows, size_of(A) * size_of(X));
  }

  void positive() {
    const std::int64_t n = length();
    const bool is_lower = coin();
    const Plain a = positive_definite(n, hardness());
    const Sample<T> A{*this, a, triangular, is_lower};
    const Argument B{*this, matrix({n, length()})};
    const CholeskyCheck<T> check{A.view(), &B.view()};
    cholesky(A.view());
    cholesky_solve(A.view(), B.view());
    const Plain l = is_lower ? A.result() : A.result().adjoint();
    expect_small("factor", l * l.adjoint() - a, n, size_of(a));
    expect_solution(a, B.result(), B.value);
    EXPECT_LT(std::max(check.factor_residual(A.view()), check.solution_residual(A.view(), B.view())), 30);
    EXPECT_NEAR(cholesky_log_determinant(A.view()), 2 * log_of_diagonal(l).real(), 1e-8);

    const double estimate = cholesky_rcond(A.view(), size_of(a));
    cholesky_inverse(A.view());
    expect_inverse(a, A.result().as(hermitian, is_lower), estimate);
  }

  static Complex log_of_diagonal(const Plain& A) {
    Complex sum = 0;
    for (std::int64_t i = 0; i < A.size().rows; ++i) sum += std::log(A(i, i));
    return sum;
  }

  void pivoted() {
    const std::int64_t m = length();
    const std::int64_t n = below(3) == 0 ? length() : m;
    const std::int64_t k = std::min(m, n);
    // Wilkinson's matrix doubles its last column in each step.
    const bool grows = below(8) == 0 && m <= 60;
    const Hardness how = hardness();
    const Argument A{*this, grows ? Plain{{m, n},
                                          [n](auto i, auto j) {
                                            return i == j || j == n - 1 ? 1.0 : i > j ? -1.0 : 0.0;
                                          }}
                                  : matrix({m, n}, how)};
    Pivots pivots{A.view()};
    if (coin()) {
      lu(A.view(), pivots);
    } else {
      for (std::int64_t step = 0; step < pivots.steps(); ++step) lu(A.view(), pivots, step);
    }
    const Plain factors = A.result();
    const std::vector<std::int64_t> interchanges = pivots.interchanges();
    // In single precision, rounding may decide between two pivots.
    if (std::is_same_v<RealOf<T>, double> && how != Hardness::ill_conditioned) {
      EXPECT_EQ(interchanges, lapack_interchanges(A.value));
    }
    Plain permuted = A.value;
    double sign = 1;
    for (std::int64_t i = 0; i < k; ++i) {
      for (std::int64_t j = 0; j < n; ++j) std::swap(permuted(i, j), permuted(interchanges[i], j));
      if (interchanges[i] != i) sign = -sign;
    }
    const Plain u = factors.block(0, 0, {k, n}).as(triangular, false);
    expect_small("factors", factors.block(0, 0, {m, k}).as(unit, true) * u - permuted, n,
                 size_of(grows ? u : A.value));
    EXPECT_LE(linalg::norm(A.view().lower().unit(), Norm::max), is_complex<T> ? 1.415 : 1);

    if (coin()) {
      pivots = Pivots{A.view(), interchanges};
      EXPECT_EQ(pivots.interchanges(), interchanges);
      EXPECT_THROW((Pivots{A.view(), std::vector(k, m)}), UsageError);
    }
    const Sample<T> P{*this, A.value};
    permute_rows(pivots, Op::none, P.view());
    EXPECT_EQ(size_of(P.result() - permuted), 0);
    if (m != n || grows) return;

    const Op which = op();
    const Argument B{*this, matrix({n, length()})};
    lu_solve(A.view(), pivots, B.view(), which);
    expect_solution(A.value.with(which), B.result(), B.value);
    const auto [phase, logarithm] = lu_log_determinant(A.view(), pivots);
    EXPECT_NEAR(logarithm, log_of_diagonal(u).real(), 1e-8);
    EXPECT_LT(std::abs(Complex{phase} - sign * std::polar(1.0, log_of_diagonal(u).imag())), 1e-5);

    const double estimate = lu_rcond(A.view(), size_of(A.value));
    lu_inverse(A.view(), pivots);
    expect_inverse(A.value, A.result(), estimate);
  }

  void unitary() {
    const std::int64_t m = coin() ? length() : 2 * length();
    const std::int64_t n = length();
    Plain a = matrix({m, n}, hardness());
    for (std::int64_t i = 0, j = below(4 * n); j < n && i < m; ++i) a(i, j) = 0;
    const Sample<T> A{*this, a};
    const QrCheck<T> check{A.view(), nullptr};
    Reflectors<T> reflectors{A.view(), {below(4), coin() ? 0 : below(4)}};
    if (coin()) {
      qr(A.view(), reflectors);
    } else {
      for (std::int64_t step = 0; step < reflectors.steps(); ++step) qr(A.view(), reflectors, step);
    }
    if (below(4) == 0) A.move_to(distribution());
    const Sample<T> Q{*this, Size{m, m}};
    form_q(A.view(), reflectors, Q.view());
    const Plain q = Q.result();
    expect_small("R", q.adjoint() * a - A.result().as(triangular, false), m, size_of(a));
    expect_small("Q", q.adjoint() * q - Plain::identity({m, m}), m, 1);
    EXPECT_LT(check.factor_residual(A.view(), reflectors), 30);

    const Sample<T> F{*this, Size{m, 1 + below(m)}};
    form_q(A.view(), reflectors, F.view());
    expect_small("thin Q", F.result() - q.block(0, 0, F.view().size()), m, 1);

    const Side where = side();
    const Op which = op();
    const Argument B{*this, matrix(where == Side::left ? Size{m, length()} : Size{length(), m})};
    apply_q(where, which, A.view(), reflectors, B.view());
    expect_small("op(Q) B", B.result() - from(where, q.with(which), B.value), m, size_of(B.value));
  }

  void least_squares_fit() {
    const Size size{length(), length()};
    const Hardness how = hardness();
    const Argument A{*this, matrix(size, how)};
    const Argument B{*this, matrix({size.rows, length()})};
    const Sample<T> X{*this, Size{size.cols, B.value.size().cols}};
    const QrCheck<T> check{A.view(), &B.view()};
    least_squares(A.view(), B.view(), X.view());
    const Plain x = X.result();
    const Plain& a = A.value;
    const std::int64_t longer = std::max(size.rows, size.cols);
    const double terms = size_of(a) * size_of(x) + size_of(B.value);
    const Plain residual = a * x - B.value;
    size.rows > size.cols
        ? expect_small("normal equations", a.adjoint() * residual, longer, size_of(a.adjoint()) * terms)
        : expect_small("equations", residual, longer, terms);
    const Plain expected = lapack_least_squares(a, B.value);
    if (how != Hardness::ill_conditioned) {
      EXPECT_LT(size_of(x - expected), 1e5 * epsilon() * size_of(expected));
    }
    EXPECT_EQ(size_of(B.result() - B.value), 0);
    EXPECT_LT(check.solution_residual(X.view()), 30);
  }

  void mixed() {
    if constexpr (DoublePrecision<T>) {
      const std::int64_t n = length();
      const bool is_general = coin();
      const bool is_lower = coin();
      const Hardness how = hardness();
      Plain a = !is_general                        ? positive_definite(n, how)
                : how == Hardness::ill_conditioned ? matrix({n, n}, how)
                                                   : dominant(n);
      for (std::int64_t j = 0; is_general && how == Hardness::huge && j < n; ++j) a(n / 2, j) *= 0x1p300;
      const Argument A{*this, a, is_general ? general : triangular, is_lower};
      const Argument B{*this, rounded(a * matrix({n, length()}))};
      const MixedSolution outcome =
          is_general ? mixed_lu_solve(A.view(), B.view()) : mixed_solve(A.view(), B.view());
      expect_solution(a, B.result(), B.value);
      if (how != Hardness::ill_conditioned) {
        EXPECT_EQ(outcome.fallback, "");
      }
      if (outcome.fallback.empty()) {
        EXPECT_EQ(size_of(A.result() - A.value), 0);
      }
    }
  }

  void eigen() {
    const std::int64_t n = length();
    const bool is_lower = coin();
    const int form = static_cast<int>(below(4));
    const Plain a = matrix({n, n}, hardness()).as(hermitian, is_lower);
    const Plain b = form == 0 ? Plain::identity({n, n}) : positive_definite(n);
    const Argument A{*this, a, triangular, is_lower};
    const Sample<T> Z{*this, Size{n, n}};
    const auto pencil = static_cast<Pencil>(form);
    const std::array B{Sample<T>{*this, b, triangular, is_lower}, Sample<T>{*this, b, triangular, !is_lower}};
    const std::vector<double> values =
        form == 0 ? eigh(A.view(), Z.view()) : eigh(A.view(), B[0].view(), Z.view(), pencil);
    const std::vector<double> alone =
        form == 0 ? eigvalsh(A.view()) : eigvalsh(A.view(), B[1].view(), pencil);
    const auto diagonal_of = [n](const std::vector<double>& entries) {
      return Plain{{n, n}, [&](auto i, auto j) { return i == j ? entries.at(i) : 0.0; }};
    };
    EXPECT_TRUE(std::ranges::is_sorted(values));
    EXPECT_EQ(size_of(A.result() - A.value), 0);

    const Plain z = Z.result();
    const Plain lambda = diagonal_of(values);
    const Plain inverse = lapack_inverse(b);
    const double condition = size_of(b) * size_of(inverse);
    const Plain residual = form <= 1   ? a * z - b * z * lambda
                           : form == 2 ? a * b * z - z * lambda
                                       : b * a * z - z * lambda;
    expect_small("residual", residual, n, condition * size_of(a) * size_of(z) * (form <= 1 ? 1 : size_of(b)));
    expect_small("orthogonality", z.adjoint() * (form == 3 ? inverse : b) * z - Plain::identity({n, n}), n,
                 condition);
    expect_small("values alone", diagonal_of(alone) - lambda, n, condition * size_of(lambda));

    Plain spoilt = a;
    spoilt(n - 1, 0) = NAN;
    EXPECT_THROW(eigvalsh(Sample<T>{*this, spoilt, triangular}.view()), UsageError);
  }

  /// `submit` returns the line on which it calls the routine.
  void expect_failure(decltype(&failed_pivot) number_in, std::int64_t number,
                      const std::function<int()>& submit) {
    const int line = submit();
    try {
      runtime().wait();
      ADD_FAILURE() << "line " << line << " has not failed";
    } catch (const TaskError& error) {
      EXPECT_EQ(number_in(error), number) << error.what();
      EXPECT_THAT(error.what(), ::testing::HasSubstr("routine_checks.cpp:" + std::to_string(line)));
      const std::vector<std::string> messages = runtime().all_gather(error.what());
      EXPECT_THAT(messages, ::testing::Each(messages.front()));
    }
  }

  void failures() {
    const std::int64_t n = 1 + length();
    const std::int64_t bad = 1 + below(n - 1);
    const bool is_lower = coin();
    Plain a = dominant(n);
    for (std::int64_t i = 0; i < n; ++i) a(i, bad) = 0;
    const Sample<T> A{*this, a};
    expect_failure(failed_pivot, bad + 1, [&] { return lu(A.view()), __LINE__; });

    const Sample<T> L{*this, a, triangular, is_lower};
    const Sample<T> B{*this, matrix({n, 2})};
    expect_failure(failed_pivot, bad + 1, [&] { return trsm(Side::left, 1, L.view(), B.view()), __LINE__; });
    EXPECT_EQ(triangular_rcond(L.view()), 0);
    EXPECT_EQ(triangular_log_determinant(L.view()).sign, T{0});
    expect_failure(failed_pivot, bad + 1, [&] { return triangular_inverse(L.view()), __LINE__; });

    Plain h = positive_definite(n);
    h(bad, bad) = -1;
    const Sample<T> H{*this, h, triangular, is_lower};
    expect_failure(failed_minor, bad + 1, [&] { return cholesky(H.view()), __LINE__; });
    EXPECT_THROW(linalg::norm(H.view()), TaskError);
    const TiledMatrix<T>& whole = H.view().matrix();
    coin() ? linalg::fill(whole, 0, 2)
           : linalg::copy(Sample<T>{*this, 2 * Plain::identity(whole.size())}.view(), whole);
    EXPECT_EQ(linalg::norm(whole, Norm::max), 2);

    Plain c = matrix({n + length(), n});
    // A column is twice another, or is the small difference of two large ones.
    const bool cancels = bad > 1 && coin();
    for (std::int64_t i = 0, twin = below(bad); i < c.size().rows; ++i) {
      if (cancels) c(i, 1) = c(i, 0) + c(i, 1) / 64.0;
      c(i, 1) = rounded(Plain{{1, 1}, c(i, 1)})(0, 0);
      c(i, bad) = cancels ? c(i, 1) - c(i, 0) : 2.0 * c(i, twin);
    }
    c = rounded(c);
    const Sample<T> C{*this, coin() ? c : c.adjoint()};
    const Sample<T> Y{*this, matrix({C.view().size().rows, 2})};
    const Sample<T> X{*this, Size{C.view().size().cols, 2}};
    expect_failure(failed_pivot, bad + 1,
                   [&] { return least_squares(C.view(), Y.view(), X.view()), __LINE__; });
  }
};

}  // namespace

void check_routines(Runtime& runtime, Routines routines, std::uint64_t seed, std::int64_t scale) {
  SCOPED_TRACE(::testing::Message{} << routine_names.at(static_cast<std::size_t>(routines)) << ", seed "
                                    << seed);
  switch (seed % 4) {
    case 0: return Checks<float>{runtime, seed, scale}.run(routines);
    case 1: return Checks<double>{runtime, seed, scale}.run(routines);
    case 2: return Checks<std::complex<float>>{runtime, seed, scale}.run(routines);
    default: return Checks<Complex>{runtime, seed, scale}.run(routines);
  }
}

}  // namespace orrery::testing
