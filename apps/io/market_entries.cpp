#include "io/market.hpp"

#include <fmt/core.h>

#include "io/entry_batcher.hpp"
#include "io/input_error.hpp"
#include "io/numbers.hpp"
#include "io/value_parser.hpp"

namespace orrery::io {
namespace {

class EntryParser {
 public:
  EntryParser(const MarketHeader& header, LineReader& lines, const EntrySink& sink)
      : header_(header), lines_(lines), batcher_(sink), values_(lines), next_row_(first_row_of(0)) {}

  std::string run() {
    // Fortran's `write (unit, *) a` may put the whole array on one line.
    if (!header_.coordinate) lines_.split_long_lines();
    while (lines_.next()) {
      if (header_.coordinate)
        parse_coordinate_line(lines_.text());
      else
        parse_array_line(lines_.text());
    }
    if (real_part_) --count_;
    if (count_ < header_.entries)
      lines_.refuse(
          fmt::format("the file is cut short: it ends after {} of {} entries", count_, header_.entries));
    batcher_.flush();
    return values_.judge_last_value();
  }

 private:
  void parse_coordinate_line(std::string_view text) {
    const std::string_view row = take_word(text);
    if (row.empty()) return;
    count_entry();
    const std::string_view col = take_word(text);
    const std::string_view value = header_.pattern ? col : take_word(text);
    const std::string_view last = header_.matrix.complex ? take_word(text) : value;
    if (last.empty() || !take_word(text).empty())
      lines_.refuse(fmt::format("{}expected 'ROW COLUMN{}', but found {}",
                                last.empty() && lines_.ends_abruptly() ? "the file is cut short: " : "",
                                header_.pattern          ? ""
                                : header_.matrix.complex ? " REAL IMAGINARY"
                                                         : " VALUE",
                                excerpt(lines_.text())));
    batcher_.add({.row = parse_index(row, "row index", header_.matrix.rows),
                  .col = parse_index(col, "column index", header_.matrix.cols),
                  .value = header_.pattern ? 1 : parse_value(value),
                  .line = lines_.number(),
                  .imaginary = header_.matrix.complex ? parse_value(last) : 0});
    // An index that has lost a digit is still an index.
    if (header_.pattern) values_.note(col, lines_.ends_file(col));
  }

  double parse_value(std::string_view word) { return values_.parse(word, lines_.ends_file(word)); }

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
    if (!real_part_) count_entry();
    if (header_.matrix.complex && !real_part_) {
      real_part_ = value;
      return;
    }
    batcher_.add({next_row_, next_col_, real_part_.value_or(value), lines_.number(), real_part_ ? value : 0});
    real_part_.reset();
    if (++next_row_ < header_.matrix.rows) return;
    ++next_col_;
    next_row_ = first_row_of(next_col_);
  }

  std::int64_t first_row_of(std::int64_t col) const {
    if (header_.symmetry == Symmetry::skew) return col + 1;
    return header_.symmetry == Symmetry::general ? 0 : col;
  }

  void count_entry() {
    if (count_++ < header_.entries) return;
    const bool packed = header_.symmetry != Symmetry::general && !header_.coordinate;
    lines_.refuse(fmt::format(
        "more entries than the {} that the size line calls for{}", header_.entries,
        packed ? "; a symmetric array holds only the lower triangle, so call a full one 'general'" : ""));
  }

  const MarketHeader& header_;
  LineReader& lines_;
  EntryBatcher batcher_;
  ValueParser values_;
  std::int64_t count_ = 0;
  /// Of an array's entry whose imaginary part is next.
  std::optional<double> real_part_;
  std::int64_t next_row_;
  std::int64_t next_col_ = 0;
};

}  // namespace

std::string read_market_entries(const MarketHeader& header, LineReader& lines, const EntrySink& sink) {
  return EntryParser{header, lines, sink}.run();
}

}  // namespace orrery::io
