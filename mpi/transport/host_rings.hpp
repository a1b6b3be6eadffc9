#pragma once

#include <memory>
#include <span>
#include <vector>

#include "memory/shared_file.hpp"
#include "transport/transport.hpp"

namespace orrery::mpi {

/// Carries small messages between the ranks of one host, through a ring in shared memory for each sender and
/// receiver. A message is there as soon as it is posted, and looking for one costs no library call. Ranks are
/// numbered within the host. One thread at a time calls it.
class HostRings {
 public:
  /// Creates the rings that lead to this rank.
  HostRings(int own, int ranks);

  /// For the other ranks. It names no file if shared memory is forbidden.
  core::SharedFile::Address address() const {
    return inbox_ ? inbox_->address() : core::SharedFile::Address{};
  }
  /// Given every rank's address, while all still have their rings. Returns whether all can be reached.
  bool connect(std::span<const core::SharedFile::Address> addresses);

  /// Returns false if the message is too large or the ring is full.
  bool post(int receiver, std::span<const std::byte> message);
  /// Tells the receiver that a message has been sent another way.
  void note_detour(int receiver);
  /// Whether any rank has done that since the last call.
  bool take_detours();
  /// `on_message(sender, message)` may post. Returns whether there was any.
  bool poll(const std::function<void(int, std::span<const std::byte>)>& on_message);

 private:
  struct Outgoing {
    std::unique_ptr<core::SharedFile> inbox;
    /// In bytes since the start: what has been written, and what was last seen to have been read.
    std::uint64_t written = 0;
    std::uint64_t read = 0;
  };
  struct Incoming {
    int sender;
    std::uint64_t read = 0;
  };
  class Ring;

  Ring ring(const core::SharedFile& inbox, int sender) const;

  int own_;
  int ranks_;
  std::size_t ring_bytes_;
  std::unique_ptr<core::SharedFile> inbox_;
  std::vector<Outgoing> outgoing_;
  /// Only the ranks that have ever posted here, so that a poll does not grow with the host.
  std::vector<Incoming> incoming_;
  std::uint64_t detours_seen_ = 0;
};

}  // namespace orrery::mpi
