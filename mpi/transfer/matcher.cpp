#include "transfer/matcher.hpp"

#include <utility>

namespace orrery::mpi {
namespace {

const HandleId& id_of(const core::Node& node) { return node.arguments_as<Transfer>().key.handle; }

}  // namespace

std::vector<Matcher::Match> Matcher::on_rts(Rts rts) {
  const TransferKey key = rts.header.key;
  Sender& sender = senders_[key.peer];
  sender.early.emplace(key.number, std::move(rts));

  std::vector<Match> matches;
  while (const auto entry = sender.early.extract(sender.next)) {
    ++sender.next;
    Rts& next = entry.mapped();
    const Origin origin{key.peer, next.header.key.handle.collection & HandleId::communicator};
    if (const auto communicator = untranslated_.contains(origin) ? std::nullopt : translate(origin)) {
      deliver(std::move(next), *communicator, matches);
    } else {
      untranslated_[origin].push_back(std::move(next));
    }
  }
  return matches;
}

std::vector<Matcher::Match> Matcher::retry_unknown_spaces() {
  std::vector<Match> matches;
  for (auto entry = untranslated_.begin(); entry != untranslated_.end();) {
    if (const auto communicator = translate(entry->first)) {
      for (Rts& rts : entry->second) deliver(std::move(rts), *communicator, matches);
      entry = untranslated_.erase(entry);
    } else {
      ++entry;
    }
  }
  return matches;
}

std::optional<std::uint64_t> Matcher::translate(const Origin& origin) const {
  if (translator_) return translator_(origin.first, origin.second);
  // A peer that has started first may send before the translator is set. Only 0 means the same everywhere.
  return origin.second == 0 ? std::optional{origin.second} : std::nullopt;
}

void Matcher::deliver(Rts rts, std::uint64_t communicator, std::vector<Match>& matches) {
  const TransferKey& key = rts.header.key;
  const Address address{(key.handle.space() & ~HandleId::communicator) | communicator, key.handle.index,
                        key.peer};
  if (core::Node* receive = take_receive_for(address, key.handle)) {
    matches.push_back({receive, std::move(rts)});
  } else {
    rts_messages_.emplace(address, Arrival{++arrivals_, std::move(rts)});
  }
}

const Rts* Matcher::unclaimed_rts() const {
  if (!rts_messages_.empty()) return &rts_messages_.begin()->second.rts;
  return untranslated_.empty() ? nullptr : &untranslated_.begin()->second.front();
}

core::Node* Matcher::take_receive_for(const Address& exact, const HandleId& sent) {
  const auto [space, tag, sender] = exact;
  auto oldest = receives_.end();
  for (const Address& address : {Address{space, tag, sender}, Address{space, tag, any_sender},
                                 Address{space, any_tag, sender}, Address{space, any_tag, any_sender}}) {
    auto first = receives_.lower_bound(address);
    while (first != receives_.end() && first->first == address && !sent.may_match(id_of(*first->second)))
      ++first;
    if (first == receives_.end() || first->first != address) continue;
    if (oldest == receives_.end() || first->second->serial < oldest->second->serial) oldest = first;
  }
  if (oldest == receives_.end()) return nullptr;
  if (id_of(*oldest->second).is_message()) --message_receives_;
  return receives_.extract(oldest).mapped();
}

std::optional<Rts> Matcher::on_receive(core::Node& receive) {
  const TransferKey& key = receive.arguments_as<Transfer>().key;
  const Address wanted{key.handle.space(), key.handle.index, key.peer};
  const auto [space, tag, sender] = wanted;
  const bool is_exact = tag != any_tag && sender != any_sender;
  auto oldest = rts_messages_.end();
  // Each wildcard sorts before all that it stands for.
  for (auto entry = rts_messages_.lower_bound(wanted); entry != rts_messages_.end(); ++entry) {
    const auto [its_space, its_tag, its_sender] = entry->first;
    if (its_space != space || (tag != any_tag && its_tag != tag)) break;
    if (is_exact && its_sender != sender) break;
    if (!key.handle.may_match(entry->second.rts.header.key.handle)) continue;
    if ((sender == any_sender || its_sender == sender) &&
        (oldest == rts_messages_.end() || entry->second.number < oldest->second.number))
      oldest = entry;
    if (is_exact) break;
  }
  if (oldest != rts_messages_.end()) return std::move(rts_messages_.extract(oldest).mapped().rts);
  if (key.handle.is_message()) ++message_receives_;
  receives_.emplace(wanted, &receive);
  return std::nullopt;
}

std::vector<core::Node*> Matcher::take_receives() {
  std::vector<core::Node*> receives;
  for (const auto& [address, receive] : std::exchange(receives_, {})) receives.push_back(receive);
  message_receives_ = 0;
  return receives;
}

}  // namespace orrery::mpi
