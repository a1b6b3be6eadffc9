// What a call asks for, in the terms of `linalg` and apart from the order of its arguments.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <span>

#include <orrery/linalg/form.hpp>

namespace orrery::scalapack {

/// The type of the entries, by the letter in a routine's name.
enum class Type : std::uint8_t { s, d, c, z };

constexpr bool is_complex(Type type) { return type == Type::c || type == Type::z; }
constexpr bool is_single(Type type) { return type == Type::s || type == Type::c; }
constexpr int bytes_of(Type type) { return (is_single(type) ? 4 : 8) * (is_complex(type) ? 2 : 1); }

/// Each comment gives the operands in their order.
enum class Operation : std::uint8_t {
  add,      ///< A, C:     C = alpha A + beta C
  gemm,     ///< A, B, C:  C = alpha A B + beta C
  rank_k,   ///< A, C:     C = alpha A op(A) + beta C
  rank_2k,  ///< A, B, C:  C = alpha A op(B) + op(alpha) B op(A) + beta C
  trmm,     ///< A, B
  trsm,     ///< A, B
  potrf,    ///< A
  potrs,    ///< A, B
  posv,     ///< A, B
  potri,    ///< A
  trtri,    ///< A
  getrf,    ///< A
  getrs,    ///< A, B
  gesv,     ///< A, B
  getri,    ///< A
  gels,     ///< A, B
  eigh      ///< A, then B of a generalised problem, and then Z if the eigenvectors are wanted
};

constexpr bool finds_pivots(Operation operation) {
  return operation == Operation::getrf || operation == Operation::gesv;
}

enum class Access : std::uint8_t { read, write, read_write };

/// A submatrix in the program's arrays.
struct Operand {
  void* local = nullptr;
  const int* descriptor = nullptr;
  /// Its rows and columns count from 0. Only the entries that its form stores are read or written.
  linalg::Region region;
  Access access = Access::read;
};

/// Which eigenvalues are wanted, and where they go.
struct Spectrum {
  enum class Range : std::uint8_t { all, by_value, by_index };

  Range range = Range::all;
  /// The values in (`low`, `high`], or the indexes from `low` to `high`, which count from 1.
  double low = 0;
  double high = 0;
  /// LAPACK's `ITYPE`, or 0 for a standard problem.
  int pencil = 0;
  bool wants_vectors = false;
  void* values = nullptr;
};

struct Problem {
  std::span<const Operand> operands() const { return {matrices.data(), count}; }
  void add(const Operand& operand) { matrices.at(count++) = operand; }

  Operation operation{};
  Type type{};
  std::array<Operand, 3> matrices{};
  std::size_t count = 0;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  linalg::Side side = linalg::Side::left;
  /// The `op` of a rank update, or that of A in `getrs` and `gels`.
  linalg::Op op = linalg::Op::none;
  /// `IPIV`
  int* pivots = nullptr;
  Spectrum spectrum;

  /// Whether the arguments are valid, as far as can be told without the grid.
  bool is_valid = true;
  /// Whether ScaLAPACK requires square blocks, and submatrices whose rows start at the same block boundary.
  bool must_be_aligned = false;
  /// The dimension that `ORRERY_SCALAPACK_MIN_N` is compared with.
  std::int64_t dimension = 0;
  /// The flops, if the entries were real.
  double flops = 0;
};

}  // namespace orrery::scalapack
