#include "io/delimited.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "io/entry_batcher.hpp"
#include "io/fields.hpp"
#include "io/input_error.hpp"
#include "io/numbers.hpp"
#include "io/value_parser.hpp"

namespace orrery::io {
namespace {

/// Whether they are 0, 1, 2 and so on, which is how pandas names columns that have no names.
bool counts_from_zero(std::span<const Field> fields) {
  return std::ranges::all_of(
      fields, [next = 0](const Field& field) mutable { return field.text == std::to_string(next++); });
}

/// Gives the rows of values, without titles, column names and row names.
class Table {
 public:
  explicit Table(const InputFile& file) : lines_{file} {}

  /// Moves to the next row; false at the end of the file.
  bool next() {
    while (lines_.next()) {
      if (rows_ == 0) separator_ = separator_in(lines_.text());
      split(lines_.text(), separator_, fields_);
      if (fields_.empty() || (rows_ == 0 && skip_heading())) continue;
      if (rows_++ == 0) start();
      check_row();
      return true;
    }
    if (rows_ == 0) lines_.refuse("has no row of numbers; expected a table, Matrix Market or NumPy .npy");
    return false;
  }

  std::span<const Field> values() const { return std::span{fields_}.subspan(has_row_names_ ? 1 : 0); }
  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  bool has_heading() const { return heading_fields_ != 0; }
  char separator() const { return separator_; }
  const LineReader& lines() const { return lines_; }

 private:
  bool skip_heading() {
    const bool has_corner = fields_.front().text.empty();
    const auto names = std::span{fields_}.subspan(has_corner ? 1 : 0);
    const auto is_name = [&](const Field& field) {
      return field.is_name() || field.text.empty() || (has_corner && field.is_quoted);
    };
    if (!std::ranges::all_of(names, is_name) && !(has_corner && counts_from_zero(names))) return false;
    heading_fields_ = fields_.size();
    has_row_names_ = has_corner;
    return true;
  }

  void start() {
    const Field& first = fields_.front();
    has_word_names_ = !has_row_names_ && (first.is_name() || first.text.empty());
    has_row_names_ = fields_.size() > 1 && (has_row_names_ || has_word_names_ ||
                                            (has_heading() && first.is_quoted && !fields_[1].is_quoted));
    if (!has_row_names_ && has_heading() && heading_fields_ + 1 == fields_.size())
      lines_.refuse(
          "the line above names one column fewer than this has; quote any row names, or remove that line");
    cols_ = std::ssize(values());
    are_quoted_ = values().front().is_quoted;
  }

  void check_row() const {
    if (std::ssize(values()) != cols_) {
      lines_.refuse(fmt::format("this row has {} values, but the first has {}{}", values().size(), cols_,
                                lines_.ends_abruptly() ? "; the file may be cut short" : ""));
    }
    if (has_word_names_ && !fields_.front().is_name() && !fields_.front().text.empty())
      lines_.refuse(
          "this row starts with a number, but the first starts with a name or an empty field; if that one "
          "names the columns, start it with #");
    for (const Field& value : values()) {
      if (value.text.empty()) lines_.refuse("a value is missing; write 0 for a zero");
      if (value.is_quoted != are_quoted_)
        lines_.refuse(
            "only some values are in quotes; remove names that are numbers, and thousands separators");
    }
  }

  LineReader lines_;
  char separator_ = blanks;
  std::vector<Field> fields_;
  std::size_t heading_fields_ = 0;
  bool has_row_names_ = false;
  bool has_word_names_ = false;  ///< Only their spelling has shown that the rows have names.
  bool are_quoted_ = false;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
};

/// With semicolons between the values, a comma in one is the decimal mark.
class DecimalMarks {
 public:
  std::string_view with_point(std::string_view word, const LineReader& line) {
    has_point_ = has_point_ || word.find('.') != word.npos;
    has_comma_ = has_comma_ || word.find(',') != word.npos;
    if (has_point_ && has_comma_) {
      line.refuse(fmt::format(
          "the file has both points and commas in its numbers, as in {}; remove thousands separators",
          excerpt(word)));
    }
    spelling_ = word;
    std::ranges::replace(spelling_, ',', '.');
    return spelling_;
  }

 private:
  bool has_point_ = false;
  bool has_comma_ = false;
  std::string spelling_;
};

class DelimitedReader final : public MatrixReader {
 public:
  DelimitedReader(InputFile file, const MatrixHeader& header, std::string doubt)
      : MatrixReader(header), file_(std::move(file)), doubt_(std::move(doubt)) {}

  void read(const EntrySink& sink) override {
    Table table{file_};
    const LineReader& line = table.lines();
    ValueParser parser{line};
    DecimalMarks marks;
    EntryBatcher batcher{sink};
    while (table.next() && table.rows() <= header().rows && table.cols() == header().cols) {
      for (std::int64_t col = 0; const Field& field : table.values()) {
        const auto word = table.separator() == ';' ? marks.with_point(field.text, line) : field.text;
        const std::complex<double> value = header().complex && is_complex_number(word)
                                               ? parse_complex(word, line)
                                               : parser.parse(word, line.ends_file(field.text));
        batcher.add({table.rows() - 1, col++, value.real(), line.number(), value.imag()});
      }
    }
    if (table.rows() != header().rows || table.cols() != header().cols)
      line.refuse("the file changed while it was being read");
    batcher.flush();
    const std::string remark = parser.judge_last_value();
    set_warning(remark.empty() ? doubt_ : remark);
  }

 private:
  InputFile file_;
  std::string doubt_;
};

bool is_digits(const Field& field) { return field.text.find_first_not_of("0123456789") == field.text.npos; }

}  // namespace

std::unique_ptr<MatrixReader> open_delimited(InputFile file) {
  Table table{file};
  table.next();
  const std::int64_t first_line = table.lines().number();
  const bool may_be_names = !table.has_heading() && table.cols() > 1 && counts_from_zero(table.values());
  const std::string last_of_first_row{table.values().back().text};
  bool has_indices = table.cols() == 3 && std::ranges::all_of(table.values(), is_digits);
  bool is_all_digits = true;
  const auto has_complex_number = [&] {
    return std::ranges::any_of(table.values(), is_complex_number, &Field::text);
  };
  bool is_complex = has_complex_number();
  while (table.next()) {
    is_complex = is_complex || has_complex_number();
    has_indices = has_indices && is_digits(table.values()[0]) && is_digits(table.values()[1]);
    is_all_digits = is_all_digits && may_be_names && std::ranges::all_of(table.values(), is_digits);
  }

  if (has_indices && table.rows() > 3 && last_of_first_row == std::to_string(table.rows() - 1)) {
    throw InputError(file.path(), first_line,
                     "this looks like the size line of Matrix Market; add a banner such as "
                     "'%%MatrixMarket matrix coordinate real general', or write a table's numbers as 3.0");
  }
  constexpr std::string_view names = "the row 0, 1, ... may be the column names that pandas writes";
  if (may_be_names && !is_all_digits)
    throw InputError(file.path(), first_line, fmt::format("{}; remove it, or write values as 0.0", names));
  std::string doubt;
  if (may_be_names)
    doubt = InputError(file.path(), first_line, fmt::format("{}, but is read as values", names)).what();
  const MatrixHeader header{.rows = table.rows(), .cols = table.cols(), .complex = is_complex};
  return std::make_unique<DelimitedReader>(std::move(file), header, std::move(doubt));
}

}  // namespace orrery::io
