#include "io/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view no_break_space = "\xc2\xa0";
constexpr char dos_end_of_file = '\x1a';

constexpr auto is_blank = [](char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == dos_end_of_file;
};

std::size_t length_of_line(std::string_view text) {
  return std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
}

}  // namespace

LineReader::LineReader(const InputFile& file)
    : file_(file),
      offset_(file.bytes_at(0, byte_order_mark.size()) == byte_order_mark ? byte_order_mark.size() : 0),
      buffer_(longest_line + 1) {}

bool LineReader::next() {
  text_ = {};
  if (unread_.empty()) refill();
  if (after_carriage_return_ && unread_.starts_with('\n')) unread_.remove_prefix(1);
  after_carriage_return_ = false;

  std::size_t length = length_of_line(unread_);
  if (length == unread_.size() && refill()) length = length_of_line(unread_);
  if (unread_.empty()) return false;

  if (!inside_line_) ++number_;
  inside_line_ = length > longest_line;
  if (inside_line_) {
    take_part_of_long_line();
    return true;
  }
  text_ = unread_.substr(0, length);
  unread_.remove_prefix(length);
  ends_abruptly_ = unread_.empty();
  if (!ends_abruptly_) {
    after_carriage_return_ = unread_.front() == '\r';
    unread_.remove_prefix(1);
  }
  return true;
}

bool LineReader::may_lack_final_newline() const {
  return !file_.size() ||
         length_of_line(file_.bytes_at(std::max<std::int64_t>(*file_.size() - 1, 0), 1)) != 0;
}

std::string LineReader::remark(std::string_view text) const {
  return InputError(file_.path(), number_, text).what();
}

void LineReader::refuse(std::string_view cause) const {
  // Text pasted from a web page looks right and fails for this reason.
  const bool pasted = text_.find(no_break_space) != std::string_view::npos;
  throw InputError(
      file_.path(), number_,
      fmt::format("{}{}", cause, pasted ? "; replace the line's no-break spaces by plain ones" : ""));
}

bool LineReader::refill() {
  if (!unread_.empty()) std::memmove(buffer_.data(), unread_.data(), unread_.size());
  const std::size_t added = file_.read(offset_, std::span{buffer_}.subspan(unread_.size()));
  offset_ += added;
  unread_ = {buffer_.data(), unread_.size() + added};
  return added > 0;
}

void LineReader::take_part_of_long_line() {
  const std::size_t length = unread_.rend() - std::find_if(unread_.rbegin(), unread_.rend(), is_blank);
  // The rest of a comment would be taken for data.
  const bool has_comment = unread_.find('%') != std::string_view::npos;
  if (!split_long_lines_ || length == 0 || has_comment)
    refuse(fmt::format("the line is longer than the limit of {} MiB", longest_line >> 20));
  text_ = unread_.substr(0, length);
  unread_.remove_prefix(length);
}

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::find_if_not(text.begin(), text.end(), is_blank) - text.begin());
  const auto ends_word = [](char c) { return is_blank(c) || c == '%'; };
  const auto word = text.substr(0, std::find_if(text.begin(), text.end(), ends_word) - text.begin());
  text.remove_prefix(word.size());
  return word;
}

std::string lowercase(std::string_view word) {
  std::string lower{word};
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace orrery::io
