#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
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
  /// Carries on in another folder, with all that it holds. Any thread may call it.
  void move_to(std::string folder);

 private:
  [[noreturn]] void fail(const char* action, int cause) const;

  mutable std::recursive_mutex mutex_;
  std::string folder_;
  int descriptor_ = -1;
};

}  // namespace orrery::core
