#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <orrery/temporary_path.hpp>

namespace orrery::io {

/// A file that appears whole or not at all: bytes go to a temporary file beside it, which commit() renames.
/// Where the file system allows, that file has no name until then, so even SIGKILL leaves nothing. A device,
/// a pipe, or a stream of the process's own such as /dev/stdout is written directly. Failures are
/// InputErrors.
class OutputFile {
 public:
  /// Checks that the file can be written.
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
  /// `create` is given a new name in the folder, and returns whether it has made that file.
  void name_temporary(const std::function<bool(const char*)>& create);
  void copy_owner_and_permissions() const;
  void discard() noexcept;
  [[noreturn]] void refuse_with_errno() const;

  std::filesystem::path path_;
  std::filesystem::path replaced_;  // path_ with its links followed; empty when path_ is written directly
  std::optional<int> stream_;       // the open descriptor that path_ stands for
  std::optional<detail::TemporaryPath> temporary_;
  int descriptor_ = -1;
};

}  // namespace orrery::io
