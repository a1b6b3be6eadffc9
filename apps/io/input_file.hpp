#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace orrery::io {

/// A regular file, open for reading at any offset. Failures are InputErrors.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::int64_t size() const { return size_; }

  /// Fills `bytes` and returns their number, which is smaller only at the end of the file.
  std::size_t read(std::int64_t offset, std::span<char> bytes) const;

  /// The `count` bytes at `offset`, or as many as there are.
  std::string bytes_at(std::int64_t offset, std::size_t count) const;

 private:
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> stream_;
  std::int64_t size_ = 0;
};

}  // namespace orrery::io
