#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>

#include "node/node.hpp"
#include "support/hash.hpp"
#include "transport/rank.hpp"

namespace orrery::mpi {

/// The tasks and source lines that transfers are for, which a receiver needs only to explain a mismatch. So a
/// sender gives each a number, and sends its text only with the first RTS to each rank.
class Origins {
 public:
  struct Mention {
    std::uint32_t number;
    /// Empty if that rank has been sent it before.
    std::string text;
  };
  Mention mention(const core::Node& send, Rank receiver);

  void learn(Rank sender, std::uint32_t number, std::string text) {
    texts_[key_of(sender, number)] = std::move(text);
  }
  std::string text(Rank sender, std::uint32_t number) const;

 private:
  /// Its strings have static lifetime, so their addresses stand for them.
  struct Call {
    const char* name;
    const char* file;
    std::uint32_t line;
    Rank receiver;

    bool operator==(const Call&) const = default;
  };
  struct Hasher {
    std::size_t operator()(const Call& call) const {
      return core::Hash{}
          .add(reinterpret_cast<std::uintptr_t>(call.name))
          .add(key_of(call.receiver, call.line))
          .value();
    }
  };
  static std::uint64_t key_of(Rank rank, std::uint32_t number) {
    return static_cast<std::uint64_t>(rank) << 32 | number;
  }

  std::unordered_map<Call, std::uint32_t, Hasher> numbers_;
  std::unordered_map<std::uint64_t, std::string> texts_;
};

}  // namespace orrery::mpi
