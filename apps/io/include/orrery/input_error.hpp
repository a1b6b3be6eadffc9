#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include <orrery/error.hpp>

namespace orrery::io {

/// Reports bad input, or a file that cannot be read or written. The message is one line that names the cause.
class ORRERY_API InputError : public Error {
 public:
  using Error::Error;

  /// "FILE: cause"
  InputError(const std::filesystem::path& file, std::string_view cause);

  /// "FILE:LINE: cause", or "FILE: cause" when the line is 0.
  InputError(const std::filesystem::path& file, std::int64_t line, std::string_view cause);
};

}  // namespace orrery::io
