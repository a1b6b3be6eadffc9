#include "transport/host_rings.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "support/spin_lock.hpp"

namespace orrery::mpi {
namespace {

using core::cache_line;

std::atomic_ref<std::uint64_t> word_at(std::byte* place) {
  return std::atomic_ref{*reinterpret_cast<std::uint64_t*>(place)};
}

/// An inbox starts with a count of the detours, a count of its senders, and their list. The rings follow.
class InboxHead {
 public:
  explicit InboxHead(const core::SharedFile& inbox) : start_{inbox.data()} {}

  static std::size_t bytes(int ranks) {
    return (1 + (2 + ranks) * sizeof(std::uint64_t) / cache_line) * cache_line;
  }
  auto detours() const { return word(0); }
  auto senders() const { return word(1); }
  /// One more than its rank, or 0 until that has been stored.
  auto sender(std::size_t position) const { return word(2 + position); }

 private:
  std::atomic_ref<std::uint64_t> word(std::size_t number) const {
    return word_at(start_ + number * sizeof(std::uint64_t));
  }

  std::byte* start_;
};

/// A record is a word with the size of its message, and then the message. It starts a cache line. A size of 0
/// stands for no record yet, and this one for the unused end of the ring.
constexpr std::uint64_t wraps = UINT64_MAX;
constexpr std::size_t record_bytes(std::size_t message_bytes) {
  return (sizeof(std::uint64_t) + message_bytes + cache_line - 1) / cache_line * cache_line;
}

}  // namespace

class HostRings::Ring {
 public:
  Ring(std::byte* start, std::size_t bytes) : start_{start}, bytes_{bytes} {}

  auto read() const { return word_at(start_); }
  auto size_at(std::uint64_t position) const { return word_at(record_at(position)); }
  std::byte* message_at(std::uint64_t position) const { return record_at(position) + sizeof(std::uint64_t); }
  std::size_t rest_after(std::uint64_t position) const { return bytes_ - (position & (bytes_ - 1)); }

 private:
  std::byte* record_at(std::uint64_t position) const {
    return start_ + cache_line + (position & (bytes_ - 1));
  }

  std::byte* start_;
  std::size_t bytes_;
};

HostRings::HostRings(int own, int ranks)
    : own_{own},
      ranks_{ranks},
      ring_bytes_{std::bit_floor<std::size_t>(std::clamp((1 << 20) / ranks, 16 << 10, 64 << 10))},
      inbox_{core::SharedFile::create(InboxHead::bytes(ranks) + ranks * (cache_line + ring_bytes_))},
      outgoing_(ranks) {}

HostRings::Ring HostRings::ring(const core::SharedFile& inbox, int sender) const {
  return {inbox.data() + InboxHead::bytes(ranks_) + sender * (cache_line + ring_bytes_), ring_bytes_};
}

bool HostRings::connect(std::span<const core::SharedFile::Address> addresses) {
  for (int rank = 0; rank < ranks_; ++rank) {
    outgoing_[rank].inbox = core::SharedFile::open(addresses[rank]);
    if (!outgoing_[rank].inbox) return false;
  }
  return true;
}

bool HostRings::post(int receiver, std::span<const std::byte> message) {
  const std::size_t bytes = record_bytes(message.size());
  if (bytes > ring_bytes_ / 4) return false;
  auto& [inbox, written, read] = outgoing_[receiver];
  const Ring way = ring(*inbox, own_);
  const std::uint64_t start = written + (bytes > way.rest_after(written) ? way.rest_after(written) : 0);
  // The size of the next record must be cleared too.
  const auto fits = [&, &seen = read] { return start + bytes + cache_line <= seen + ring_bytes_; };
  if (!fits()) read = way.read().load(std::memory_order_acquire);
  if (!fits()) return false;

  std::ranges::copy(message, way.message_at(start));
  way.size_at(start + bytes).store(0, std::memory_order_relaxed);
  way.size_at(start).store(message.size(), std::memory_order_release);
  if (start != written) way.size_at(written).store(wraps, std::memory_order_release);
  if (const InboxHead head{*inbox}; written == 0)
    head.sender(head.senders().fetch_add(1)).store(own_ + 1, std::memory_order_release);
  written = start + bytes;
  return true;
}

void HostRings::note_detour(int receiver) { ++InboxHead{*outgoing_[receiver].inbox}.detours(); }

bool HostRings::take_detours() {
  const std::uint64_t detours = InboxHead{*inbox_}.detours().load(std::memory_order_acquire);
  return std::exchange(detours_seen_, detours) != detours;
}

bool HostRings::poll(const std::function<void(int, std::span<const std::byte>)>& on_message) {
  for (const InboxHead head{*inbox_}; std::ssize(incoming_) < ranks_;) {
    const std::uint64_t sender = head.sender(incoming_.size()).load(std::memory_order_acquire);
    if (sender == 0) break;
    incoming_.push_back({static_cast<int>(sender - 1)});
  }
  bool has_found = false;
  for (auto& [sender, read] : incoming_) {
    const Ring way = ring(*inbox_, sender);
    // At most one round, so that a fast sender cannot keep the caller here.
    for (const std::uint64_t end = read + ring_bytes_; read < end;) {
      const std::uint64_t size = way.size_at(read).load(std::memory_order_acquire);
      if (size == 0) break;
      if (size != wraps) on_message(sender, {way.message_at(read), size});
      read += size != wraps ? record_bytes(size) : way.rest_after(read);
      way.read().store(read, std::memory_order_release);
      has_found = true;
    }
  }
  return has_found;
}

}  // namespace orrery::mpi
