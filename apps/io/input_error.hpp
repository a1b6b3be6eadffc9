#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace orrery::io {

/// Bad input (exit status 2). what() is a complete message of one line, without the program's name.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// "FILE: cause"
  InputError(const std::filesystem::path& file, std::string_view cause);

  /// "FILE:LINE: cause", or "FILE: cause" when the line is 0.
  InputError(const std::filesystem::path& file, std::int64_t line, std::string_view cause);
};

/// Text from a file, made fit for a message: in quotes, shortened, and with only printable ASCII unescaped.
std::string excerpt(std::string_view text);

}  // namespace orrery::io
