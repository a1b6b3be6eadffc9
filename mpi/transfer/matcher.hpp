#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "transfer/rts.hpp"

namespace orrery::mpi {

/// Pairs tagged RTS messages with their receives, as MPI does: by communicator, sender and tag, the oldest of
/// each first. It keeps nothing for a tag that is not in use. A state machine with no thread or lock.
class Matcher {
 public:
  struct Match {
    core::Node* receive;
    Rts rts;
  };

  /// Without one, all ranks number their communicators alike.
  void set_translator(SpaceTranslator translator) { translator_ = std::move(translator); }

  /// An RTS that has overtaken others of its sender waits for them, so one call may give several matches.
  std::vector<Match> on_rts(Rts rts);
  std::optional<Rts> on_receive(core::Node& receive);
  /// Call it at each step: the translator may have learnt of communicators.
  std::vector<Match> retry_unknown_spaces();

  /// Null if there is none.
  const Rts* unclaimed_rts() const;
  std::vector<core::Node*> take_receives();
  /// How many of the waiting receives are for messages.
  std::size_t message_receives() const { return message_receives_; }

 private:
  /// The space of tags, the tag and the sender.
  using Address = std::tuple<std::uint64_t, std::int64_t, Rank>;
  struct Arrival {
    std::uint64_t number;
    Rts rts;
  };
  struct Sender {
    std::uint32_t next = 1;
    std::map<std::uint32_t, Rts> early;
  };

  /// The sender, and its number for a communicator.
  using Origin = std::pair<Rank, std::uint64_t>;

  std::optional<std::uint64_t> translate(const Origin& origin) const;
  void deliver(Rts rts, std::uint64_t communicator, std::vector<Match>& matches);
  core::Node* take_receive_for(const Address& exact, const HandleId& sent);

  SpaceTranslator translator_;
  std::unordered_map<int, Sender> senders_;
  /// In the order of their arrival.
  std::map<Origin, std::vector<Rts>> untranslated_;
  std::multimap<Address, Arrival> rts_messages_;
  std::multimap<Address, core::Node*> receives_;
  std::size_t message_receives_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace orrery::mpi
