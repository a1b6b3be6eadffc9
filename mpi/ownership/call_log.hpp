#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "data/datum.hpp"
#include "support/hash.hpp"

namespace orrery::mpi {

/// The calls since the last wait that every rank must have made alike. It keeps a digest of them all, and the
/// latest in full, so that a disagreement can be traced to its first call.
class CallLog {
 public:
  struct Operand {
    core::DataName name;
    int owner;
    core::Mode mode;
  };
  struct Call {
    const char* name;
    std::source_location site;
    std::uint64_t signature;
    std::uint64_t digest;
    int rank;
    std::uint32_t operand_count;
    std::array<Operand, 3> operands;
  };

  /// `signature` stands for the name, the rank and the accesses.
  void add(const char* name, std::source_location site, int rank, std::span<const core::Access> accesses,
           std::uint64_t signature);

  /// Those from that number on; nothing unless they are all still kept.
  std::optional<std::vector<Call>> since(std::uint64_t number) const;
  void repeat(std::span<const Call> calls);

  std::uint64_t digest() const { return digest_.value(); }
  std::uint64_t count() const { return count_; }
  /// The digest after each of the calls that are kept, the newest last.
  std::vector<std::uint64_t> trail() const;
  /// In words. Calls are numbered from 0.
  std::string describe(std::uint64_t number) const;

 private:
  Call& next_slot();

  core::Hash digest_;
  std::uint64_t count_ = 0;
  std::vector<Call> ring_;
};

}  // namespace orrery::mpi
