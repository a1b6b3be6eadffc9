#include "io/value_parser.hpp"

#include <fmt/core.h>

#include "io/input_error.hpp"
#include "io/numbers.hpp"

namespace orrery::io {

ValueParser::ValueParser(const LineReader& lines) : lines_{lines} {
  if (lines.may_lack_final_newline()) last_value_.emplace();
}

double ValueParser::parse(std::string_view word, bool ends_file) {
  const double value = parse_real(word, lines_);
  note(word, ends_file);
  return value;
}

void ValueParser::note(std::string_view word, bool ends_file) {
  if (!last_value_) return;
  if (ends_file && !word.ends_with(',')) {
    last_word_ = word;
  } else {
    last_value_->add_earlier(word);
  }
}

std::string ValueParser::judge_last_value() const {
  using enum LastValue::Verdict;
  const LastValue::Verdict verdict = last_word_.empty() ? whole : last_value_->judge(last_word_);
  if (verdict == whole) return {};
  const std::string cause = fmt::format("no newline follows its last value, {}", excerpt(last_word_));
  constexpr std::string_view cure = "if that value is whole, add a newline";
  if (verdict == cut)
    lines_.refuse(
        fmt::format("the file is cut short: {}, which has fewer digits than the others; {}", cause, cure));
  return lines_.remark(fmt::format("the file may be cut short: {}; {}", cause, cure));
}

}  // namespace orrery::io
