#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace orrery::core {

/// Memory that other processes of the same host and user can map. It has no name in any file system, so it
/// needs no room in /dev/shm, and goes with the last process that has it, however that process ends.
class SharedFile {
 public:
  /// Valid while the file's creator has it.
  struct Address {
    std::int32_t process = 0;
    std::int32_t descriptor = 0;
    /// Random, since a process number may mean another process in another container.
    std::uint64_t token = 0;
    std::uint64_t bytes = 0;
  };

  /// Both return null if the system refuses. The contents start as zeros, and take no memory until used.
  static std::unique_ptr<SharedFile> create(std::size_t bytes);
  static std::unique_ptr<SharedFile> open(const Address& address);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  const Address& address() const { return address_; }
  std::byte* data() const { return data_; }
  /// Whether the creator is known to have given the file up.
  bool is_withdrawn() const;

  // For the creator.

  /// Asks for the huge pages that start within that part, which should not have been used yet.
  void use_huge_pages(std::span<std::byte> part) const;
  /// Gives that part of the file its memory now. Returns false if there is none, where a later use would kill
  /// the process.
  bool commit(std::span<std::byte> part) const;
  /// Frees the memory at once, although others still map it. No process may use it again.
  void truncate() const;

 private:
  SharedFile(const Address& address, int descriptor, std::byte* data)
      : address_{address}, descriptor_{descriptor}, data_{data} {}

  Address address_;
  /// Only the creator keeps one.
  int descriptor_;
  std::byte* data_;
};

}  // namespace orrery::core
