#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace orrery::testing {

/// A trace as any reader of JSON sees it.
class TraceEvents {
 public:
  using Events = std::vector<nlohmann::json>;

  explicit TraceEvents(const std::filesystem::path& file)
      : events_(nlohmann::json::parse(std::ifstream{file}).at("traceEvents")) {}

  const Events& all() const { return events_; }
  Events of(const std::string& category) const { return where("cat", category); }
  Events named(const std::string& name) const { return where("name", name); }

  Events where(const char* key, const std::string& value) const {
    Events found;
    for (const auto& event : events_) {
      if (event.value(key, "") == value) found.push_back(event);
    }
    return found;
  }

 private:
  Events events_;
};

}  // namespace orrery::testing
