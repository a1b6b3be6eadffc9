// Solves A x = (1, ..., 1) by conjugate gradients, for a sparse symmetric positive definite matrix from a
// file. Blocks of rows, and the matching parts of the vectors, are dealt to the ranks.
// It reads the file with the command's own reader, so it builds only in this tree.

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include <orrery/orrery.hpp>

#include "io/matrix_reader.hpp"

namespace {

using namespace orrery;
using Values = Vector<double>;
using Rows = std::vector<std::vector<std::pair<std::int32_t, double>>>;  ///< Each entry's column and value.

constexpr double tolerance = 1e-8;

constexpr Codelet<double, Out<Values>> fill{.name = "fill",
                                            .cpu = [](double value, auto x) { std::ranges::fill(x, value); }};

/// y = a x + b y
constexpr Codelet<double, In<Values>, double, InOut<Values>> combine{
    .name = "combine", .cpu = [](double a, auto x, double b, auto y) {
      for (std::int64_t i = 0; i < y.size; ++i) y[i] = a * x[i] + b * y[i];
    }};

/// y = A x
constexpr Codelet<In<Csr<double>>, In<Values>, Out<Values>> multiply{
    .name = "multiply", .cpu = [](auto a, auto x, auto y) {
      for (std::int64_t i = 0; i < a.rows; ++i) {
        y[i] = 0;
        for (auto k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k) y[i] += a.values[k] * x[a.columns[k]];
      }
    }};

constexpr Codelet<In<Values>, In<Values>, Reduce<Scalar<double>, Sum>> add_products{
    .name = "add_products",
    .cpu = [](auto x, auto y, auto sum) { *sum = std::inner_product(x.begin(), x.end(), y.begin(), *sum); }};

struct SplitVector {
  Handle<Values> whole;
  std::vector<Part<Values>> parts;

  SplitVector(Runtime& rt, std::int64_t size, const Split& how, double value)
      : whole{rt.create<Values>({size}, {.owner = 0})}, parts{whole.split(how)} {
    for (const auto& part : parts) rt.submit(fill(value, part));
  }
};

double dot(Runtime& rt, const SplitVector& x, const SplitVector& y) {
  double zero = 0;
  const auto sum = rt.borrow(ScalarView<double>{&zero}, {.owner = 0});
  for (std::size_t k = 0; k < x.parts.size(); ++k)
    rt.submit(add_products(x.parts[k], y.parts[k], sum), {.rank = x.parts[k].owner()});
  return rt.get(sum);
}

Rows read_rows(const char* path) {
  const auto file = io::open_matrix(path);
  if (file->header().rows != file->header().cols) throw std::runtime_error{"the matrix is not square"};
  Rows rows(file->header().rows);
  file->read([&](std::span<const io::MatrixEntry> entries) {
    for (const io::MatrixEntry& entry : entries) {
      rows[entry.row].emplace_back(entry.col, entry.value);
      if (file->header().symmetric && entry.row != entry.col)
        rows[entry.col].emplace_back(entry.row, entry.value);
    }
  });
  return rows;
}

/// The rows that match a part of a vector, on its rank.
Handle<Csr<double>> make_block(Runtime& rt, const Rows& all, const Part<Values>& part) {
  const auto rows = std::span{all}.subspan(part.cut.offset, part.cut.size);
  SparseShape shape{.rows = std::ssize(rows), .cols = std::ssize(all)};
  for (const auto& row : rows) shape.entries += std::ssize(row);
  auto block = rt.create<Csr<double>>(shape, {.owner = part.owner()});
  const auto pack = [rows](CsrView<double> a) {
    std::int32_t next = a.row_starts[0] = 0;
    for (std::int64_t i = 0; i < a.rows; ++i) {
      for (const auto& [column, value] : rows[i]) {
        a.columns[next] = column;
        a.values[next++] = value;
      }
      a.row_starts[i + 1] = next;
    }
  };
  rt.submit(task("pack", pack, Out{block}));
  return block;
}

std::vector<double> solve(Runtime& rt, const Rows& rows) {
  const std::int64_t n = std::ssize(rows);
  Split how{.parts = std::min<std::int64_t>(n, 2 * rt.ranks()), .owners = std::vector<int>(rt.ranks())};
  std::iota(how.owners.begin(), how.owners.end(), 0);
  const SplitVector x{rt, n, how, 0};
  const SplitVector r{rt, n, how, 1};
  const SplitVector p{rt, n, how, 1};
  const SplitVector ap{rt, n, how, 0};
  std::vector<Handle<Csr<double>>> blocks;
  blocks.reserve(how.parts);
  for (const auto& part : x.parts) blocks.push_back(make_block(rt, rows, part));

  double squares = dot(rt, r, r);
  const double goal = squares * std::pow(tolerance / 10, 2);
  for (std::int64_t step = 0; step < 10 * n && squares > goal; ++step) {
    for (int k = 0; k < how.parts; ++k) rt.submit(multiply(blocks[k], p.whole, ap.parts[k]));
    const double alpha = squares / dot(rt, p, ap);
    for (int k = 0; k < how.parts; ++k) {
      rt.submit(combine(alpha, p.parts[k], 1, x.parts[k]));
      rt.submit(combine(-alpha, ap.parts[k], 1, r.parts[k]));
    }
    const double before = std::exchange(squares, dot(rt, r, r));
    for (int k = 0; k < how.parts; ++k) rt.submit(combine(1, r.parts[k], squares / before, p.parts[k]));
  }
  rt.broadcast(x.whole);
  rt.wait();
  const auto solution = rt.read(x.whole);
  return {solution->begin(), solution->end()};
}

/// norm(b - A x) / norm(b), from the matrix itself: the iteration's own residual drifts.
double true_residual(const Rows& rows, const std::vector<double>& x) {
  double squares = 0;
  for (const auto& row : rows) {
    double difference = 1;
    for (const auto& [column, value] : row) difference -= value * x[column];
    squares += difference * difference;
  }
  return std::sqrt(squares / static_cast<double>(rows.size()));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error{"usage: example_conjugate_gradient MATRIX.mtx"};
  const Rows rows = read_rows(argv[1]);
  Runtime rt{mpi::world()};
  const double residual = true_residual(rows, solve(rt, rows));
  if (rt.rank() == 0) fmt::print("the residual is {:.2g}, and should be under {}\n", residual, tolerance);
  return residual < tolerance ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
