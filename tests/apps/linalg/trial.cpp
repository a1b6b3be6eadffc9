#include "apps/linalg/trial.hpp"

#include <cmath>

namespace orrery::testing {

using linalg::Op;
using linalg::Structure;

Dice::Dice(Runtime& runtime, std::uint64_t seed, std::int64_t scale, bool is_complex, bool is_single)
    : runtime_{runtime},
      random_{seed},
      scale_{scale},
      is_complex_{is_complex},
      is_single_{is_single},
      is_aligned_{coin()},
      usual_tile_{scale / 2 + below(scale)} {}

Complex Dice::number() {
  const auto part = [this] { return static_cast<double>(below(1 << 20)) / (1 << 19) - 1; };
  return {part(), is_complex_ ? part() : 0};
}

Complex Dice::factor() { return below(3) == 0 ? static_cast<double>(below(2)) : 2.0 * number(); }

Plain Dice::rounded(const Plain& A) const {
  return {A.size(), [&](auto i, auto j) {
            // GCC 12 drops the narrowing of both parts at once, unless it goes through memory.
            const volatile auto real = static_cast<float>(A(i, j).real());
            const volatile auto imaginary = static_cast<float>(A(i, j).imag());
            return is_single_ ? Complex{real, imaginary} : A(i, j);
          }};
}

Plain Dice::matrix(Size size, Hardness hardness) {
  Plain A{size, [this](auto, auto) { return number(); }};
  const double range = is_single_ ? 0x1p40 : 0x1p450;
  if (hardness == Hardness::tiny || hardness == Hardness::huge)
    return (hardness == Hardness::huge ? range : 1 / range) * A;
  const std::int64_t n = std::min(size.rows, size.cols);
  if (hardness == Hardness::none || n == 1) return A;
  // The condition is the root of 0.1 / epsilon.
  const Plain singular_values{
      {n, n}, [&](auto i, auto j) {
        return i == j ? std::pow(10 * epsilon(), 0.5 * static_cast<double>(i) / static_cast<double>(n - 1))
                      : 0;
      }};
  const Plain left = lapack_q(matrix({size.rows, n}));
  return rounded(left * singular_values * lapack_q(matrix({size.cols, n})).adjoint());
}

Plain Dice::positive_definite(std::int64_t n, Hardness hardness) {
  const Plain Q = lapack_q(matrix({n, n}));
  const double least = hardness == Hardness::ill_conditioned ? 100 * static_cast<double>(n) * epsilon() : 0.1;
  const Plain eigenvalues{{n, n}, [&](auto i, auto j) {
                            return i == j ? std::pow(least, static_cast<double>(i) / static_cast<double>(n))
                                          : 0;
                          }};
  const double range = is_single_ ? 0x1p40 : 0x1p450;
  const double scale = hardness == Hardness::huge ? range : hardness == Hardness::tiny ? 1 / range : 1;
  return rounded(scale * (Q * eigenvalues * Q.adjoint()).as(Structure::hermitian, true));
}

Plain Dice::dominant(std::int64_t n) {
  return rounded(Plain{{n, n}, [&](auto i, auto j) {
                         return i == j ? 3.0 + number() : number() / std::sqrt(4.0 * static_cast<double>(n));
                       }});
}

Distribution Dice::distribution() {
  const int ranks = runtime_.ranks();
  if (below(3) != 0) {
    const auto p = static_cast<int>(1 + below(ranks));
    return {p, ranks / p};
  }
  std::vector pattern(1 + below(3), std::vector<int>(1 + below(3)));
  for (auto& row : pattern) std::ranges::generate(row, [&] { return static_cast<int>(below(ranks)); });
  return Distribution::custom(pattern);
}

Dice::Placing Dice::placing(Size of_view) {
  if (is_aligned_) return {of_view, {usual_tile_, usual_tile_}, distribution(), 0, 0, Op::none};
  const auto margin = [this] { return coin() ? 0 : below(2 * scale_); };
  const auto tile = [this] { return coin() ? usual_tile_ : scale_ / 2 + below(2 * scale_); };
  Placing placing{of_view, {tile(), tile()}, distribution(), margin(), margin(), op()};
  if (linalg::Form{placing.op}.is_transposed()) std::swap(placing.size.rows, placing.size.cols);
  placing.size = {placing.row + placing.size.rows + margin(), placing.col + placing.size.cols + margin()};
  return placing;
}

void Dice::expect_small(const char* what, const Plain& error, std::int64_t n, double scale) const {
  const double norm = error.one_norm();
  EXPECT_LT(norm == 0 ? 0 : norm / scale / static_cast<double>(n) / epsilon(), 30)
      << what << ", " << error.size().rows << " x " << error.size().cols;
}

template <class T>
Sample<T>::Sample(Dice& dice, const Plain& entries, Structure structure, bool is_lower) {
  place(dice, entries, structure, is_lower, false);
}

template <class T>
Sample<T>::Sample(Dice& dice, Size size, Structure structure, bool is_lower) {
  place(dice, Plain{size, Complex{NAN}}, structure, is_lower, true);
}

template <class T>
void Sample<T>::place(Dice& dice, const Plain& entries, Structure structure, bool is_lower,
                      bool may_be_unwritten) {
  const Dice::Placing placing = dice.placing(entries.size());
  matrix_ =
      std::make_unique<TiledMatrix<T>>(dice.runtime(), placing.size, placing.tile, placing.distribution);
  const Plain stored = entries.with(placing.op);
  TiledView<T> view =
      matrix_->block(placing.row, placing.col, stored.size().rows, stored.size().cols).with(placing.op);
  if (structure != Structure::general) view = is_lower ? view.lower() : view.upper();
  if (structure == Structure::unit) view = view.unit();
  if (structure == Structure::hermitian) view = view.hermitian();
  if (structure == Structure::symmetric) view = view.symmetric();
  view_ = view;
  was_written_ = !may_be_unwritten || dice.coin();
  if (!was_written_) return;
  matrix_->generate([&](std::int64_t i, std::int64_t j) {
    i -= placing.row;
    j -= placing.col;
    const bool is_inside = i >= 0 && j >= 0 && i < stored.size().rows && j < stored.size().cols;
    return narrowed<T>(is_inside && view.region().form.stores(i, j) ? stored(i, j) : NAN);
  });
}

template <class T>
Plain gathered(const TiledView<T>& view) {
  const auto [rows, cols] = view.size();
  std::vector<T> array(rows * cols, T{7});
  linalg::gather(view, {array.data(), rows, cols});
  return {view.size(), [&, rows = rows](auto i, auto j) { return Complex{array[i + j * rows]}; }};
}

template <class T>
Plain Sample<T>::result() const {
  matrix_->runtime().wait();
  if (was_written_) {
    const Plain all = gathered<T>(*matrix_);
    const auto [row, col, rows, cols, form] = view_->region();
    std::int64_t changed = 0;
    for (std::int64_t j = -col; j < all.size().cols - col; ++j) {
      for (std::int64_t i = -row; i < all.size().rows - row; ++i) {
        const bool is_stored = i >= 0 && j >= 0 && i < rows && j < cols && form.stores(i, j);
        changed += is_stored || std::isnan(all(row + i, col + j).real()) ? 0 : 1;
      }
    }
    EXPECT_EQ(changed, 0) << "entries outside the view";
  }
  return gathered(*view_);
}

template class Sample<float>;
template class Sample<double>;
template class Sample<std::complex<float>>;
template class Sample<Complex>;
template Plain gathered(const TiledView<float>&);
template Plain gathered(const TiledView<double>&);
template Plain gathered(const TiledView<std::complex<float>>&);
template Plain gathered(const TiledView<Complex>&);

}  // namespace orrery::testing
