#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "offer.hpp"

namespace orrery::mpi {

/// Pairs the offers of messages with their receives, as MPI does: by sender and tag, the oldest of each
/// first. It keeps nothing for a tag that is not in use. A state machine with no thread or lock.
class Matcher {
 public:
  struct Match {
    core::Node* receive;
    Offer offer;
  };

  /// An offer that has overtaken others of its sender waits for them, so one call may give several matches.
  std::vector<Match> on_offer(Offer offer);
  std::optional<Offer> on_receive(core::Node& receive);

  /// Null if there is none.
  const Offer* unclaimed_offer() const { return offers_.empty() ? nullptr : &offers_.begin()->second.offer; }
  std::vector<core::Node*> take_receives();

 private:
  /// The space of tags, the tag and the sender.
  using Address = std::tuple<std::uint64_t, std::int64_t, int>;
  struct Arrival {
    std::uint64_t number;
    Offer offer;
  };
  struct Sender {
    std::uint32_t next = 1;
    std::map<std::uint32_t, Offer> early;
  };

  static Address address_of(const TransferKey& key) {
    return {key.handle.collection, key.handle.index, key.peer};
  }
  core::Node* take_receive_for(const Offer& offer);

  std::unordered_map<int, Sender> senders_;
  std::multimap<Address, Arrival> offers_;
  std::multimap<Address, core::Node*> receives_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace orrery::mpi
