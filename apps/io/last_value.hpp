#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace orrery::io {

/// Tells whether a file that ends in a value, with no newline, was cut inside that value. What is left of a
/// number is still a number, so the only evidence is how the earlier values are spelled.
class LastValue {
 public:
  enum class Verdict : std::uint8_t {
    whole,    ///< The earlier values have one fixed format, and so has this one.
    unknown,  ///< The spelling is too free to tell.
    cut       ///< It lacks digits that all the earlier values have.
  };

  void add_earlier(std::string_view word);
  Verdict judge(std::string_view word) const;

 private:
  /// Counts of digits.
  struct Spelling {
    explicit Spelling(std::string_view word = {});
    bool has_format_of(const Spelling& other) const {
      return fraction == other.fraction && exponent == other.exponent;
    }

    std::size_t significant = 0;
    std::size_t fraction = 0;
    std::size_t exponent = 0;
    bool is_padded = false;  ///< It ends in a zero that only a fixed format would print.
  };

  std::int64_t count_ = 0;
  Spelling first_;
  bool is_uniform_ = true;
  bool is_padded_ = false;
  std::size_t least_significant_ = SIZE_MAX;
};

}  // namespace orrery::io
