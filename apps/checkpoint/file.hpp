#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>

namespace orrery::checkpoint {

using Path = std::filesystem::path;

/// A checkpoint has been read, and is not as it was written. A failure to read it says nothing about it.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An open file or folder. Errors name it, and are never Damage.
class File {
 public:
  enum class For : std::uint8_t { reading, creating };

  File(Path path, For purpose);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const Path& path() const { return path_; }
  std::uint64_t size() const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

  /// Returns their offset. There may be a gap before a large block, which lets it go straight to the disk.
  std::uint64_t append(std::span<const std::byte> bytes);
  /// Returns once all is on the disk.
  void sync_and_close();

  /// False only if another holds the lock; a file system that has no locks always grants it.
  bool try_lock() const;

 private:
  [[noreturn]] void fail(const char* action) const;
  /// Returns what is left, which is nothing unless the write is `direct`.
  std::span<const std::byte> write(std::span<const std::byte> bytes, bool direct);

  Path path_;
  int descriptor_;
  std::uint64_t end_ = 0;
};

/// Throws Damage if the file's folder can be listed and does not have it. That a file cannot be opened proves
/// nothing, even if it is said not to exist.
void require_listed(const Path& path);

}  // namespace orrery::checkpoint
