#include "report/render/packed_column.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace orrery::report {

void PackedColumn::add(double value) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr std::int64_t base = 32;
  constexpr double largest = 0x1p51;
  const std::int64_t whole = std::llround(std::clamp(value, -largest, largest));
  std::int64_t rest = whole >= last_ ? 2 * (whole - last_) : 2 * (last_ - whole) - 1;
  last_ = whole;
  for (; rest >= base; rest /= base) text_ += alphabet[base + rest % base];
  text_ += alphabet[rest];
}

}  // namespace orrery::report
