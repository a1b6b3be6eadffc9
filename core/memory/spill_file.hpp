#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace orrery::core {

/// A file with no name, so that it cannot outlive the process however that ends. Failures throw Error.
class SpillFile {
 public:
  explicit SpillFile(std::string folder);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  [[noreturn]] void fail(const char* action, int cause) const;

  std::string folder_;
  int descriptor_ = -1;
};

}  // namespace orrery::core
