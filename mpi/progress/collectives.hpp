#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "transport/transport.hpp"

namespace orrery::mpi {

/// Why the ranks are meeting. Ranks that come for different reasons are told so, instead of hanging.
enum class Purpose : std::uint8_t { start, wait, all_gather, all_reduce, models, rebalance, leave };
std::string_view describe(Purpose purpose);

/// Reductions to all ranks, up and down a binomial tree, one at a time. A state machine with no thread or
/// lock.
class Collectives {
 public:
  /// Folds in the value of some higher ranks. It is associative, and runs on any thread.
  using Combine = std::function<void(Bytes& lower, std::span<const std::byte> higher)>;

  struct Outcome {
    Bytes value;
    /// Two ranks that came for different purposes, in words; empty if there are none.
    std::string disagreement;
  };

  explicit Collectives(Transport& transport);

  void start(Purpose purpose, Bytes value, Combine combine);
  void on_message(MessageKind kind, Rank peer, Reader message);
  bool is_open() const { return open_.has_value(); }
  std::optional<Purpose> purpose() const { return open_ ? std::optional{open_->purpose} : std::nullopt; }
  std::uint64_t started() const { return started_; }
  /// Ends the collective, if its outcome is known.
  std::optional<Outcome> take_outcome();

 private:
  struct Open {
    Purpose purpose;
    Combine combine;
    Outcome outcome;
    std::size_t children_heard = 0;
    bool reported = false;
    bool known = false;
  };

  void advance();
  void announce();

  Transport& transport_;
  int rank_;
  std::vector<int> children_;
  std::optional<Open> open_;
  std::uint64_t started_ = 0;
  /// A child cannot be more than one collective ahead, so one slot each is enough.
  std::map<int, Bytes> contributions_;
};

}  // namespace orrery::mpi
