#pragma once

#include <mpi.h>

#include <atomic>
#include <deque>
#include <memory>
#include <thread>
#include <unordered_map>
#include <vector>

#include "transport/host_rings.hpp"

namespace orrery::mpi {

/// A transport on a duplicate of a communicator. It uses tags up to `channels + 1`, keeps no receive posted
/// while idle, and ends the job if MPI reports an error.
class MpiTransport final : public Transport {
 public:
  static constexpr std::size_t largest_chunk = 1 << 30;

  /// Collective. Payloads go in pieces of at most `chunk_bytes`, since MPI counts are ints.
  explicit MpiTransport(MPI_Comm ranks, std::size_t chunk_bytes = largest_chunk);
  /// Selects a transport that any thread drives at every thread level, for a front end whose programs count
  /// on transfers to advance by themselves.
  struct InBackground {};
  MpiTransport(MPI_Comm ranks, InBackground /*unused*/);
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override;

  Position position() const override { return position_; }
  bool needs_caller() const override { return needs_caller_; }
  bool is_usable_here() const override { return !needs_caller_ || std::this_thread::get_id() == caller_; }

  void open() override;
  void close() override;
  bool is_open() const override { return !is_closed_; }
  bool detach() override;
  bool is_detached() const { return is_detached_; }
  /// Lets the runtime leave the other ranks first.
  void close_for_finalise();

  bool share_memory() override;
  bool reaches(DeviceKind kind) const override;
  void send(Rank peer, int channel, std::span<const std::byte> payload, OnDone done) override;
  void receive(Rank peer, int channel, std::span<std::byte> payload, OnDone done) override;
  bool poll(const OnMessage& on_message) override;
  bool is_quiet() const override { return requests_.empty(); }
  void end_job(std::string_view reason) override;
  double time_exchange(std::span<const std::byte> out, std::span<std::byte> in, bool on_device) override;

 private:
  struct Operation {
    std::size_t open_requests = 0;
    OnDone done;
    Bytes message;
    Rank sender{-1};    ///< For a message that is arriving.
    Rank receiver{-1};  ///< For one that is leaving.
  };

  /// The messages for one rank. Each poll visits every request, so only a few are given to MPI at a time.
  struct Queue {
    int leaving = 0;
    std::deque<Bytes> waiting;
  };

  void connect(MPI_Comm ranks);
  /// Small messages mostly end at once, and then need no `Operation`.
  bool has_ended(MPI_Request& request);
  void send_message(Rank peer, Queue& queue, Bytes message);
  void send_waiting(Rank peer, Queue& queue);
  void start_message(Rank peer, Bytes message) override;
  /// False for the transfers that a program has left behind at exit. Any other use after `close` ends the
  /// job.
  bool may_call_mpi();
  void check(int result, const char* call);
  MPI_Request* add_request(const std::shared_ptr<Operation>& operation);
  template <class Byte, class Start>
  void start_chunks(std::span<Byte> payload, OnDone done, Start start);
  bool accept_messages(const OnMessage& on_message);
  bool is_probe_due();

  MPI_Comm ranks_ = MPI_COMM_NULL;
  /// Those of this host, as a communicator and in rising order.
  MPI_Comm host_ = MPI_COMM_NULL;
  std::vector<int> neighbours_;
  /// Null unless they all reach each other so.
  std::unique_ptr<HostRings> rings_;
  bool spans_job_;
  std::atomic<bool> is_closed_{false};
  std::atomic<bool> is_detached_{false};
  std::size_t chunk_bytes_ = largest_chunk;
  Position position_;
  bool needs_caller_ = false;
  std::thread::id caller_ = std::this_thread::get_id();

  std::vector<MPI_Request> requests_;
  std::vector<std::shared_ptr<Operation>> operations_;  ///< One for each request.
  std::vector<int> ended_;
  /// Never read: GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
  std::vector<MPI_Status> statuses_;
  /// When the latest probe began, if it found no message; otherwise 0.
  double last_empty_probe_ = 0;
  Bytes arriving_;
  std::unordered_map<int, Queue> queues_;
};

}  // namespace orrery::mpi
