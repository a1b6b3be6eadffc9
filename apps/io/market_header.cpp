#include "io/market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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
  const bool complex = field == "complex";
  require(field == "real" || field == "double" || field == "integer" || field == "unsigned-integer" ||
              complex || pattern,
          field, "'real', 'integer' or 'complex' values, or a coordinate 'pattern'");
  constexpr std::array<std::string_view, 4> symmetries{"general", "symmetric", "hermitian", "skew-symmetric"};
  const auto* const known = std::ranges::find(symmetries, symmetry);
  require(known != symmetries.end(), symmetry, "'general', 'symmetric', 'hermitian' or 'skew-symmetric'");
  const auto kind = static_cast<Symmetry>(known - symmetries.begin());
  return {.matrix = {.symmetric = kind == Symmetry::hermitian || (kind == Symmetry::symmetric && !complex),
                     .complex = complex},
          .coordinate = format == "coordinate",
          .pattern = pattern,
          .symmetry = kind};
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
  const bool is_packed = header.symmetry != Symmetry::general;
  check_shape({matrix.rows, matrix.cols, is_packed}, file.path(), lines.number());
  if (header.coordinate) return header;
  header.entries = matrix.rows * matrix.cols;
  if (is_packed)
    header.entries = (header.entries + (header.symmetry == Symmetry::skew ? -1 : 1) * matrix.rows) / 2;
  return header;
}

}  // namespace orrery::io
