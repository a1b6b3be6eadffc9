#include "io/shape.hpp"

#include <fmt/core.h>

#include <limits>

#include "io/input_error.hpp"

namespace orrery::io {

void check_shape(const MatrixHeader& header, const std::filesystem::path& file, std::int64_t line) {
  constexpr std::int64_t most_values = std::numeric_limits<std::int64_t>::max() / sizeof(double);
  const auto refuse = [&](std::string_view cause) {
    throw InputError(file, line, fmt::format("the matrix is {} x {}, {}", header.rows, header.cols, cause));
  };
  if (header.rows < 1 || header.cols < 1) refuse("but both sizes must be at least 1");
  if (header.rows > most_values / header.cols) refuse("which is too large for any memory");
  if (header.symmetric && header.rows != header.cols) refuse("not square, but is declared symmetric");
}

}  // namespace orrery::io
