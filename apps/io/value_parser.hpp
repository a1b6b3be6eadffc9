#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/last_value.hpp"
#include "io/line_reader.hpp"

namespace orrery::io {

/// Parses the values of a text file, and notices if the file was cut inside the last one.
class ValueParser {
 public:
  /// The reader must outlive it.
  explicit ValueParser(const LineReader& lines);

  /// For a word of the current line. See `LineReader::ends_file`.
  double parse(std::string_view word, bool ends_file);

  /// Likewise for a word that is parsed elsewhere.
  void note(std::string_view word, bool ends_file);

  /// Call it after the last value. Returns a warning or an empty text, or throws InputError.
  std::string judge_last_value() const;

 private:
  const LineReader& lines_;
  std::optional<LastValue> last_value_;  ///< Only if the file may have no final newline.
  std::string last_word_;                ///< Only if the file ends in it.
};

}  // namespace orrery::io
