#include "report/read/texts.hpp"

#include <fmt/format.h>

namespace orrery::report {

std::string visible(std::string_view text) {
  constexpr std::size_t longest = 500;
  const std::string quoted = fmt::format("{:?}", text.substr(0, longest));
  std::string shown;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    // Quotes and backslashes can be printed as they are.
    if (quoted[at] == '\\' && (quoted[at + 1] == '"' || quoted[at + 1] == '\\')) ++at;
    shown += quoted[at];
  }
  return text.size() > longest ? shown + "..." : shown;
}

TextId Texts::add(const std::string& text) {
  const auto [entry, is_new] = ids_.try_emplace(text, shown_.size());
  if (is_new) shown_.push_back(visible(text));
  return entry->second;
}

TextId Texts::find(const std::string& text) const {
  const auto entry = ids_.find(text);
  return entry == ids_.end() ? no_text : entry->second;
}

}  // namespace orrery::report
