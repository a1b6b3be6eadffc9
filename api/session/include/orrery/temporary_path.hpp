#pragma once

#include <filesystem>
#include <functional>

#include <orrery/export.hpp>

namespace orrery::detail {

/// A file, or a folder of files, that must not outlive its use. It is removed when this object is destroyed,
/// and also when a signal such as SIGTERM ends the process. The process still ends by that signal. Signals
/// that the program handles or ignores are left alone, and a forked child removes nothing.
class ORRERY_API TemporaryPath {
 public:
  /// `create` is called once, as by `without_interruption`. If it throws, nothing is removed.
  explicit TemporaryPath(const std::filesystem::path& path, const std::function<void()>& create = [] {});
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  /// It is absolute.
  const std::filesystem::path& path() const { return path_; }
  /// From now on, whatever has this name stays.
  void keep();

  /// Runs a brief step, such as a rename, wholly before any removal by a signal or not at all.
  static void without_interruption(const std::function<void()>& step);

 private:
  friend class TemporaryPaths;

  std::filesystem::path path_;
  int process_;
  bool is_kept_ = false;
  TemporaryPath* next_ = nullptr;
  TemporaryPath* previous_ = nullptr;
};

}  // namespace orrery::detail
