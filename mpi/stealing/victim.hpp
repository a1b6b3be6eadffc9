#pragma once

#include <deque>
#include <map>
#include <vector>

#include "engine/submission.hpp"
#include "stealing/protocol.hpp"

namespace orrery::mpi {

/// Offers this rank's waiting tasks to others, and finishes the stolen ones when their outcomes arrive. It
/// makes offers to the nearest ranks and to those at distances that are powers of two, and to more while
/// those keep taking tasks. Call it under the lock of the transport.
class Victim final : core::Action {
 public:
  /// What running a task on some other rank would take.
  struct Prospect {
    /// Its time on a core and on an accelerator there, over its time here; infinite if it cannot run there.
    double slowdown_on_cpus;
    double slowdown_on_accelerators;
    double latency;
    double bytes_per_second;
  };
  struct Stealable {
    core::NodeRef node;
    std::uint64_t number;
    std::uint64_t signature;
    std::function<Prospect(Rank thief)> prospect;
    bool was_declined = false;
  };

  Victim(Transport& transport, core::Clock& clock, core::Engine& engine, Enqueue enqueue);

  /// In the order of submission.
  void add(Stealable task);
  /// While it is open, the transport must be polled, and this called.
  void step();
  bool is_open() const { return !tasks_.empty() || standing_offers_ != 0 || !stolen_.empty(); }
  void on_request(Rank thief, const Request& request);
  void on_outcome(Rank thief, Reader message);
  /// Fails the stolen tasks, and offers no more.
  void give_up(const core::FailurePtr& failure);

 private:
  struct Partner {
    Rank rank;
    std::uint64_t offers = 0;
    bool has_offer = false;
  };
  /// A task in the policy's queues.
  struct Candidate {
    Stealable* task;
    double seconds;
    /// Until it would start here.
    double wait;
    std::size_t bytes;
    std::size_t waiting;
  };
  struct Stolen {
    core::Node* node;
    Rank thief;
    std::uint64_t signature;
  };

  bool on_host(core::Node& node, core::FailurePtr& failure) override;
  void send_loot(core::Node& node, const core::FailurePtr& failure);

  Stealable* find(std::uint64_t serial);
  void forget_finished();
  std::optional<Candidate> assess(const core::Node& task, core::WorkerId worker, std::size_t waiting);
  /// Calls `takes` for some waiting tasks, and takes the first for which it returns true.
  core::Node* look_through_queues(const std::function<bool(const Candidate&)>& takes);
  static Offer offer_for(const Candidate& candidate, Rank thief);
  void make_offers();
  void reply(Partner& partner, std::uint64_t loots);
  void add_partner(int distance);

  Transport& transport_;
  core::Clock& clock_;
  core::Engine& engine_;
  Enqueue enqueue_;
  /// Those that may be unfinished, by serial.
  std::deque<Stealable> tasks_;
  std::size_t tasks_after_sweep_ = 0;
  std::map<std::uint64_t, Stolen> stolen_;

  /// The first `nearest_partners_` always get offers, and as many of the others as `further_partners_` says.
  std::vector<Partner> partners_;
  std::size_t nearest_partners_ = 0;
  std::size_t further_partners_ = 0;
  int last_distance_ = 0;
  std::size_t standing_offers_ = 0;

  double next_look_ = 0;
  /// What the workers were last seen to do.
  core::Engine::Load load_;
  /// Since when tasks have waited, and none has ended.
  double still_since_ = 0;
  bool has_given_up_ = false;
};

}  // namespace orrery::mpi
