#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace orrery::report {

using TextId = std::uint32_t;
inline constexpr TextId no_text = 0;

/// Valid UTF-8 on one line, of bounded length: what cannot be printed is escaped as in C.
std::string visible(std::string_view text);

/// The names in a trace, each stored once. They come out `visible`, so none can steer a terminal.
class Texts {
 public:
  TextId add(const std::string& text);
  /// `no_text` if it was never added.
  TextId find(const std::string& text) const;

  const std::string& operator[](TextId id) const { return shown_[id]; }
  const std::vector<std::string>& all() const { return shown_; }

 private:
  std::unordered_map<std::string, TextId> ids_{{"", no_text}};
  std::vector<std::string> shown_{""};
};

}  // namespace orrery::report
