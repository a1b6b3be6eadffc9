#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <string_view>

#include <array>

#include <orrery/machine.hpp>

#include "transport/wire.hpp"

namespace orrery::mpi {

/// Moves bytes between ranks. Only the collective calls wait, and nothing arrives in any promised
/// order. One thread at a time calls it.
class Transport {
 public:
  /// A rank has at most this many payloads arriving at once, each on its own channel.
  static constexpr int channels = 16;
  static constexpr Rank any_peer{-1};

  struct Position {
    Rank rank{0};
    int ranks = 1;
    /// The lowest rank on this host.
    int host = 0;
    /// How many processes mpirun started on this host, in this communicator or not; 0 without mpirun.
    int launched_on_host = 0;
  };
  using OnMessage = std::function<void(Rank peer, std::span<const std::byte> message)>;
  using OnDone = std::function<void()>;

  virtual ~Transport() = default;

  virtual Position position() const = 0;
  /// Whether one thread of the program is the only one that may call.
  virtual bool needs_caller() const { return false; }
  virtual bool is_usable_here() const { return true; }

  /// Collective, and the first call of a runtime: waits for the other ranks.
  virtual void open() {}
  /// After it, nothing may be sent or polled.
  virtual void close() {}
  /// False after `close`.
  virtual bool is_open() const { return true; }
  /// The action runs if the program shuts the network down, or exits, while the transport is open. It may
  /// still use the transport. Set it before any other thread does.
  void before_shutdown(std::function<void()> action) { before_shutdown_ = std::move(action); }

  /// Asks to leave the transport to a background thread that will soon destroy it, while the program goes on
  /// and may use the network itself. If that is safe, it returns true, and a shutdown of the network then
  /// waits for the destruction.
  virtual bool detach() { return false; }

  /// Collective among the ranks of a host, and it waits: lets their messages go through shared memory.
  /// Returns false, on all of them, if they cannot map each other's.
  virtual bool share_memory() { return true; }

  /// Whether a payload may lie in the memory of such an accelerator.
  virtual bool reaches(DeviceKind kind) const = 0;

  void post(Rank peer, Bytes message) {
    ++posted_[std::to_integer<std::size_t>(message.front())];
    start_message(peer, std::move(message));
  }
  std::uint64_t posted(MessageKind kind) const { return posted_[static_cast<std::size_t>(kind)]; }
  /// Both ends give the same size, and the receiver is first. The memory is in use until `done`.
  virtual void send(Rank peer, int channel, std::span<const std::byte> payload, OnDone done) = 0;
  virtual void receive(Rank peer, int channel, std::span<std::byte> payload, OnDone done) = 0;

  /// Delivers messages and calls the `done` functions, which may call the transport in turn.
  /// Returns whether anything happened.
  virtual bool poll(const OnMessage& on_message) = 0;
  /// Whether everything started here has ended, so that the peers need no more polls from this rank.
  virtual bool is_quiet() const = 0;

  /// Prints the reason and ends the job on all ranks. Any thread may call it.
  [[noreturn]] void abort(std::string_view reason) {
    if (before_abort_) before_abort_();
    end_job(reason);
    std::terminate();
  }
  /// Before any other thread uses the transport.
  void before_abort(std::function<void()> action) { before_abort_ = std::move(action); }

  /// Collective, and it waits: the seconds to swap payloads with distant ranks.
  virtual double time_exchange(std::span<const std::byte> out, std::span<std::byte> in, bool on_device) = 0;

 protected:
  void announce_shutdown() const {
    if (before_shutdown_) before_shutdown_();
  }

 private:
  virtual void start_message(Rank peer, Bytes message) = 0;
  virtual void end_job(std::string_view reason) = 0;

  std::array<std::uint64_t, message_kinds> posted_{};
  std::function<void()> before_abort_;
  std::function<void()> before_shutdown_;
};

}  // namespace orrery::mpi
