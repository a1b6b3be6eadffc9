#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::report {

/// What is wrong with a trace. Whoever knows the file's name adds it.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A JSON value with its key. Unlike a JSON library's tree, it keeps its storage from one event to the next.
/// The accessors throw Malformed, naming the key, if the type or the range is wrong.
class Field {
 public:
  enum class Type : std::uint8_t { null, boolean, number, text, list, object };

  /// Beyond this, a double no longer holds every integer.
  static constexpr std::int64_t largest_integer = std::int64_t{1} << 53;

  void assign(std::string_view key, Type type, double number, std::string_view text);
  /// The new member is valid until the next call, and must be assigned.
  Field& append();

  const std::string& key() const { return key_; }
  bool boolean() const;
  double number(double least, double most) const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  const std::string& text() const;
  std::span<const Field> list() const;
  std::span<const Field> members() const;

  const Field& operator[](std::string_view key) const;
  /// Null if the member is missing or is JSON's null.
  const Field* find(std::string_view key) const;
  /// Empty unless this is an object in which that member is text. It never throws.
  std::string_view label(std::string_view key) const;

 private:
  void expect(Type type, std::string_view described) const;

  std::string key_;
  Type type_ = Type::null;
  double number_ = 0;
  std::string text_;
  std::vector<Field> children_;
  std::size_t used_ = 0;
};

}  // namespace orrery::report
