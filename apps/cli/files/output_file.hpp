#pragma once

#include <filesystem>
#include <string_view>

namespace orrery::cli {

/// A file that appears whole or not at all: bytes go to a temporary file beside it, which commit() renames.
/// A device or a pipe is written directly instead. Failures are InputErrors.
class OutputFile {
 public:
  /// Checks that the file can be written. Nothing stays on disk before the first write, so a job that is
  /// killed while it computes leaves nothing behind.
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { discard(); }

  /// Not buffered.
  void write(std::string_view bytes);

  /// Call once, after the last write.
  void commit();

 private:
  void open();
  void copy_owner_and_permissions() const;
  void discard() noexcept;
  [[noreturn]] void refuse_with_errno() const;

  std::filesystem::path path_;
  std::filesystem::path replaced_;  // path_ with its links followed; empty when path_ is written directly
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace orrery::cli
