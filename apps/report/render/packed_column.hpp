#pragma once

#include <cstdint>
#include <string>

namespace orrery::report {

/// Whole numbers as text that needs no escape in JSON or HTML; page/data.js unpacks it.
/// Each is stored as its difference from the one before, with the sign in the lowest bit, in digits of 5 bits
/// from the lowest up. They are written in the alphabet of base64, whose upper half means that more follow.
class PackedColumn {
 public:
  /// Rounds it, and clamps it to what JavaScript holds exactly.
  void add(double value);
  const std::string& text() const { return text_; }

 private:
  std::int64_t last_ = 0;
  std::string text_;
};

}  // namespace orrery::report
