#pragma once

#include <sys/types.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace orrery::report {

/// Headless Chromium with one tab and no network, driven through a pair of pipes. It is ended after two
/// minutes, or when this is destroyed. Failures throw.
class Browser {
 public:
  /// Its profile and its log go in `folder`.
  explicit Browser(const std::filesystem::path& folder);
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  /// Returns once the page has loaded.
  void open(const std::filesystem::path& page);
  /// The value of a JavaScript expression, once the page has drawn what was pending.
  nlohmann::json evaluate(const std::string& expression);
  /// Calls a method of the DevTools protocol on the tab.
  nlohmann::json call(const std::string& method, const nlohmann::json& parameters = nlohmann::json::object());

  /// Exceptions, and whatever was written to the console.
  const std::vector<std::string>& complaints() const { return complaints_; }
  /// The addresses that the page has asked for, itself included.
  const std::vector<std::string>& requests() const { return requests_; }

 private:
  void start(const std::filesystem::path& folder);
  nlohmann::json receive();

  pid_t id_ = 0;
  int commands_ = -1;
  int replies_ = -1;
  int last_call_ = 0;
  std::string session_;
  std::string last_loaded_;
  std::string unread_;
  std::vector<std::string> complaints_;
  std::vector<std::string> requests_;
};

}  // namespace orrery::report
