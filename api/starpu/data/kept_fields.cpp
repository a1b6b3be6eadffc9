#include "data/kept_fields.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace orrery::starpu {

KeptFields::KeptFields(Fields allocated, std::span<const Fields> pieces)
    : allocated_{allocated.begin(), allocated.end()}, is_address_(allocated.size()) {
  std::uintptr_t word = 0;
  for (std::size_t at = 0; at + sizeof word <= allocated.size(); at += sizeof word) {
    std::memcpy(&word, &allocated[at], sizeof word);
    const auto holds_word = [word](Fields piece) {
      return word - reinterpret_cast<std::uintptr_t>(piece.data()) <= piece.size();
    };
    if (std::ranges::any_of(pieces, holds_word))
      std::fill_n(is_address_.begin() + static_cast<std::ptrdiff_t>(at), sizeof word, true);
  }
}

void KeptFields::start_from(Fields registered, bool has_buffers) {
  for (std::size_t at = 0; !has_buffers && at < allocated_.size(); ++at) {
    if (!is_address_[at]) registered[at] = allocated_[at];
  }
  initial_.assign(registered.begin(), registered.end());
  for (std::size_t at = 0; at < copied_.size(); ++at) {
    if (copied_[at] != allocated_[at]) initial_[at] = allocated_[at];
  }
}

bool KeptFields::resets_any_of(Fields registered) const {
  for (std::size_t at = 0; at < allocated_.size(); ++at) {
    if (!is_address_[at] && registered[at] != allocated_[at]) return true;
  }
  return false;
}

void KeptFields::restore(Fields before, Fields fields, bool has_allocated) const {
  constexpr std::size_t word = sizeof(std::uint32_t);
  for (std::size_t at = 0; at < allocated_.size(); at += word) {
    const std::size_t bytes = std::min(word, allocated_.size() - at);
    // A value that differs from the trial's has been worked out for this block or this shape, as a stride is.
    const bool is_reset = !has_allocated || std::memcmp(&fields[at], &allocated_[at], bytes) == 0;
    if (!is_address_[at] && is_reset && std::memcmp(&before[at], &initial_[at], bytes) != 0)
      std::memcpy(&fields[at], &before[at], bytes);
  }
}

}  // namespace orrery::starpu
