#include "transfer/origins.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace orrery::mpi {
namespace {

/// Keeps the message within the eager limit.
std::string_view end_of(std::string_view text) {
  constexpr std::size_t most = 48;
  return text.substr(text.size() - std::min(most, text.size()));
}

}  // namespace

Origins::Mention Origins::mention(const core::Node& send, Rank receiver) {
  const Call call{send.name, send.site.file_name(), send.site.line(), receiver};
  const auto [entry, is_new] = numbers_.try_emplace(call, numbers_.size());
  if (!is_new) return {entry->second};
  std::string text = fmt::format("'{}'", end_of(call.name));
  if (const std::string_view file = call.file; call.line != 0)
    text += fmt::format(" ({}:{})", end_of(file.substr(file.rfind('/') + 1)), call.line);
  return {entry->second, std::move(text)};
}

std::string Origins::text(Rank sender, std::uint32_t number) const {
  // The RTS that has the text may have been overtaken.
  const auto known = texts_.find(key_of(sender, number));
  return known != texts_.end() ? known->second : "a task";
}

}  // namespace orrery::mpi
