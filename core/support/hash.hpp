#pragma once

#include <cstdint>
#include <string_view>

namespace orrery::core {

/// An FNV-style hash. Unlike std::hash it is the same in every process and release, so ranks can compare it.
class Hash {
 public:
  Hash& add(std::uint64_t word) {
    value_ = (value_ ^ word) * 0x100000001b3;
    value_ ^= value_ >> 29;
    return *this;
  }
  Hash& add(std::string_view text) {
    for (const unsigned char letter : text) add(letter);
    return *this;
  }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace orrery::core
