#include "agreement.hpp"

#include <charconv>

#include "file.hpp"

namespace orrery::checkpoint {

void together(Runtime& runtime, const std::function<void()>& step) {
  runtime.together<CheckpointError, Damage, Mismatch>(step);
}

std::vector<std::string> on_every_rank(Runtime& runtime, const std::function<std::string()>& step) {
  std::string mine;
  together(runtime, [&] { mine = step(); });
  return runtime.all_gather(mine);
}

std::string on_rank_0(Runtime& runtime, const std::function<std::string()>& step) {
  return on_every_rank(runtime, [&] { return runtime.rank() == 0 ? step() : std::string{}; }).front();
}

std::vector<std::uint64_t> numbers_in(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  for (std::size_t at = 0; at < text.size(); ++at)
    at = std::from_chars(&text[at], text.data() + text.size(), numbers.emplace_back()).ptr - text.data();
  return numbers;
}

}  // namespace orrery::checkpoint
