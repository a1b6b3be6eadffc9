#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "interfaces/clock.hpp"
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
};

/// Joins ranks in one process, each as a host of its own. A payload is read only when it is delivered, so a
/// sender that changes it too early gives a wrong answer. It must outlive its transports.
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
    /// A rank sends one payload at a time.
    double sends_until = 0;
  };

  /// `sender` is given for a payload.
  void deliver(int rank, std::size_t bytes, Delivery delivery, std::optional<int> sender = {});

  NetworkSpec spec_;
  core::Clock& clock_;
  std::mutex mutex_;
  std::mt19937_64 random_;
  std::vector<Mailbox> mailboxes_;
};

}  // namespace orrery::mpi
