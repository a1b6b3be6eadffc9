// Quantities in words, to three digits.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace orrery::report {

std::string as_time(double microseconds);
std::string as_bytes(double bytes);
std::string as_percent(double share);
/// "1 task" or "12,345 tasks". The plural is the noun and an s, unless it is given.
std::string counted(std::size_t count, std::string_view noun, std::string_view plural = {});

}  // namespace orrery::report
