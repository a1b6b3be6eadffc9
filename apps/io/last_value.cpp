#include "io/last_value.hpp"

#include <algorithm>

namespace orrery::io {

LastValue::Spelling::Spelling(std::string_view word) {
  const auto digits = [](std::string_view text, std::size_t from) -> std::size_t {
    return std::ranges::count_if(text.substr(std::min(from, text.size())),
                                 [](char c) { return c >= '0' && c <= '9'; });
  };
  // Fortran may leave out the exponent's letter.
  const std::string_view mantissa = word.substr(0, word.find_first_of("EeDdQq+-,", 1));
  significant = digits(mantissa, mantissa.find_first_of("123456789"));
  fraction = digits(mantissa, mantissa.find('.'));
  exponent = digits(word, mantissa.size());
  is_padded = fraction > 1 && mantissa.ends_with('0');
}

void LastValue::add_earlier(std::string_view word) {
  const Spelling spelling{word};
  if (count_++ == 0) first_ = spelling;
  is_uniform_ = is_uniform_ && spelling.has_format_of(first_);
  is_padded_ = is_padded_ || spelling.is_padded;
  least_significant_ = std::min(least_significant_, spelling.significant);
}

LastValue::Verdict LastValue::judge(std::string_view word) const {
  // Fewer values, unless they have so many decimals, may have been typed alike by chance.
  constexpr std::int64_t convincing_count = 8;
  constexpr std::size_t convincing_decimals = 6;
  // The shortest digits that identify a computed double are 15 to 17, and seldom a few less.
  constexpr std::size_t full_precision = 12;
  constexpr std::size_t far_from_full_precision = 10;

  const Spelling last{word};
  const bool are_many = count_ >= convincing_count;
  if (is_uniform_ && first_.fraction != 0) {
    const bool is_printed = are_many || (count_ > 1 && first_.fraction >= convincing_decimals);
    if (last.has_format_of(first_) && (is_padded_ || is_printed)) return Verdict::whole;
    if (is_printed && (last.fraction < first_.fraction || last.exponent < first_.exponent))
      return Verdict::cut;
  }
  const bool lacks_precision =
      are_many && least_significant_ >= full_precision && last.significant < far_from_full_precision;
  return lacks_precision ? Verdict::cut : Verdict::unknown;
}

}  // namespace orrery::io
