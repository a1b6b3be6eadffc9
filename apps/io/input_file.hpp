#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "io/unpacker.hpp"

namespace orrery::io {

/// A regular file, open for reading at any offset. A compressed file gives its contents, and is quick only if
/// it is read in order. Failures are InputErrors.
class InputFile {
 public:
  /// If there is no file `FILE:NAME`, that stands for a member of `FILE`. A compressed file may unpack to at
  /// most `memory` bytes.
  explicit InputFile(std::filesystem::path path, std::uint64_t memory = UINT64_MAX);

  /// As it was given.
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& path_on_disk() const { return on_disk_; }
  /// Empty if there is none, or if it is the member of an archive that this object reads.
  const std::string& member() const { return member_; }
  /// Its size, time and a hash of both ends; empty if it is compressed.
  std::string identity() const;
  /// Unknown for a compressed file.
  std::optional<std::int64_t> size() const { return unpacker_ ? std::nullopt : std::optional{size_}; }

  /// Fills `bytes` and returns their number, which is smaller only at the end of the file. Unless the file is
  /// compressed, several threads may call it at once.
  std::size_t read(std::int64_t offset, std::span<char> bytes) const;

  /// The `count` bytes at `offset`, or as many as there are.
  std::string bytes_at(std::int64_t offset, std::size_t count) const;

 private:
  struct Close {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  std::size_t unpack(std::span<char> bytes) const;
  void check_unpacked_size(std::uint64_t bytes) const;

  std::filesystem::path path_;
  std::filesystem::path on_disk_;
  std::string member_;
  std::uint64_t memory_;
  std::unique_ptr<std::FILE, Close> stream_;
  std::int64_t size_ = 0;
  std::unique_ptr<Unpacker> unpacker_;
  mutable std::int64_t unpacked_ = 0;
};

}  // namespace orrery::io
