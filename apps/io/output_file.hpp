#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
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

  /// Whether the bytes go to a temporary file. Only then may the next four be called.
  bool is_regular() const { return !replaced_.empty(); }
  /// Gives the temporary file a name, if it has none yet.
  std::filesystem::path temporary_name();
  /// A name for `SharedOutput`. One for this process alone leaves nothing behind.
  std::filesystem::path name_for_writers(bool in_other_processes);
  /// The next write goes there.
  void seek(std::int64_t offset);
  /// Makes room for so many bytes from where the next write would go, and returns that offset.
  std::int64_t reserve(std::int64_t bytes);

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

/// One writer's access to the temporary file of an `OutputFile`, which may be another host's.
class SharedOutput {
 public:
  /// Messages name `path`.
  SharedOutput(const std::filesystem::path& temporary, std::filesystem::path path);
  SharedOutput(const SharedOutput&) = delete;
  SharedOutput& operator=(const SharedOutput&) = delete;
  ~SharedOutput();

  /// It is not if this process cannot see the file.
  bool is_open() const { return descriptor_ >= 0; }
  /// Several threads may call it at once.
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;
  /// Call once, after the last write.
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace orrery::io
