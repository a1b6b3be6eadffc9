#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace orrery::io {

/// The contents of a compressed file, as a stream. Failures are InputErrors.
class Unpacker {
 public:
  Unpacker() = default;
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  virtual ~Unpacker() = default;

  /// Of the contents, if the format tells it beforehand, or else an estimate once much has been read.
  virtual std::optional<std::uint64_t> size() const = 0;
  virtual void rewind() = 0;
  /// Returns how many bytes it has filled. That is 0 only at the end, once the checksum has been verified.
  virtual std::size_t read(std::span<char> bytes) = 0;
};

std::unique_ptr<Unpacker> open_gzip(const std::filesystem::path& path);
/// With no `member`, the archive must hold exactly one file. A member's ending `.npy` may be left out.
std::unique_ptr<Unpacker> open_zip(const std::filesystem::path& path, const std::string& member);

}  // namespace orrery::io
