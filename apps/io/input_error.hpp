#pragma once

#include <string>
#include <string_view>

#include <orrery/input_error.hpp>

namespace orrery::io {

/// Text from a file, made fit for a message: in quotes, shortened, and with only printable ASCII unescaped.
std::string excerpt(std::string_view text);

}  // namespace orrery::io
