#include "io/numbers.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

// Above this a double no longer holds every whole number.
constexpr double largest_exact_whole = 0x1p53;

// Drops a leading plus, and the comma that some Fortran compilers put after each item of a list.
std::string_view bare(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  if (word.ends_with(',')) word.remove_suffix(1);
  return word;
}

std::optional<double> from_c_spelling(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc::invalid_argument || end != word.data() + word.size()) return std::nullopt;
  // from_chars does not tell underflow from overflow; strtod rounds to zero or infinity.
  if (error == std::errc::result_out_of_range) return std::strtod(std::string{word}.c_str(), nullptr);
  return value;
}

// Fortran marks an exponent with D or Q, and leaves the letter out when the exponent has three digits.
std::optional<double> from_fortran_spelling(std::string_view word) {
  constexpr std::size_t exponent_length = std::string_view{"-100"}.size();
  std::string spelling{word};
  if (const std::size_t letter = word.find_first_of("DdQq"); letter != std::string_view::npos) {
    spelling[letter] = 'e';
  } else if (word.size() > exponent_length && word.find('.') != std::string_view::npos) {
    const std::size_t sign = word.size() - exponent_length;
    if (word[sign] == '+' || word[sign] == '-') spelling.insert(sign, 1, 'e');
  }
  return from_c_spelling(spelling);
}

std::string_view likely_reason(std::string_view word, const LineReader& line) {
  if (word.find(',') != std::string_view::npos)
    return "; write a decimal point, not a decimal comma, and separate numbers by blanks";
  if (word.find("**") != std::string_view::npos)
    return "; Fortran prints asterisks when the format is too narrow for the value";
  if (line.ends_abruptly()) return "; the file ends in this line and may be cut short";
  return line.number() == 1 ? "; if this line names the columns, start it with #" : "";
}

double parse_number(std::string_view word, const LineReader& line) {
  const std::string_view number = bare(word);
  if (const auto value = from_c_spelling(number)) return *value;
  if (const auto value = from_fortran_spelling(number)) return *value;
  line.refuse(fmt::format("{} is not a number{}", excerpt(word), likely_reason(word, line)));
}

}  // namespace

double parse_real(std::string_view word, const LineReader& line) {
  const double value = parse_number(word, line);
  if (std::isfinite(value)) return value;
  line.refuse(fmt::format("the value {} is {}; every entry must be finite", excerpt(word),
                          std::isnan(value) ? "NaN" : "infinite or too large for double precision"));
}

bool is_complex_number(std::string_view word) {
  return word.ends_with('j') || word.ends_with('i') || word.ends_with("j)");
}

std::complex<double> parse_complex(std::string_view word, const LineReader& line) {
  const bool has_brackets = word.starts_with('(') && word.ends_with(')');
  const std::string_view parts = word.substr(has_brackets ? 1 : 0, word.size() - (has_brackets ? 3 : 1));
  // The imaginary part starts at the first sign that is in no exponent.
  std::size_t sign = parts.find_first_of("+-", 1);
  while (sign != parts.npos && (parts[sign - 1] == 'e' || parts[sign - 1] == 'E'))
    sign = parts.find_first_of("+-", sign + 1);
  if (sign == parts.npos) return {0, parse_real(parts.empty() ? word : parts, line)};
  return {parse_real(parts.substr(0, sign), line),
          parse_real(parts.substr(parts[sign] == '+' ? sign + 1 : sign), line)};
}

std::int64_t parse_whole(std::string_view word, std::string_view role, const LineReader& line) {
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), whole);
  if (error == std::errc{} && end == word.data() + word.size()) return whole;

  const double value = parse_number(word, line);
  if (value != std::trunc(value))
    line.refuse(fmt::format("the {} {} is not a whole number", role, excerpt(word)));
  if (std::abs(value) > largest_exact_whole)
    line.refuse(fmt::format("the {} {} is too large", role, excerpt(word)));
  return static_cast<std::int64_t>(value);
}

}  // namespace orrery::io
