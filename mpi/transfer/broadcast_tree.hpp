#pragma once

#include <deque>
#include <unordered_map>

#include "transport/transport.hpp"

namespace orrery::mpi {

/// A receive that is posted, and whose rank will pass the payload on.
struct Stop {
  Rank rank;
  std::int32_t channel;

  bool operator==(const Stop&) const = default;
};

/// Sends one payload to many ranks by a binomial tree. Each send takes half of the waiting stops along as its
/// route, and its receiver serves those in the same way. Every stop has its buffer ready, so no hop waits for
/// any rank's graph. A state machine with no thread or lock.
class BroadcastTree {
 public:
  /// Tells apart the payloads in flight.
  using Group = const void*;

  explicit BroadcastTree(Transport& transport) : transport_{transport} {}

  /// The memory is in use until `done`. Stops that come while a send is under way share the next one.
  void send(Group group, std::span<const std::byte> payload, std::span<const Stop> stops,
            const Transport::OnDone& done);

 private:
  struct Waiting {
    Stop stop;
    std::span<const std::byte> payload;
    Transport::OnDone done;
  };

  void send_next(Group group);

  Transport& transport_;
  std::unordered_map<Group, std::deque<Waiting>> groups_;
};

}  // namespace orrery::mpi
