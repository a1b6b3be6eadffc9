#include "agreement.hpp"

#include <algorithm>
#include <charconv>

#include "file.hpp"

namespace orrery::checkpoint {

std::vector<std::string> on_every_rank(Runtime& runtime, const std::function<std::string()>& step) {
  constexpr char result = 'r';
  constexpr char damage = 'd';
  constexpr char error = 'e';
  constexpr char mismatch = 'm';
  std::string mine;  // Its kind, and then its text.
  try {
    mine = result + step();
  } catch (const Damage& cause) {
    mine = damage + std::string{cause.what()};
  } catch (const Mismatch& cause) {
    mine = mismatch + std::string{cause.what()};
  } catch (const std::exception& cause) {
    mine = error + std::string{cause.what()};
  }
  std::vector<std::string> all = runtime.all_gather(mine);
  const auto first = [&](char kind) {
    return std::ranges::find(all, kind, [](auto& one) { return one[0]; });
  };
  if (const auto one = first(error); one != all.end()) throw CheckpointError{one->substr(1)};
  if (const auto one = first(damage); one != all.end()) throw Damage{one->substr(1)};
  if (const auto one = first(mismatch); one != all.end()) throw Mismatch{one->substr(1)};
  for (std::string& one : all) one.erase(0, 1);
  return all;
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
