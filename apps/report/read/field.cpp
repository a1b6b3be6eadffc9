#include "report/read/field.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/input_error.hpp"

namespace orrery::report {

void Field::assign(std::string_view key, Type type, double number, std::string_view text) {
  if (key_ != key) key_ = key;
  type_ = type;
  number_ = number;
  if (type == Type::text) text_ = text;
  used_ = 0;
}

Field& Field::append() {
  if (used_ == children_.size()) children_.emplace_back();
  return children_[used_++];
}

void Field::expect(Type type, std::string_view described) const {
  if (type_ != type) throw Malformed{fmt::format("{} is not {}", io::excerpt(key_), described)};
}

bool Field::boolean() const {
  expect(Type::boolean, "true or false");
  return number_ != 0;
}

double Field::number(double least, double most) const {
  expect(Type::number, "a number");
  if (number_ < least || number_ > most)
    throw Malformed{
        fmt::format("{} is {}, but must be from {} to {}", io::excerpt(key_), number_, least, most)};
  return number_;
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const double value = number(least, most);
  if (value != std::floor(value)) throw Malformed{fmt::format("{} is not a whole number", io::excerpt(key_))};
  return static_cast<std::int64_t>(value);
}

const std::string& Field::text() const {
  expect(Type::text, "text");
  return text_;
}

std::span<const Field> Field::list() const {
  expect(Type::list, "a list");
  return {children_.data(), used_};
}

std::span<const Field> Field::members() const {
  expect(Type::object, "an object");
  return {children_.data(), used_};
}

const Field& Field::operator[](std::string_view key) const {
  const Field* member = find(key);
  if (member == nullptr) throw Malformed{fmt::format("'{}' is missing", key)};
  return *member;
}

const Field* Field::find(std::string_view key) const {
  for (const Field& member : members()) {
    if (member.key_ == key && member.type_ != Type::null) return &member;
  }
  return nullptr;
}

std::string_view Field::label(std::string_view key) const {
  const Field* member = type_ == Type::object ? find(key) : nullptr;
  return member != nullptr && member->type_ == Type::text ? std::string_view{member->text_} : "";
}

}  // namespace orrery::report
