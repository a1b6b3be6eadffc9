// Operations on operands of any form, for any kind of device.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>

#include "kernels/blas.hpp"

namespace orrery::linalg {

template <class T>
struct Operations {
  /// The products are independent.
  static void multiply(Blas<T>& blas, std::span<const Product<T>> products);
  static void multiply(Blas<T>& blas, const Product<T>& product) { multiply(blas, {&product, 1}); }
  /// Whether that needs nothing but `Blas::gemm`.
  static bool is_plain(const Product<T>& product);

  /// c = alpha a a^H + beta c, for a Hermitian c
  static void rank_update(Blas<T>& blas, RealOf<T> alpha, Input<T> a, RealOf<T> beta, Operand<T> c);

  /// The solves are independent.
  static void solve(Blas<T>& blas, std::vector<Solve<T>> solves);
  /// b = alpha a b, for a triangle a
  static void multiply_in_place(Blas<T>& blas, T alpha, Input<T> a, Operand<T> b);

  /// y = alpha x + beta y, in the entries that y stores
  static void add(Blas<T>& blas, T alpha, Input<T> x, T beta, Operand<T> y);
  static void copy(Blas<T>& blas, Input<T> x, Operand<T> y) { add(blas, 1, x, 0, y); }
  /// y = beta y + the matrix of those two values, in the entries that y stores
  static void fill(Blas<T>& blas, T off_diagonal, T on_diagonal, T beta, Operand<T> y);
};

/// Calls `launch` with the operations, in groups of at most `most` that have the same `key`.
template <class Operation>
void for_each_group(std::span<Operation> operations, const auto& key, std::ptrdiff_t most,
                    const auto& launch) {
  for (auto first = operations.begin(); first != operations.end();) {
    const auto is_alike = [&, own = key(*first)](const Operation& other) { return key(other) == own; };
    const auto end = std::min(std::partition(first + 1, operations.end(), is_alike) - first, most) + first;
    launch(std::span<const Operation>{std::exchange(first, end), end});
  }
}

/// All about an operand but its address.
template <class T>
auto outline_of(const Operand<T>& operand) {
  const Form& form = operand.form();
  return std::tuple{operand.rows(), operand.cols(), operand.entries().ld,
                    form.op,        form.structure, form.stores_lower};
}

}  // namespace orrery::linalg
