#include "io/fields.hpp"

#include <algorithm>
#include <array>

#include "io/line_reader.hpp"

namespace orrery::io {
namespace {

constexpr std::string_view padding = " \t\x1a";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

template <class Wanted>
std::size_t find_unquoted(std::string_view text, Wanted is_wanted) {
  bool is_in_quotes = false;
  const auto found = std::ranges::find_if(text, [&](char c) {
    is_in_quotes = is_in_quotes != (c == '"');
    return !is_in_quotes && is_wanted(c);
  });
  return found - text.begin();
}

/// As #DIV/0!, #NAME? or #N/A, in any language.
bool starts_with_spreadsheet_error(std::string_view text) {
  const std::string_view cell = text.substr(0, text.find_first_of(",;\t "));
  return cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("#N/") || cell == "#NV";
}

std::string_view without_comment(std::string_view line) {
  if (trimmed(line).starts_with('%')) return {};
  const std::size_t hash = find_unquoted(line, [](char c) { return c == '#'; });
  const bool starts_word = hash == 0 || padding.find(line[hash - 1]) != padding.npos;
  return starts_word && !starts_with_spreadsheet_error(line.substr(hash)) ? line.substr(0, hash) : line;
}

constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

bool Field::is_name() const {
  constexpr auto values = std::to_array<std::string_view>(
      {"na", "n/a", "nan", "inf", "infinity", "null", "none", "true", "false"});
  if (text.empty()) return false;
  if (!is_letter(text.front())) {
    const bool is_ascii = static_cast<unsigned char>(text.front()) < 0x80;
    return !is_ascii && text.find_first_of("0123456789") == text.npos;
  }
  return std::ranges::find(values, lowercase(text)) == values.end();
}

char separator_in(std::string_view line) {
  line = without_comment(line);
  for (const char separator : {';', '\t', ','}) {
    const std::string_view searched = separator == '\t' ? trimmed(line) : line;
    if (find_unquoted(searched, [separator](char c) { return c == separator; }) == searched.size()) continue;
    // Columns that are aligned with both tabs and blanks have no empty fields.
    const bool is_aligned =
        separator == '\t' && !Field{searched}.is_name() && searched.find(' ') != line.npos;
    return is_aligned ? blanks : separator;
  }
  return blanks;
}

void split(std::string_view line, char separator, std::vector<Field>& fields) {
  fields.clear();
  const auto ends_field = [separator](char c) {
    return c == separator || (separator == blanks && c == '\t');
  };
  for (line = without_comment(line); !line.empty();) {
    const std::size_t length = find_unquoted(line, ends_field);
    const std::string_view text = trimmed(line.substr(0, length));
    line.remove_prefix(std::min(length + 1, line.size()));
    if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"')) {
      fields.push_back({trimmed(text.substr(1, text.size() - 2)), true});
    } else if (!text.empty() || separator != blanks) {
      fields.push_back({text});
    }
  }
  while (!fields.empty() && fields.back().text.empty()) fields.pop_back();
}

}  // namespace orrery::io
