#include "io/market.hpp"

#include <fmt/core.h>

#include <optional>

#include "io/entry_batcher.hpp"
#include "io/input_error.hpp"
#include "io/last_value.hpp"
#include "io/numbers.hpp"

namespace orrery::io {
namespace {

class EntryParser {
 public:
  EntryParser(const MarketHeader& header, LineReader& lines, const EntrySink& sink)
      : header_(header), lines_(lines), batcher_(sink) {
    if (lines.lacks_final_newline()) last_value_.emplace();
  }

  std::string run() {
    // Fortran's `write (unit, *) a` may put the whole array on one line.
    if (!header_.coordinate) lines_.split_long_lines();
    while (lines_.next()) {
      if (header_.coordinate)
        parse_coordinate_line(lines_.text());
      else
        parse_array_line(lines_.text());
    }
    if (count_ < header_.entries)
      lines_.refuse(
          fmt::format("the file is cut short: it ends after {} of {} entries", count_, header_.entries));
    batcher_.flush();
    return judge_last_value();
  }

 private:
  void parse_coordinate_line(std::string_view text) {
    const std::string_view row = take_word(text);
    if (row.empty()) return;
    count_entry();
    const std::string_view col = take_word(text);
    const std::string_view value = take_word(text);
    if (value.empty() || !take_word(text).empty())
      lines_.refuse(fmt::format("{}expected 'ROW COLUMN VALUE', but found {}",
                                value.empty() && lines_.ends_abruptly() ? "the file is cut short: " : "",
                                excerpt(lines_.text())));
    batcher_.add({.row = parse_index(row, "row index", header_.matrix.rows),
                  .col = parse_index(col, "column index", header_.matrix.cols),
                  .value = parse_value(value),
                  .line = lines_.number()});
  }

  double parse_value(std::string_view word) {
    const double value = parse_real(word, lines_);
    if (!last_value_) return value;
    const std::string_view line = lines_.text();
    const bool ends_file = lines_.ends_abruptly() && word.data() + word.size() == line.data() + line.size();
    if (ends_file && !word.ends_with(',')) {
      last_word_ = word;
    } else {
      last_value_->add_earlier(word);
    }
    return value;
  }

  std::string judge_last_value() const {
    using enum LastValue::Verdict;
    const LastValue::Verdict verdict = last_word_.empty() ? whole : last_value_->judge(last_word_);
    if (verdict == whole) return {};
    const std::string cause = fmt::format("no newline follows its last value, {}", excerpt(last_word_));
    constexpr std::string_view cure = "if that value is whole, add a newline";
    if (verdict == cut)
      lines_.refuse(
          fmt::format("the file is cut short: {}, which has fewer digits than the others; {}", cause, cure));
    return lines_.remark(fmt::format("the file may be cut short: {}; {}", cause, cure));
  }

  std::int64_t parse_index(std::string_view word, std::string_view role, std::int64_t size) const {
    const std::int64_t index = parse_whole(word, role, lines_);
    if (index < 1 || index > size)
      lines_.refuse(
          fmt::format("the {} {} is out of the range 1 to {}{}", role, index, size,
                      index == 0 ? "; Matrix Market counts from 1, so add 1 to 0-based indices" : ""));
    return index - 1;
  }

  void parse_array_line(std::string_view text) {
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
      std::int64_t repeats = take_repeat_count(word);
      const double value = parse_value(word);
      for (; repeats > 0; --repeats) add_array_value(value);
    }
  }

  // List-directed Fortran output may write three equal values as 3*0.5.
  std::int64_t take_repeat_count(std::string_view& word) const {
    const std::size_t star = word.find('*');
    if (star == std::string_view::npos || star == 0 || word.back() == '*') return 1;
    const std::int64_t repeats = parse_whole(word.substr(0, star), "repeat count", lines_);
    if (repeats < 1) lines_.refuse(fmt::format("the repeat count in {} must be at least 1", excerpt(word)));
    word.remove_prefix(star + 1);
    return repeats;
  }

  void add_array_value(double value) {
    count_entry();
    batcher_.add({.row = next_row_, .col = next_col_, .value = value, .line = lines_.number()});
    if (++next_row_ < header_.matrix.rows) return;
    ++next_col_;
    next_row_ = header_.matrix.symmetric ? next_col_ : 0;
  }

  void count_entry() {
    if (count_++ < header_.entries) return;
    const bool packed = header_.matrix.symmetric && !header_.coordinate;
    lines_.refuse(fmt::format(
        "more entries than the {} that the size line calls for{}", header_.entries,
        packed ? "; a symmetric array holds only the lower triangle, so call a full one 'general'" : ""));
  }

  const MarketHeader& header_;
  LineReader& lines_;
  EntryBatcher batcher_;
  std::optional<LastValue> last_value_;  ///< Only if the file has no final newline.
  std::string last_word_;                ///< Only if the file ends in it.
  std::int64_t count_ = 0;
  std::int64_t next_row_ = 0;
  std::int64_t next_col_ = 0;
};

}  // namespace

std::string read_market_entries(const MarketHeader& header, LineReader& lines, const EntrySink& sink) {
  return EntryParser{header, lines, sink}.run();
}

}  // namespace orrery::io
