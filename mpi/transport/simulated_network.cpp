#include "transport/simulated_network.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/messages.hpp"

namespace orrery::mpi {

class SimulatedNetwork::Endpoint final : public Transport {
 public:
  Endpoint(SimulatedNetwork& network, int rank) : network_{network}, rank_{rank} {}

  Position position() const override {
    return {.rank = rank_,
            .ranks = static_cast<int>(network_.mailboxes_.size()),
            .host = network_.host_of(rank_)};
  }

  bool reaches(DeviceKind kind) const override {
    return kind == DeviceKind::simulated && network_.spec_.device_bytes_per_second != 0;
  }

  double time_exchange(std::span<const std::byte> out, std::span<std::byte> /*in*/, bool on_device) override {
    const NetworkSpec& spec = network_.spec_;
    return spec.latency + static_cast<double>(out.size()) /
                              (on_device ? spec.device_bytes_per_second : spec.bytes_per_second);
  }

  void start_message(Rank peer, Bytes message) override {
    const std::size_t bytes = message.size();
    network_.deliver(rank_, peer, bytes,
                     [from = rank_, message = std::move(message)](const OnMessage& on_message) {
                       on_message(from, message);
                     });
  }

  void send(Rank peer, int channel, std::span<const std::byte> payload, OnDone done) override {
    network_.deliver(
        rank_, peer, payload.size(),
        [=, this](const OnMessage&) {
          // This runs in the peer's poll, which alone touches the peer's receives.
          const auto posted = network_.mailboxes_[peer].by_channel.extract(channel);
          if (!posted || posted.mapped().payload.size() != payload.size())
            abort("a payload matches no receive");
          if (!network_.spec_.is_hollow) std::ranges::copy(payload, posted.mapped().payload.begin());
          network_.deliver(peer, rank_, 0, [done](const OnMessage&) { done(); });
          posted.mapped().done();
        },
        true);
  }

  void receive(Rank /*peer*/, int channel, std::span<std::byte> payload, OnDone done) override {
    if (!network_.mailboxes_[rank_].by_channel.emplace(channel, Receive{payload, std::move(done)}).second) {
      abort("two receives share a channel");
    }
  }

  bool poll(const OnMessage& on_message) override {
    auto& by_time = network_.mailboxes_[rank_].by_time;
    for (bool delivered = false;; delivered = true) {
      std::unique_lock lock{network_.mutex_};
      if (by_time.empty() || by_time.begin()->first > network_.clock_.now()) return delivered;
      const auto due = by_time.extract(by_time.begin());
      lock.unlock();
      due.mapped()(on_message);
    }
  }

  bool is_quiet() const override { return true; }

  void end_job(std::string_view reason) override {
    core::warn(reason);
    std::abort();
  }

 private:
  SimulatedNetwork& network_;
  Rank rank_;
};

std::unique_ptr<Transport> SimulatedNetwork::connect(int rank) {
  return std::make_unique<Endpoint>(*this, rank);
}

void SimulatedNetwork::deliver(int from, int to, std::size_t bytes, Delivery delivery, bool is_payload) {
  const std::scoped_lock lock{mutex_};
  const bool is_near = from != to && host_of(from) == host_of(to);
  const double stretch = 1 + spec_.jitter * std::generate_canonical<double, 53>(random_);
  const double moving =
      static_cast<double>(bytes) / (is_near ? spec_.bytes_per_second_within_host : spec_.bytes_per_second);
  double start = clock_.now();
  if (is_payload) {
    double& busy_until = is_near ? mailboxes_[to].copies_until : mailboxes_[host_of(from)].sends_until;
    start = std::max(start, busy_until);
    busy_until = start + moving;
  }
  const double time = start + ((is_near ? spec_.latency_within_host : spec_.latency) + moving) * stretch;
  mailboxes_[to].by_time.emplace(time, std::move(delivery));
  clock_.set_alarm_for(to, time);
}

}  // namespace orrery::mpi
