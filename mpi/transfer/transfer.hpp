#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <source_location>

#include "node/node.hpp"
#include "support/hash.hpp"
#include "transport/rank.hpp"

namespace orrery::mpi {

class WireForm;

/// Names a distributed handle on all ranks. Unless it is tagged, it is never reused.
struct HandleId {
  /// As bits of `collection`. The index is a tag that the program has chosen; the tag is that of a message,
  /// which is not tied to one handle.
  static constexpr std::uint64_t tagged = std::uint64_t{1} << 63;
  static constexpr std::uint64_t message = std::uint64_t{1} << 62;
  /// The message has its handle's own tag, and so may also be one end of a task's transfer.
  static constexpr std::uint64_t with_own_tag = std::uint64_t{1} << 61;

  std::uint64_t collection;  ///< The number of the collective call that made it, or a space of tags.
  std::int64_t index;

  /// The low bits of a space of tags, which number the program's communicator. See `SpaceTranslator`.
  static constexpr std::uint64_t communicator = (std::uint64_t{1} << 56) - 1;

  bool is_tagged() const { return (collection & tagged) != 0; }
  bool is_message() const { return (collection & message) != 0; }
  /// Whether a send and a receive with equal tags may match.
  bool may_match(const HandleId& other) const {
    return is_message() == other.is_message() || ((collection | other.collection) & with_own_tag) != 0;
  }
  /// The same for all that may match.
  std::uint64_t space() const { return collection & ~(message | with_own_tag); }
  std::string text(std::source_location made_at = {}) const;
  auto operator<=>(const HandleId&) const = default;
};

/// The name of the nodes that move data to its new owner.
extern const char* const migration;

/// For the receive of a message.
inline constexpr Rank any_sender{-1};
inline constexpr std::int64_t any_tag = INT64_MIN;

/// Both ends count the transfers of one handle from one rank to another, so this finds a transfer whatever
/// the order of the messages. Where there are tags, the sender alone counts all that it sends to that rank,
/// so nothing is kept for a tag that is not in use.
struct TransferKey {
  HandleId handle;
  std::uint32_t number;
  Rank peer;

  bool operator==(const TransferKey&) const = default;
  struct Hasher {
    std::size_t operator()(const TransferKey& key) const {
      return core::Hash{}
          .add(key.handle.collection)
          .add(key.handle.index)
          .add(key.number)
          .add(key.peer)
          .value();
    }
  };
};

/// The arguments of a send or a receive node.
struct Transfer {
  TransferKey key;
  /// Of the task that caused it, as this rank saw that task; 0 where ranks need not know the whole task.
  std::uint64_t signature;
  std::source_location made_at;
  const WireForm* form;  ///< Null for the packed form.
};

/// Each rank numbers its communicators itself. Given a sender and its number for one, this returns the
/// receiver's number, or nothing if the receiver does not know it yet.
using SpaceTranslator = std::function<std::optional<std::uint64_t>(Rank sender, std::uint64_t number)>;

/// What a receive has taken.
struct Receipt {
  Rank sender = any_sender;
  std::int64_t tag = any_tag;
  std::size_t bytes = 0;
};

/// The arguments of a transfer whose id `is_message`.
struct MessageTransfer {
  Transfer transfer;
  Receipt* receipt;     ///< May be null.
  bool is_synchronous;  ///< The send ends only once its receive has begun.
};

/// For `InternalTask::awaits`.
core::Awaited awaited_by_send(const core::Node& node);
core::Awaited awaited_by_receive(const core::Node& node);

}  // namespace orrery::mpi
