#include "io/market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "io/input_error.hpp"
#include "io/numbers.hpp"

namespace orrery::io {
namespace {

constexpr std::string_view example_banner = "'%%MatrixMarket matrix coordinate real general'";

std::string take_lowercase_word(std::string_view& text) { return lowercase(take_word(text)); }

// Returns what follows "%%MatrixMarket". One percent sign is enough, as printf makes one out of two.
std::optional<std::string_view> find_banner(LineReader& lines) {
  while (lines.next()) {
    std::string_view text = lines.text();
    if (!take_word(text).empty()) break;
    text.remove_prefix(std::min(text.find_first_not_of('%'), text.size()));
    if (take_lowercase_word(text).starts_with("matrixmarket")) return text;
  }
  return std::nullopt;
}

MarketHeader parse_banner(std::string_view text, const LineReader& lines) {
  const std::string object = take_lowercase_word(text);
  const std::string format = take_lowercase_word(text);
  const std::string field = take_lowercase_word(text);
  const std::string symmetry = take_lowercase_word(text);
  if (symmetry.empty())
    lines.refuse(fmt::format("the banner is incomplete; expected one such as {}", example_banner));

  const auto require = [&](bool supported, std::string_view word, std::string_view expected) {
    if (!supported) lines.refuse(fmt::format("{} is not supported; expected {}", excerpt(word), expected));
  };
  require(object == "matrix", object, "'matrix'");
  require(format == "coordinate" || format == "array", format, "'coordinate' or 'array'");
  const bool pattern = field == "pattern" && format == "coordinate";
  require(
      field == "real" || field == "double" || field == "integer" || field == "unsigned-integer" || pattern,
      field, "'real' or 'integer' values, or a coordinate 'pattern'");
  const bool symmetric = symmetry == "symmetric" || symmetry == "hermitian";
  const bool skew = symmetry == "skew-symmetric";
  require(symmetry == "general" || symmetric || skew, symmetry, "'general', 'symmetric' or 'skew-symmetric'");
  return {.matrix = {.symmetric = symmetric},
          .coordinate = format == "coordinate",
          .pattern = pattern,
          .skew = skew};
}

void find_size_line(LineReader& lines) {
  while (lines.next())
    if (std::string_view text = lines.text(); !take_word(text).empty()) return;
  lines.refuse("the file is cut short: it ends before the size line");
}

void parse_size_line(const LineReader& lines, MarketHeader& header) {
  std::string_view text = lines.text();
  const auto refuse_layout = [&] {
    lines.refuse(fmt::format(
        "expected the size line of {}, but found {}",
        header.coordinate ? "a coordinate file, 'ROWS COLUMNS ENTRIES'" : "an array file, 'ROWS COLUMNS'",
        excerpt(lines.text())));
  };
  const auto take_number = [&](std::string_view role) {
    const std::string_view word = take_word(text);
    if (word.empty()) refuse_layout();
    return parse_whole(word, role, lines);
  };
  header.matrix.rows = take_number("number of rows");
  header.matrix.cols = take_number("number of columns");
  if (header.coordinate) header.entries = take_number("number of entries");
  if (!take_word(text).empty()) refuse_layout();
  if (header.entries < 0) lines.refuse(fmt::format("the number of entries, {}, is negative", header.entries));
}

}  // namespace

bool has_market_banner(const InputFile& file) {
  LineReader lines{file};
  return find_banner(lines).has_value();
}

MarketHeader read_market_header(const InputFile& file, LineReader& lines) {
  MarketHeader header = parse_banner(find_banner(lines).value_or(""), lines);
  find_size_line(lines);
  parse_size_line(lines, header);
  const MatrixHeader& matrix = header.matrix;
  check_shape(matrix, file.path(), lines.number());
  if (header.skew) check_shape({matrix.rows, matrix.cols, true}, file.path(), lines.number());
  if (header.coordinate) return header;
  header.entries = matrix.rows * matrix.cols;
  if (matrix.symmetric || header.skew)
    header.entries = (header.entries + (header.skew ? -1 : 1) * matrix.rows) / 2;
  return header;
}

}  // namespace orrery::io
