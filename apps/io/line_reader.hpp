#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"

namespace orrery::io {

/// Reads a text file by lines, in a buffer of fixed size. A line ends with LF, CRLF, CR or the file.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  /// Starts before the first line, after any UTF-8 byte-order mark. The file must outlive the reader.
  explicit LineReader(const InputFile& file);

  /// Moves to the next line; false at the end of the file.
  bool next();

  /// From now on a line above the limit is not refused, but comes in parts that are cut between words.
  void split_long_lines() { split_long_lines_ = true; }

  /// The current line without its ending; valid until next().
  std::string_view text() const { return text_; }

  /// Counts from 1. At the end of the file it stays at the last line.
  std::int64_t number() const { return number_; }

  /// Whether the file ends in the current line, with no line ending.
  bool ends_abruptly() const { return ends_abruptly_; }

  /// Whether nothing at all follows this part of the current line.
  bool ends_file(std::string_view word) const {
    return ends_abruptly_ && word.data() + word.size() == text_.data() + text_.size();
  }

  /// False if the file's last byte is known to be a line ending.
  bool may_lack_final_newline() const;

  /// A message that names the current line.
  std::string remark(std::string_view text) const;

  /// Throws an InputError that names the current line.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  bool refill();
  void take_part_of_long_line();

  const InputFile& file_;
  std::int64_t offset_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::string_view text_;
  std::int64_t number_ = 0;
  bool after_carriage_return_ = false;
  bool inside_line_ = false;
  bool ends_abruptly_ = false;
  bool split_long_lines_ = false;
};

/// Removes the first word from `text` and returns it; empty when only blanks or a % comment remain.
std::string_view take_word(std::string_view& text);

/// Changes only ASCII letters.
std::string lowercase(std::string_view word);

}  // namespace orrery::io
