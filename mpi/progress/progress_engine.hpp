#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "diagnosis/deadlock_detector.hpp"
#include "engine/engine.hpp"
#include "progress/collectives.hpp"
#include "progress/progress_context.hpp"
#include "stealing/thief.hpp"
#include "stealing/victim.hpp"
#include "transfer/inbox.hpp"
#include "transfer/outbox.hpp"

namespace orrery::mpi {

/// Drives the transport and the protocols over it. Whichever thread steps it has them to itself; all others
/// only leave commands. It makes no transport call while nothing is pending. Any thread may call it.
class ProgressEngine final : public core::ProgressHook {
 public:
  /// Becomes the progress context's hook. Destroying it stops that context's driver.
  ProgressEngine(Transport& transport, core::ProgressContext& progress_context);
  ~ProgressEngine() override;
  /// Starts a helper on the driver, if the transport allows one. Until then, only waiting threads make
  /// progress. Throws SettingError if the thread cannot start.
  void start_helper();
  struct Options {
    /// Of bytes that may be sent to one rank ahead of its need.
    std::uint64_t credit;
    /// Of bytes in messages whose sends have ended ahead of their receives: see `Outbox`.
    std::size_t detach_budget;
    /// The ranks of this host, in rising order.
    std::vector<Rank> neighbours;
    std::vector<core::DeviceId> direct_devices;
    std::optional<double> stall_abort;
    /// Otherwise it fails the transfers.
    bool deadlock_ends_job;
    /// This rank's latest call on distributed data, in words. Any thread may call it.
    std::function<std::string()> last_call;
  };
  /// Before the first node.
  void attach(core::Engine& engine, Options options);

  core::Step step() override;
  bool has_work() const override { return has_commands_.load() || is_open_.load(); }
  bool has_new_work() const override { return has_commands_.load() && !needs_caller_; }
  bool needs_caller() const override { return needs_caller_; }
  bool moving() const override { return is_moving_.load(std::memory_order_relaxed); }
  bool awaits_program() const override { return shared_.open_messages != 0; }
  void watchdog_tick() override;
  void look_away() override;
  void end_job(std::string_view reason) override { transport_.abort(reason); }

  /// For one new node each, whose arguments are a `Transfer`.
  core::Action& send() { return for_new_node(send_); }
  core::Action& receive() { return for_new_node(receive_); }
  enum class Transfers : std::uint8_t {
    all,
    /// All but the receives of messages that have not been sent, and whatever waits for those.
    matched,
  };
  bool has_transfers(Transfers which = Transfers::all) const;
  /// Until all those nodes have finished. It involves no other rank.
  void wait_for_transfers(std::string_view call, Transfers which);

  // Work stealing, from the program's thread.

  void allow_theft_of(Victim::Stealable task);
  /// Of the tasks that this rank may steal.
  Shadows& shadows() { return shadows_; }
  /// Afterwards no stolen task enters the graph.
  void stop_stealing();

  void count(Statistics& statistics) const;
  /// To each rank.
  std::vector<std::uint64_t> bytes_sent() const { return outbox_.bytes_sent(); }

  /// Null, unless the ranks have been in a deadlock. No transfer works after that.
  core::FailurePtr deadlock();
  /// Nothing else uses the transport meanwhile.
  void exclusively(const std::function<void()>& action);
  /// It is called as `exclusively` would call it. An empty one ends the translation.
  void set_translator(SpaceTranslator translator) {
    exclusively([&] { inbox_.set_translator(std::move(translator)); });
  }

  // Collective, from the user's threads. They throw UsageError if the ranks have come for different purposes.

  Bytes all_reduce(Purpose purpose, Bytes value, const Collectives::Combine& combine);
  std::vector<Bytes> all_gather(Purpose purpose, std::span<const std::byte> value);
  std::vector<std::string> gather_texts(Purpose purpose, std::string_view text);
  std::int64_t sum(Purpose purpose, std::int64_t value);
  std::size_t least(Purpose purpose, std::size_t value);
  /// With no node pending: waits for the RTS messages in flight, forgets them all, and describes one of them.
  std::string collect_stray_rts_messages();
  /// Returns once every rank is leaving, or ends the job after `patience` seconds. Describes one of the
  /// RTS messages that this rank has never taken, if there are any.
  std::string leave(std::optional<double> patience);
  /// Begins `leave`, and returns whether every rank is leaving within that many seconds. Any one thread may
  /// then call `leave` to go on.
  bool meet_to_leave(double seconds);

 private:
  /// Passes each stage of a node on to one half of the protocol.
  template <class Half>
  class Relay final : public core::Action {
   public:
    Relay(ProgressEngine& progress_engine, Half& half) : progress_engine_{progress_engine}, half_{half} {}

    bool on_ready(core::Node& node) override {
      progress_engine_.order([this, &node] { half_.on_ready(node); });
      return false;
    }
    bool on_host(core::Node& node, core::FailurePtr& failure) override {
      // The usual one is small enough to need no allocation.
      failure ? progress_engine_.order([this, &node, failure] { half_.on_staged(node, failure); })
              : progress_engine_.order([this, &node] { half_.on_staged(node, nullptr); });
      return false;
    }

   private:
    ProgressEngine& progress_engine_;
    Half& half_;
  };
  /// Steps for the workers while they are busy.
  class Helper final : public core::Pollable {
   public:
    explicit Helper(ProgressEngine& progress_engine) : progress_engine_{progress_engine} {}

    core::Step step() override;
    bool has_work() const override { return progress_engine_.has_work(); }

    bool was_relieved() override;

    std::atomic<int> steps_under_way{0};
    /// The steps that any thread has taken, counted under the step lock, and that count at the last look.
    std::atomic<std::uint64_t> all_steps{0};
    std::uint64_t all_steps_seen = 0;

   private:
    ProgressEngine& progress_engine_;
  };
  using Command = std::function<void()>;
  using StepLock = core::DeferringMutex<core::SpinLock>;

  core::Action& for_new_node(core::Action& action) {
    ++shared_.unfinished_nodes;
    return action;
  }
  void order(Command command);
  bool run_commands();
  bool progress();
  /// Under the step lock. An exception ends the job.
  bool try_progress();
  /// Unlocks after a step, which starts the successors of the nodes that have ended.
  void end_step(std::unique_lock<StepLock>& lock);
  /// Takes a step even if nothing is pending, and then one more after `action`.
  void step_with(void (DeadlockDetector::*action)());
  void on_message(Rank peer, Reader message);
  std::int64_t posted_less_arrived(std::initializer_list<MessageKind> kinds) const;
  /// Collective. Returns once all such messages have arrived; none may be posted meanwhile.
  void drain(Purpose purpose, std::initializer_list<MessageKind> kinds);
  Status status(bool with_explanation) const;
  std::string explanation(const core::ProgressSnapshot& progress_snapshot) const;
  void on_deadlock(Failure failure);
  // Under the meeting mutex.
  void begin_meeting(Purpose purpose, Bytes value, Collectives::Combine combine);
  /// Empty if the meeting is still open after that many seconds.
  std::optional<Collectives::Outcome> await_meeting(double seconds);

  core::EventCount helper_event_count_;
  Helper helper_{*this};
  Transport& transport_;
  core::ProgressContext& progress_context_;
  /// Null until `attach`.
  core::Engine* engine_ = nullptr;
  std::atomic<bool> needs_caller_{true};

  core::SpinLock commands_lock_;
  std::vector<Command> commands_;
  std::atomic<bool> has_commands_{false};
  std::atomic<bool> is_open_{false};
  std::atomic<bool> is_moving_{false};
  /// All open nodes are receives of messages that have not been sent.
  std::atomic<bool> awaits_only_messages_{false};

  /// Guards the transport and the rest of this block.
  StepLock step_lock_;
  std::vector<core::Node*> awaiting_device_;
  std::vector<Command> running_;
  TransferState shared_;
  BroadcastTree broadcast_tree_;
  Outbox outbox_{shared_, broadcast_tree_};
  Inbox inbox_{shared_, broadcast_tree_};
  Collectives collectives_;
  DeadlockDetector deadlock_detector_;
  Shadows shadows_;
  /// Both are null until `attach`, which every rank calls before any submits a task.
  std::unique_ptr<Victim> victim_;
  std::unique_ptr<Thief> thief_;
  std::array<std::uint64_t, message_kinds> arrived_{};
  std::function<std::string()> last_call_;

  Relay<Outbox> send_{*this, outbox_};
  Relay<Inbox> receive_{*this, inbox_};

  std::mutex meeting_mutex_;
  enum class Leaving : std::uint8_t { not_yet, meeting, met } leaving_ = Leaving::not_yet;
  std::atomic<bool> has_outcome_{false};
  Collectives::Outcome published_;
};

}  // namespace orrery::mpi
