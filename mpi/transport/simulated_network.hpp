#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <vector>

#include "progress/clock.hpp"
#include "transport/transport.hpp"

namespace orrery::mpi {

struct NetworkSpec {
  double latency = 2e-6;
  double bytes_per_second = 1e10;
  /// Each delivery takes its nominal time, stretched by a random factor from 1 to 1 + `jitter`, so that
  /// messages overtake each other.
  double jitter = 0;
  std::uint64_t seed = 0;
  /// If not 0, it reaches simulated accelerators, and its probe gives this rate for their memory.
  double device_bytes_per_second = 0;
  /// Neighbouring ranks share a host, and its one link to the others.
  int ranks_per_host = 1;
  double latency_within_host = 1e-6;
  double bytes_per_second_within_host = 1e10;
  /// For a prediction: payloads take their time, but are not copied.
  bool is_hollow = false;
};

/// Joins ranks in one process. A payload is read only when it is delivered, so a sender that changes it too
/// early gives a wrong answer. It must outlive its transports.
class SimulatedNetwork {
 public:
  SimulatedNetwork(int ranks, const NetworkSpec& spec, core::Clock& clock)
      : spec_{spec}, clock_{clock}, random_{spec.seed}, mailboxes_(ranks) {}

  std::unique_ptr<Transport> connect(int rank);

 private:
  class Endpoint;
  using Delivery = std::function<void(const Transport::OnMessage&)>;
  struct Receive {
    std::span<std::byte> payload;
    Transport::OnDone done;
  };
  struct Mailbox {
    std::multimap<double, Delivery> by_time;
    std::map<int, Receive> by_channel;
    /// A host sends one payload at a time; this is kept for its first rank.
    double sends_until = 0;
    /// Within a host, the receiver copies one at a time.
    double copies_until = 0;
  };

  int host_of(int rank) const { return rank - rank % spec_.ranks_per_host; }
  void deliver(int from, int to, std::size_t bytes, Delivery delivery, bool is_payload = false);

  NetworkSpec spec_;
  core::Clock& clock_;
  std::mutex mutex_;
  std::mt19937_64 random_;
  std::vector<Mailbox> mailboxes_;
};

}  // namespace orrery::mpi
