#include "describe.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string_view>
#include <utility>

namespace orrery::scalapack::describe {
namespace {

using linalg::Form;
using linalg::Op;
using linalg::Side;
using linalg::Structure;

/// Reads arguments into a problem, and notes there if one is invalid.
class Reader {
 public:
  Reader(const Arguments& arguments, Type type, Operation operation)
      : of{arguments}, problem{.operation = operation, .type = type, .pivots = arguments.ipiv} {}

  /// The position of a letter among those allowed.
  std::size_t choice(const char* letter, std::string_view allowed) {
    const std::size_t at = allowed.find(static_cast<char>(std::toupper(static_cast<unsigned char>(*letter))));
    if (at != std::string_view::npos) return at;
    problem.is_valid = false;
    return 0;
  }
  Op op(const char* letter) {
    return std::array{Op::none, Op::transpose, Op::adjoint}[choice(letter, "NTC")];
  }
  Side side() { return problem.side = choice(of.side, "LR") == 0 ? Side::left : Side::right; }
  /// The triangle that `UPLO` and `DIAG` name.
  Form triangle(Structure structure = Structure::triangular, Op how = Op::none) {
    const bool is_unit = of.diag != nullptr && choice(of.diag, "NU") == 1;
    return {how, is_unit ? Structure::unit : structure, choice(of.uplo, "LU") == 0};
  }

  /// A routine with `INFO` answers a negative size on one rank with a code on all ranks. So that rank must
  /// meet the others, and takes the size that they probably have.
  std::int64_t size(const int* argument) {
    if (*argument >= 0 || of.info == nullptr) return *argument;
    problem.is_valid = false;
    return of.desca[2];
  }

  void factors(bool is_alpha_real = false, bool is_beta_real = false) {
    problem.alpha = number(of.alpha, is_alpha_real);
    if (of.beta != nullptr) problem.beta = number(of.beta, is_beta_real);
  }

  /// Each takes the size that the matrix has once its form's `op` has been applied.
  void a(std::int64_t rows, std::int64_t cols, Form form = {}, Access access = Access::read) {
    add(of.a, of.ia, of.ja, of.desca, {rows, cols}, form, access);
  }
  void b(std::int64_t rows, std::int64_t cols, Form form = {}, Access access = Access::read) {
    add(of.b, of.ib, of.jb, of.descb, {rows, cols}, form, access);
  }
  void c(std::int64_t rows, std::int64_t cols, Form form = {}) {
    add(of.c, of.ic, of.jc, of.descc, {rows, cols}, form,
        problem.beta == 0.0 ? Access::write : Access::read_write);
  }
  void z(std::int64_t order) { add(of.z, of.iz, of.jz, of.descz, {order, order}, {}, Access::write); }

  /// If alpha is 0, there is no product to compute.
  Problem finish(std::initializer_list<std::int64_t> dimensions, double flops) {
    problem.dimension = problem.alpha == 0.0 ? 0 : std::min(dimensions);
    problem.flops = flops;
    return problem;
  }

  const Arguments& of;
  Problem problem;

 private:
  std::complex<double> number(const void* argument, bool is_real) const {
    const Type type = problem.type;
    return {real_at(argument, type), is_real || !is_complex(type) ? 0 : real_at(argument, type, 1)};
  }
  void add(void* local, const int* row, const int* col, const int* descriptor,
           std::array<std::int64_t, 2> size, Form form, Access access) {
    if (form.is_transposed()) std::swap(size[0], size[1]);
    problem.add({local,
                 descriptor,
                 {*row - std::int64_t{1}, *col - std::int64_t{1}, size[0], size[1], form},
                 access});
  }
};

double volume(std::int64_t m, std::int64_t n, std::int64_t k) {
  return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

Problem mirrored_product(Reader read, Structure structure) {
  const int m = *read.of.m;
  const int n = *read.of.n;
  const int order = read.side() == Side::left ? m : n;
  read.factors();
  read.a(order, order, read.triangle(structure));
  read.b(m, n);
  if (read.problem.side == Side::right) std::swap(read.problem.matrices[0], read.problem.matrices[1]);
  read.c(m, n);
  return read.finish({m, n}, 2 * volume(m, n, order));
}

/// `mirror` is the transpose for a symmetric C, and the adjoint for a Hermitian one.
Problem rank_update(Reader read, Op mirror) {
  const int n = *read.of.n;
  const int k = *read.of.k;
  const bool has_b = read.problem.operation == Operation::rank_2k;
  Op op = read.op(read.of.trans);
  if (!is_complex(read.problem.type)) {
    mirror = Op::adjoint;
    if (op != Op::none) op = mirror;
  }
  read.problem.is_valid &= op == Op::none || op == mirror;
  read.problem.op = mirror;
  read.factors(mirror == Op::adjoint && !has_b, mirror == Op::adjoint);
  read.a(n, k, {op});
  if (has_b) read.b(n, k, {op});
  read.c(n, n, read.triangle(mirror == Op::adjoint ? Structure::hermitian : Structure::triangular));
  return read.finish({n, k}, (has_b ? 2 : 1) * volume(n, n, k));
}

Problem with_triangle(Reader read) {
  const int m = *read.of.m;
  const int n = *read.of.n;
  const int order = read.side() == Side::left ? m : n;
  read.factors();
  read.a(order, order, read.triangle(Structure::triangular, read.op(read.of.transa)));
  read.b(m, n, {}, Access::read_write);
  return read.finish({m, n}, volume(m, n, order));
}

/// `op` is that of a routine that has no `TRANS`.
Problem sum(Reader read, Op op = Op::none) {
  const int m = *read.of.m;
  const int n = *read.of.n;
  const Form of_c = read.of.uplo != nullptr ? read.triangle() : Form{};
  Form of_a = of_c;
  of_a.op = read.of.trans != nullptr ? read.op(read.of.trans) : op;
  of_a.stores_lower = of_c.stores_lower != of_a.is_transposed();
  read.factors();
  read.a(m, n, of_a);
  read.c(m, n, of_c);
  return read.finish({m, n}, 2 * volume(m, n, 1));
}

/// A routine on a square matrix or its factors, with right-hand sides if it has `NRHS`. The flops on A itself
/// are `share` times the cube of its order. With a share of 0, A is only read.
Problem square_system(Reader read, double share) {
  const std::int64_t n = read.size(read.of.n);
  const std::int64_t sides = read.of.nrhs != nullptr ? read.size(read.of.nrhs) : 0;
  read.problem.must_be_aligned = true;
  if (read.of.trans != nullptr) read.problem.op = read.op(read.of.trans);
  read.a(n, n, read.of.uplo != nullptr ? read.triangle() : Form{},
         share == 0 ? Access::read : Access::read_write);
  if (read.of.nrhs != nullptr) read.b(n, sides, {}, Access::read_write);
  const bool counts_sides = read.of.nrhs != nullptr && (share == 0 || sides == 0);
  return read.finish({n, counts_sides ? sides : n}, share * volume(n, n, n) + 2 * volume(n, n, sides));
}

double lu_flops(std::int64_t m, std::int64_t n) {
  const auto [narrow, wide] = std::minmax(m, n);
  return volume(wide, narrow, narrow) - volume(narrow, narrow, narrow) / 3;
}

}  // namespace

Problem gemm(const Arguments& of, Type type) {
  Reader read{of, type, Operation::gemm};
  read.factors();
  read.a(*of.m, *of.k, {read.op(of.transa)});
  read.b(*of.k, *of.n, {read.op(of.transb)});
  read.c(*of.m, *of.n);
  return read.finish({*of.m, *of.n, *of.k}, 2 * volume(*of.m, *of.n, *of.k));
}

Problem symm(const Arguments& of, Type type) {
  return mirrored_product({of, type, Operation::gemm}, Structure::symmetric);
}
Problem hemm(const Arguments& of, Type type) {
  return mirrored_product({of, type, Operation::gemm}, Structure::hermitian);
}
Problem syrk(const Arguments& of, Type type) {
  return rank_update({of, type, Operation::rank_k}, Op::transpose);
}
Problem herk(const Arguments& of, Type type) {
  return rank_update({of, type, Operation::rank_k}, Op::adjoint);
}
Problem syr2k(const Arguments& of, Type type) {
  return rank_update({of, type, Operation::rank_2k}, Op::transpose);
}
Problem her2k(const Arguments& of, Type type) {
  return rank_update({of, type, Operation::rank_2k}, Op::adjoint);
}
Problem trmm(const Arguments& of, Type type) { return with_triangle({of, type, Operation::trmm}); }
Problem trsm(const Arguments& of, Type type) { return with_triangle({of, type, Operation::trsm}); }
Problem geadd(const Arguments& of, Type type) { return sum({of, type, Operation::add}); }
Problem tradd(const Arguments& of, Type type) { return sum({of, type, Operation::add}); }
Problem tranu(const Arguments& of, Type type) { return sum({of, type, Operation::add}, Op::transpose); }
Problem tranc(const Arguments& of, Type type) { return sum({of, type, Operation::add}, Op::adjoint); }

Problem potrf(const Arguments& of, Type type) { return square_system({of, type, Operation::potrf}, 1.0 / 3); }
Problem potrs(const Arguments& of, Type type) { return square_system({of, type, Operation::potrs}, 0); }
Problem posv(const Arguments& of, Type type) { return square_system({of, type, Operation::posv}, 1.0 / 3); }
Problem potri(const Arguments& of, Type type) { return square_system({of, type, Operation::potri}, 2.0 / 3); }
Problem trtri(const Arguments& of, Type type) { return square_system({of, type, Operation::trtri}, 1.0 / 3); }
Problem getrs(const Arguments& of, Type type) { return square_system({of, type, Operation::getrs}, 0); }
Problem gesv(const Arguments& of, Type type) { return square_system({of, type, Operation::gesv}, 2.0 / 3); }
Problem getri(const Arguments& of, Type type) { return square_system({of, type, Operation::getri}, 4.0 / 3); }

Problem getrf(const Arguments& of, Type type) {
  Reader read{of, type, Operation::getrf};
  const std::int64_t m = read.size(of.m);
  const std::int64_t n = read.size(of.n);
  read.problem.must_be_aligned = true;
  read.a(m, n, {}, Access::read_write);
  return read.finish({m, n}, lu_flops(m, n));
}

Problem gels(const Arguments& of, Type type) {
  Reader read{of, type, Operation::gels};
  const std::int64_t m = read.size(of.m);
  const std::int64_t n = read.size(of.n);
  const std::int64_t sides = read.size(of.nrhs);
  read.problem.op = read.op(of.trans);
  read.a(m, n, {}, Access::read_write);
  read.b(std::max(m, n), sides, {}, Access::read_write);
  return read.finish({m, n, sides == 0 ? 0 : m}, 2 * lu_flops(m, n) + 4 * volume(m, n, sides));
}

Problem eigh(const Arguments& of, Type type) {
  using enum Spectrum::Range;
  Reader read{of, type, Operation::eigh};
  const std::int64_t n = read.size(of.n);
  Spectrum& spectrum = read.problem.spectrum;
  spectrum = {
      .range = of.range != nullptr ? std::array{all, by_value, by_index}[read.choice(of.range, "AVI")] : all,
      .pencil = of.ibtype != nullptr ? *of.ibtype : 0,
      .wants_vectors = read.choice(of.jobz, "NV") == 1,
      .values = of.w};
  if (spectrum.range != all) {
    spectrum.low = spectrum.range == by_index ? *of.il : real_at(of.vl, type);
    spectrum.high = spectrum.range == by_index ? *of.iu : real_at(of.vu, type);
  }
  read.a(n, n, read.triangle());
  if (of.ibtype != nullptr) read.b(n, n, read.triangle(), Access::read_write);
  if (spectrum.wants_vectors) read.z(n);
  // The reduction, and then the eigenvectors of the tridiagonal matrix and their transformation.
  const double vectors = !spectrum.wants_vectors ? 0
                         : spectrum.range == all ? 1
                         : spectrum.range == by_index
                             ? (spectrum.high - spectrum.low + 1) / std::max(static_cast<double>(n), 1.0)
                             : 0;
  return read.finish({n}, (4.0 / 3 + 10.0 / 3 * std::clamp(vectors, 0.0, 1.0)) * volume(n, n, n));
}

}  // namespace orrery::scalapack::describe
