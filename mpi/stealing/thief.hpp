#pragma once

#include <atomic>
#include <map>

#include "engine/submission.hpp"
#include "stealing/protocol.hpp"
#include "stealing/shadows.hpp"

namespace orrery::mpi {

/// Asks other ranks for their waiting tasks while this one has idle workers, and runs them on data of its
/// own. Call it under the lock of the transport.
class Thief {
 public:
  Thief(Transport& transport, core::Engine& engine, Shadows& shadows, Enqueue enqueue)
      : transport_{transport}, engine_{engine}, shadows_{shadows}, enqueue_{std::move(enqueue)} {}

  /// Call it after each poll of the transport.
  void step();
  /// Whether a message is sure to come, for which the transport must be polled.
  bool is_open() const { return asked_.has_value() || loots_to_come_ != 0; }
  void on_offer(Rank victim, const Offer& offer);
  void on_reply(Rank victim, const Reply& reply);
  void on_loot(Rank victim, Reader message);
  /// From now on it asks for nothing, and declines what it has asked for.
  void close() { is_closed_ = true; }

  /// Any thread may ask.
  std::uint64_t tasks_stolen() const { return tasks_stolen_; }

 private:
  struct Partner {
    Offer newest{};
    std::uint64_t newest_reply = 0;
  };
  /// The nodes before and after a stolen task. The arguments of both are a `Job*`, which the second deletes.
  struct Job {
    Rank victim;
    std::uint64_t number;
    Bytes loot;
    /// Where the contents of each input begin in the loot.
    std::vector<std::size_t> inputs;
  };
  class Unpack final : public core::Action {
    bool on_host(core::Node& node, core::FailurePtr& failure) override;
  };
  class SendBack final : public core::Action {
   public:
    explicit SendBack(Thief& thief) : thief_{thief} {}

   private:
    bool on_host(core::Node& node, core::FailurePtr& failure) override;

    Thief& thief_;
  };

  void run(Shadow& shadow, std::unique_ptr<Job> job);

  Transport& transport_;
  core::Engine& engine_;
  Shadows& shadows_;
  Enqueue enqueue_;
  Unpack unpack_;
  SendBack send_back_{*this};

  std::map<int, Partner> partners_;
  bool may_have_offers_ = false;
  /// The rank and the offer that it awaits a reply to.
  std::optional<std::pair<Rank, std::uint64_t>> asked_;
  /// Loot may overtake its reply, so this may be negative for a while.
  std::int64_t loots_to_come_ = 0;
  /// The stolen tasks that have no outcome yet.
  std::size_t running_ = 0;
  bool is_closed_ = false;
  std::atomic<std::uint64_t> tasks_stolen_{0};
};

}  // namespace orrery::mpi
