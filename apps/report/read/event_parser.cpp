#include "report/read/events.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace orrery::report {
namespace {

using ParsedJson = nlohmann::json;
using Type = Field::Type;

class EventParser final : public ParsedJson::json_sax_t {
 public:
  EventParser(std::istream& input, const std::function<void(const Field&)>& take)
      : input_{input}, take_{take} {}

  std::size_t events() const { return events_; }

  bool null() override { return scalar(Type::null); }
  bool boolean(bool value) override { return scalar(Type::boolean, value ? 1 : 0); }
  bool number_integer(number_integer_t value) override { return scalar(Type::number, value); }
  bool number_unsigned(number_unsigned_t value) override { return scalar(Type::number, value); }
  bool number_float(double value, const std::string& /*text*/) override {
    return scalar(Type::number, value);
  }
  bool string(std::string& text) override { return scalar(Type::text, 0, text); }
  bool binary(binary_t& /*bytes*/) override { return scalar(Type::null); }
  bool start_object(std::size_t /*size*/) override { return open(Type::object); }
  bool start_array(std::size_t /*size*/) override { return open(Type::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& key) override {
    key_ = key;
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/,
                   const ParsedJson::exception& error) override {
    constexpr int number_overflow = 406;
    if (error.id == number_overflow) throw Malformed{fmt::format("the number at byte {} is too large", byte)};
    if (input_.eof() && depth_ > 0)
      throw Malformed{fmt::format("is cut short: it ends after {} whole events", events_)};
    if (events_ == 0) throw Malformed{"is not an Orrery trace: it is not JSON"};
    throw Malformed{
        fmt::format("is damaged: it stops being JSON at byte {}, after {} events", byte, events_)};
  }

 private:
  /// Inside the file's object and its list.
  static constexpr std::size_t event_depth = 2;
  /// The members of a worker, in a list, in an event's "args".
  static constexpr std::size_t deepest_kept = event_depth + 4;

  /// Null if the value is of no interest. The members of a list bear its key.
  Field* store(Type type, double number, std::string_view text) {
    if (!in_events_ || depth_ > deepest_kept) return nullptr;
    Field& field = open_.empty() ? event_ : open_.back()->append();
    field.assign(key_, type, number, text);
    return &field;
  }

  bool scalar(Type type, double number = 0, std::string_view text = {}) {
    if (store(type, number, text) == &event_) deliver();
    return true;
  }

  bool open(Type type) {
    if (Field* field = store(type, 0, {})) open_.push_back(field);
    if (++depth_ == event_depth) in_events_ = type == Type::list && key_ == "traceEvents";
    return true;
  }

  bool close() {
    if (--depth_ < event_depth) in_events_ = false;
    if (!in_events_ || depth_ > deepest_kept) return true;
    open_.pop_back();
    if (open_.empty()) deliver();
    return true;
  }

  void deliver() {
    ++events_;
    take_(event_);
  }

  std::istream& input_;
  const std::function<void(const Field&)>& take_;
  std::size_t depth_ = 0;
  std::size_t events_ = 0;
  bool in_events_ = false;
  std::string key_;
  Field event_;
  std::vector<Field*> open_;
};

}  // namespace

void parse_events(std::istream& input, const std::function<void(const Field&)>& take) {
  if ((input >> std::ws).peek() == std::istream::traits_type::eof()) throw Malformed{"is empty"};
  EventParser parser{input, take};
  ParsedJson::sax_parse(input, &parser);
  if (parser.events() == 0) throw Malformed{"is not an Orrery trace: it has no 'traceEvents'"};
}

}  // namespace orrery::report
