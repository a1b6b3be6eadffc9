#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace orrery::core {

/// A JSON file of trace events that any number of processes append to. Each append takes a lock and rewrites
/// the closing brackets, so the file is whole whenever a job ends. It is open only meanwhile, since one
/// process may simulate more ranks than it may open files. Failures are `Error`s.
class TraceFile {
 public:
  /// Whoever finds the file empty begins it with `first_event`. Writers take turns through a lock file if
  /// they `span_hosts`, since a mount's own locks may hold within one host only, and on a mount that has no
  /// locks.
  TraceFile(const std::filesystem::path& path, std::string first_event, bool span_hosts = false);

  const std::filesystem::path& path() const { return path_; }

  /// Creates it, or else leaves only the first event in it. Several may do so at once, but none may append
  /// meanwhile.
  void clear() const;
  /// Each event has a comma before it. On failure the file is as it was.
  void append(std::string_view events) const;

 private:
  std::filesystem::path path_;
  std::string first_event_;
  bool span_hosts_;
};

}  // namespace orrery::core
