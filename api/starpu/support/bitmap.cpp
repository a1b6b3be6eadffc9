#include <starpu_bitmap.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "runtime/base.hpp"

namespace {

using orrery::starpu::fail;
using orrery::starpu::guarded;

constexpr int word_bits = 64;
constexpr int low_words = std::extent_v<decltype(starpu_bitmap::low)>;

int words_of(const starpu_bitmap* set) { return low_words + set->high_words; }

std::uint64_t word_at(const starpu_bitmap* set, int index) {
  if (index < low_words) return set->low[index];
  return index < words_of(set) ? set->high[index - low_words] : 0;
}

void put_word(starpu_bitmap* set, int index, std::uint64_t word) {
  if (index >= words_of(set)) {
    if (word == 0) return;
    const int words = std::max(2 * set->high_words, index + 1 - low_words);
    auto* larger = guarded([&] { return new std::uint64_t[words]{}; });
    for (int i = 0; i < set->high_words; ++i) larger[i] = set->high[i];
    delete[] set->high;
    set->high = larger;
    set->high_words = words;
  }
  (index < low_words ? set->low[index] : set->high[index - low_words]) = word;
}

std::uint64_t bit_of(int member) {
  if (member < 0) fail("a bitmap has no negative members");
  return std::uint64_t{1} << (member % word_bits);
}

}  // namespace

starpu_bitmap* starpu_bitmap_create() {
  return guarded([] { return new starpu_bitmap{}; });
}

void starpu_bitmap_init(starpu_bitmap* set) { *set = {}; }

void starpu_bitmap_destroy(starpu_bitmap* set) {
  if (set != nullptr) starpu_bitmap_unset_all(set);
  delete set;
}

void starpu_bitmap_set(starpu_bitmap* set, int member) {
  const std::uint64_t bit = bit_of(member);
  put_word(set, member / word_bits, word_at(set, member / word_bits) | bit);
}

void starpu_bitmap_unset(starpu_bitmap* set, int member) {
  const std::uint64_t bit = bit_of(member);
  put_word(set, member / word_bits, word_at(set, member / word_bits) & ~bit);
}

void starpu_bitmap_unset_all(starpu_bitmap* set) {
  delete[] set->high;
  *set = {};
}

void starpu_bitmap_unset_and(starpu_bitmap* result, starpu_bitmap* one, starpu_bitmap* other) {
  for (int index = std::max(words_of(result), words_of(one)) - 1; index >= 0; --index)
    put_word(result, index, word_at(one, index) & word_at(other, index));
}

void starpu_bitmap_or(starpu_bitmap* result, starpu_bitmap* other) {
  for (int index = words_of(other) - 1; index >= 0; --index)
    put_word(result, index, word_at(result, index) | word_at(other, index));
}

int starpu_bitmap_get(starpu_bitmap* set, int member) {
  return member >= 0 && (word_at(set, member / word_bits) & bit_of(member)) != 0 ? 1 : 0;
}

int starpu_bitmap_and_get(starpu_bitmap* one, starpu_bitmap* other, int member) {
  return starpu_bitmap_get(one, member) & starpu_bitmap_get(other, member);
}

int starpu_bitmap_cardinal(starpu_bitmap* set) {
  int count = 0;
  for (int index = 0; index < words_of(set); ++index) count += std::popcount(word_at(set, index));
  return count;
}

int starpu_bitmap_first(starpu_bitmap* set) { return starpu_bitmap_next(set, -1); }

int starpu_bitmap_last(starpu_bitmap* set) {
  for (int index = words_of(set) - 1; index >= 0; --index) {
    if (const std::uint64_t word = word_at(set, index); word != 0)
      return (index + 1) * word_bits - 1 - std::countl_zero(word);
  }
  return -1;
}

int starpu_bitmap_next(starpu_bitmap* set, int member) {
  std::uint64_t passed = bit_of(member + 1) - 1;
  for (int index = (member + 1) / word_bits; index < words_of(set); ++index, passed = 0) {
    if (const std::uint64_t word = word_at(set, index) & ~passed; word != 0)
      return index * word_bits + std::countr_zero(word);
  }
  return -1;
}

int starpu_bitmap_has_next(starpu_bitmap* set, int member) {
  return starpu_bitmap_next(set, member) >= 0 ? 1 : 0;
}
