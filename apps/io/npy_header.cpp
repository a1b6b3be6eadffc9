#include "io/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

constexpr std::size_t version_offset = npy_signature.size();
constexpr std::size_t length_offset = version_offset + 2;
constexpr std::size_t longest_dictionary = std::size_t{1} << 20;
constexpr std::size_t value_alignment = 64;

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

// The Python literal that describes the array: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
class Dictionary {
 public:
  Dictionary(std::string_view text, const std::filesystem::path& path) : text_(text), path_(path) {}

  std::string_view type() const {
    const std::string_view value = after_key("descr");
    if (value.starts_with('[')) return "structured";
    const std::size_t end = value.find_first_of("'\"", 1);
    if (value.find_first_of("'\"") != 0 || end == std::string_view::npos) refuse("descr");
    return value.substr(1, end - 1);
  }

  bool fortran_order() const {
    const std::string_view value = after_key("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) refuse("fortran_order");
    return value.starts_with("True");
  }

  std::vector<std::int64_t> shape() const {
    std::string_view value = after_key("shape");
    if (!value.starts_with('(')) refuse("shape");
    std::vector<std::int64_t> sizes;
    // Python 2 ends a long integer with L.
    for (skip(value, "( "); !value.starts_with(')'); skip(value, "L, ")) {
      const auto [end, error] =
          std::from_chars(value.data(), value.data() + value.size(), sizes.emplace_back());
      if (error != std::errc{}) refuse("shape");
      value.remove_prefix(end - value.data());
    }
    return sizes;
  }

 private:
  std::string_view after_key(std::string_view key) const {
    const std::size_t start = text_.find(key);
    if (start == std::string_view::npos) refuse(key);
    std::string_view value = text_.substr(start + key.size());
    skip(value, "'\"");
    skip(value, ": ");
    return value;
  }

  [[noreturn]] void refuse(std::string_view key) const {
    throw InputError(path_, fmt::format("the .npy header has no valid '{}'", key));
  }

  std::string_view text_;
  const std::filesystem::path& path_;
};

std::string header_bytes(const InputFile& file, std::size_t offset, std::size_t count) {
  std::string bytes = file.bytes_at(offset, count);
  if (bytes.size() < count)
    throw InputError(file.path(), "the file is cut short: it ends in the .npy header");
  return bytes;
}

std::size_t little_endian_number(std::string_view bytes) {
  std::size_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    number |= std::size_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return number;
}

NpyHeader interpret(const Dictionary& dictionary, const std::filesystem::path& path) {
  NpyHeader header;
  std::string_view type = dictionary.type();
  if (type.starts_with('<')) header.byte_order = std::endian::little;
  if (type.starts_with('>')) header.byte_order = std::endian::big;
  skip(type, "<>=|");
  header.type = find_npy_type(type);
  if (header.type == nullptr)
    throw InputError(path, fmt::format("the dtype {} is not supported; save it as float32, float64, "
                                       "complex64, complex128, integers or booleans",
                                       excerpt(dictionary.type())));
  const std::vector<std::int64_t> shape = dictionary.shape();
  if (shape.empty() || shape.size() > 2)
    throw InputError(path,
                     fmt::format("the array is {}-D; expected a 2-D matrix or a 1-D column", shape.size()));
  header.matrix = {.rows = shape[0],
                   .cols = shape.size() == 2 ? shape[1] : 1,
                   .single_precision = type == "f4" || type == "c8",
                   .complex = type.starts_with('c')};
  check_shape(header.matrix, path);
  header.column_major = dictionary.fortran_order();
  return header;
}

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  const std::size_t version = little_endian_number(header_bytes(file, version_offset, 1));
  if (version < 1 || version > 3)
    throw InputError(file.path(),
                     fmt::format(".npy version {} is not supported; expected 1, 2 or 3", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  const std::size_t length = little_endian_number(header_bytes(file, length_offset, length_bytes));
  if (length > longest_dictionary)
    throw InputError(file.path(), fmt::format("the .npy header is longer than the limit of {} MiB",
                                              longest_dictionary >> 20));
  const std::string text = header_bytes(file, length_offset + length_bytes, length);
  NpyHeader header = interpret(Dictionary{text, file.path()}, file.path());
  header.size = length_offset + length_bytes + length;
  return header;
}

std::string format_npy_header(std::int64_t rows, std::int64_t cols, bool single_precision, bool complex) {
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': True, 'shape': ({}, {}), }}",
                  std::endian::native == std::endian::little ? '<' : '>', complex ? 'c' : 'f',
                  (single_precision ? sizeof(float) : sizeof(double)) * (complex ? 2 : 1), rows, cols);
  const std::size_t unpadded = length_offset + 2 + text.size() + 1;
  text.append((value_alignment - unpadded % value_alignment) % value_alignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size()),
                                       static_cast<char>(text.size() >> 8)};
  return std::string{npy_signature} + version_and_length + text;
}

}  // namespace orrery::io
