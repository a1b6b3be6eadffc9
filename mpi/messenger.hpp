#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "collectives.hpp"
#include "transfers.hpp"
#include "workers/lobby.hpp"

namespace orrery::mpi {

/// Drives the transport and the protocols over it. Whichever thread steps it has them to itself; all others
/// only leave commands. It makes no transport call while nothing is pending. Any thread may call it.
class Messenger final : public core::Background {
 public:
  /// Becomes the lobby's background, and starts a helper on its driver. Destroying it stops that driver.
  Messenger(Transport& transport, core::Lobby& lobby);
  ~Messenger() override;
  void attach(core::Engine& engine) { transfers_.attach(engine); }

  core::Step step() override;
  bool has_work() const override { return has_commands_.load() || is_open_.load(); }
  bool needs_caller() const override { return needs_caller_; }
  bool moving() const override { return is_moving_.load(std::memory_order_relaxed); }

  /// For nodes whose arguments are a `Transfer`.
  core::Action& send() { return send_; }
  core::Action& receive() { return receive_; }
  void count(Statistics& statistics) const { transfers_.count(statistics); }

  // Collective, from the user's threads. They throw UsageError if the ranks have come for different purposes.

  Bytes all_reduce(Purpose purpose, Bytes value, const Collectives::Combine& combine);
  std::vector<Bytes> all_gather(Purpose purpose, std::span<const std::byte> value);
  /// Returns once every rank is leaving, or ends the job after `patience` seconds.
  void leave(std::optional<double> patience);

 private:
  /// Passes each stage of a node on to one of the protocol's functions.
  class Relay final : public core::Action {
   public:
    using OnReady = void (Transfers::*)(core::Node&);
    using OnStaged = void (Transfers::*)(core::Node&, const core::FailurePtr&);

    Relay(Messenger& messenger, OnReady ready, OnStaged staged)
        : messenger_{messenger}, ready_{ready}, staged_{staged} {}
    bool on_ready(core::Node& node) override;
    bool on_host(core::Node& node, core::FailurePtr& failure) override;

   private:
    Messenger& messenger_;
    OnReady ready_;
    OnStaged staged_;
  };
  using Command = std::function<void()>;

  void order(Command command);
  bool run_commands();
  bool progress();
  Collectives::Outcome meet(Purpose purpose, Bytes value, const Collectives::Combine& combine,
                            std::optional<double> patience);

  core::Bell helper_bell_;
  Transport& transport_;
  core::Lobby& lobby_;
  bool needs_caller_;
  Relay send_{*this, &Transfers::on_send_ready, &Transfers::on_send_staged};
  Relay receive_{*this, &Transfers::on_receive_ready, &Transfers::on_receive_staged};

  core::SpinLock commands_lock_;
  std::vector<Command> commands_;
  std::atomic<bool> has_commands_{false};
  std::atomic<bool> is_open_{false};
  std::atomic<bool> is_moving_{false};

  /// Guards the transport and the rest of this block.
  core::SpinLock step_lock_;
  std::vector<Command> running_;
  Transfers transfers_;
  Collectives collectives_;

  std::mutex meeting_mutex_;
  std::atomic<bool> has_outcome_{false};
  Collectives::Outcome published_;
};

}  // namespace orrery::mpi
