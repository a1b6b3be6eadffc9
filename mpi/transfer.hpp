#pragma once

#include <cstdint>

#include <source_location>

#include "support/hash.hpp"

namespace orrery::mpi {

/// Names a distributed handle on all ranks, and is never reused.
struct HandleId {
  std::uint64_t collection;  ///< The number of the collective call that made it.
  std::int64_t index;

  bool operator==(const HandleId&) const = default;
};

/// Both ends count the transfers of one handle from one rank to another, so this finds a transfer whatever
/// the order of the messages.
struct TransferKey {
  HandleId handle;
  std::uint32_t number;
  std::int32_t peer;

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
  /// Of the task that caused it, as this rank saw that task.
  std::uint64_t signature;
  std::source_location made_at;
};

}  // namespace orrery::mpi
