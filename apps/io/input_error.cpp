#include "io/input_error.hpp"

#include <fmt/core.h>

namespace orrery::io {
namespace {

constexpr std::size_t longest_excerpt = 40;
constexpr unsigned char delete_character = 0x7f;

enum class NonAscii { keep, escape };

std::string escaped(std::string_view text, NonAscii non_ascii) {
  std::string result;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte < ' ' || byte == delete_character || (byte > delete_character && non_ascii == NonAscii::escape))
      result += fmt::format("\\x{:02x}", byte);
    else
      result += character;
  }
  return result;
}

std::string place(const std::filesystem::path& file, std::int64_t line) {
  const std::string name = file.empty() ? "''" : escaped(file.native(), NonAscii::keep);
  return line > 0 ? fmt::format("{}:{}", name, line) : name;
}

}  // namespace

InputError::InputError(const std::filesystem::path& file, std::string_view cause)
    : InputError(file, 0, cause) {}

InputError::InputError(const std::filesystem::path& file, std::int64_t line, std::string_view cause)
    : Error(fmt::format("{}: {}", place(file, line), cause)) {}

std::string excerpt(std::string_view text) {
  return fmt::format("'{}{}'", escaped(text.substr(0, longest_excerpt), NonAscii::escape),
                     text.size() > longest_excerpt ? "..." : "");
}

}  // namespace orrery::io
