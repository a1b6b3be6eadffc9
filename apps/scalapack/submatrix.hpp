#pragma once

#include <cstdint>
#include <vector>

#include <orrery/scalapack.hpp>

#include "server.hpp"

namespace orrery::scalapack {

/// The part of a distributed matrix that a call names.
struct Submatrix {
  Submatrix(const Call::Operand& operand, const Seat& seat, Size extent);

  /// By what this process can see.
  bool is_valid() const;
  /// Those that all processes must give alike.
  void list_global_arguments(std::vector<std::int64_t>& arguments) const;

  void* local;  ///< This process's array.
  bool is_on_grid;
  linalg::Descriptor whole;
  std::int64_t first_row;
  std::int64_t first_col;
  Size size;
};

}  // namespace orrery::scalapack
