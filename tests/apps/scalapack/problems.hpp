// Problems that have a size and no entries.
#pragma once

#include <array>
#include <cmath>

#include "problem.hpp"

namespace orrery::scalapack {

inline Problem square(Operation operation, std::int64_t n, bool has_large_blocks = false) {
  static constexpr std::array fine{1, 0, 0, 0, 64, 64, 0, 0, 1};
  static constexpr std::array coarse{1, 0, 0, 0, 512, 512, 0, 0, 1};
  Problem problem{.operation = operation, .type = Type::d, .dimension = n};
  problem.flops = (operation == Operation::eigh ? 14.0 / 3 : 2.0 / 3) * std::pow(n, 3);
  problem.add({.descriptor = (has_large_blocks ? coarse : fine).data(), .region = {0, 0, n, n}});
  return problem;
}

}  // namespace orrery::scalapack
