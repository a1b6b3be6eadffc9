#include "transfer/broadcast_tree.hpp"

#include <gmock/gmock.h>

#include <array>
#include <deque>
#include <utility>

namespace orrery::mpi {
namespace {

/// Notes the stops that each send serves, itself or by its route.
struct Routes final : Transport {
  void start_message(Rank peer, Bytes message) override {
    Reader reader{message};
    reader.get<MessageKind>();
    reached.push_back({peer, reader.get<std::int32_t>()});
    for (const Stop& stop : reader.get_list<std::vector<Stop>>()) reached.push_back(stop);
  }
  void send(Rank, int, std::span<const std::byte>, OnDone done) override {
    sending.push_back(std::move(done));
  }

  Position position() const override { return {}; }
  bool reaches(DeviceKind) const override { return false; }
  void receive(Rank, int, std::span<std::byte>, OnDone) override {}
  bool poll(const OnMessage&) override { return false; }
  bool is_quiet() const override { return sending.empty(); }
  double time_exchange(std::span<const std::byte>, std::span<std::byte>, bool) override { return 0; }
  void end_job(std::string_view) override {}

  std::vector<Stop> reached;
  std::deque<OnDone> sending;
};

TEST(BroadcastTree, ReachesEachStopOnceAlsoWhereOneRankHasSeveral) {
  Routes routes;
  BroadcastTree broadcast_tree{routes};
  const std::array payload{std::byte{1}};
  std::vector<Stop> stops;
  int done = 0;
  for (int channel = 0; channel < 9; ++channel) {
    stops.push_back({Rank{1 + channel / 4}, channel});
    broadcast_tree.send(&payload, payload, {&stops.back(), 1}, [&] { ++done; });
  }
  for (; !routes.is_quiet(); routes.sending.pop_front()) routes.sending.front()();
  EXPECT_EQ(routes.reached, stops);
  EXPECT_EQ(done, 9);
}

}  // namespace
}  // namespace orrery::mpi
