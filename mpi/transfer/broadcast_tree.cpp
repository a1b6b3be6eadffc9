#include "transfer/broadcast_tree.hpp"

namespace orrery::mpi {

void BroadcastTree::send(Group group, std::span<const std::byte> payload, std::span<const Stop> stops,
                         const Transport::OnDone& done) {
  const auto [entry, is_idle] = groups_.try_emplace(group);
  for (const Stop& stop : stops)
    entry->second.push_back({stop, payload, &stop == &stops.back() ? done : nullptr});
  if (is_idle) send_next(group);
}

void BroadcastTree::send_next(Group group) {
  std::deque<Waiting>& waiting = groups_.at(group);
  const Waiting head = waiting.front();
  std::vector<Stop> route;
  std::vector<Transport::OnDone> served;
  for (std::size_t count = (waiting.size() + 1) / 2; count != 0; --count, waiting.pop_front()) {
    if (waiting.front().stop != head.stop) route.push_back(waiting.front().stop);
    if (waiting.front().done) served.push_back(std::move(waiting.front().done));
  }
  transport_.post(head.stop.rank,
                  Writer{}.put(MessageKind::route).put(head.stop.channel).put_list(route).take());
  transport_.send(head.stop.rank, head.stop.channel, head.payload, [this, group, served = std::move(served)] {
    if (groups_.at(group).empty()) {
      groups_.erase(group);
    } else {
      send_next(group);
    }
    for (const Transport::OnDone& done : served) done();
  });
}

}  // namespace orrery::mpi
