#include "transfer/inbox.hpp"

#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace orrery::mpi {
namespace {

using core::Datum;
using core::FailurePtr;
using core::Node;

/// With fewer, a tree is no faster than sending to each.
constexpr int fewest_ranks_for_trees = 4;
/// A lane lets payloads through until it holds this much: about a millisecond of copying.
constexpr std::size_t lane_bytes = 4 << 20;

bool has_contents(Form form) { return form != Form::poison && form != Form::unwritten; }

}  // namespace

Inbox::Inbox(TransferState& shared, BroadcastTree& broadcast_tree)
    : shared_{shared}, broadcast_tree_{broadcast_tree}, free_channels_(Transport::channels) {
  std::iota(free_channels_.begin(), free_channels_.end(), 0);
}

std::string Inbox::origin_of(const Rts& rts) const {
  return shared_.origins.text(rts.header.key.peer, rts.header.origin);
}

std::string Inbox::different_sizes(const Rts& rts, std::size_t here) const {
  return fmt::format("it has {} bytes there, for {}, and {} here", rts.header.bytes, origin_of(rts), here);
}

std::string Inbox::difference(const Node& node, const Rts& rts) const {
  const Datum& datum = datum_of(node);
  const std::size_t shape_bytes = datum.layout->variable_shape().size();
  // A wire form is measured later, and tagged data may have one on the other rank.
  const bool is_measured =
      form_of(node) == nullptr && (has_contents(rts.header.form) || !rts.header.key.handle.is_tagged());
  if (rts.shape.size() != shape_bytes || (shape_bytes == 0 && is_measured && rts.header.bytes != datum.bytes))
    return different_sizes(rts, datum.bytes);
  if (rts.header.signature == node.arguments_as<Transfer>().signature) return {};
  return fmt::format("it was sent for a different task, {}", origin_of(rts));
}

void Inbox::on_rts(Rts rts) {
  if (!rts.origin_text.empty())
    shared_.origins.learn(rts.header.key.peer, rts.header.origin, std::string{rts.origin_text});
  shared_.credits.on_return(rts.header.key.peer, rts.header.consumed);
  if (shared_.deadlock) return;
  if (rts.header.key.handle.is_tagged()) {
    for (auto& [receive, matched] : matcher_.on_rts(std::move(rts)))
      match_tagged(*receive, std::move(matched));
    return;
  }
  Incoming& incoming = incoming_[rts.header.key];
  const Rts& kept = incoming.rts.emplace(std::move(rts));
  if (incoming.node != nullptr) match(*incoming.node, kept);
}

void Inbox::on_ready(Node& node) {
  shared_.begin(node);
  if (shared_.deadlock) return shared_.end(node, shared_.deadlock);
  if (key_of(node).handle.is_tagged()) {
    if (auto rts = matcher_.on_receive(node)) match_tagged(node, std::move(*rts));
    return;
  }
  Incoming& incoming = incoming_[key_of(node)];
  incoming.node = &node;
  if (incoming.rts) match(node, *incoming.rts);
}

void Inbox::match_tagged(Node& node, Rts rts) {
  // The node takes the sender's key, although only one of the two may be a message.
  const bool is_message = key_of(node).handle.is_message();
  const TransferKey key = node.arguments_as<Transfer>().key = rts.header.key;
  if (is_message != key.handle.is_message()) is_message ? --shared_.open_messages : ++shared_.open_messages;
  if (Receipt* receipt = is_message ? node.arguments_as<MessageTransfer>().receipt : nullptr)
    *receipt = {key.peer, key.handle.index, rts.header.bytes};
  Incoming& incoming = incoming_[key];
  incoming.node = &node;
  match(node, incoming.rts.emplace(std::move(rts)));
}

FailurePtr Inbox::disagreement(const Node& node, const std::string& difference) const {
  const TransferKey& key = key_of(node);
  return shared_.local.failures->make(node,
                                      fmt::format("rank {} disagrees about {}: {}", key.peer,
                                                  key.handle.text(datum_of(node).name.made_at), difference));
}

void Inbox::match(Node& node, const Rts& rts) {
  const RtsHeader& header = rts.header;
  shared_.record(node, false, has_contents(header.form) ? header.bytes : 0);
  if (header.awaits_cts == 0)
    shared_.credits.consume(header.key.peer, Credits::cost(header.form, header.bytes));
  const std::string differs = difference(node, rts);
  const bool may_need_channel = header.form == Form::rendezvous || header.form == Form::lease;
  if (header.awaits_cts != 0 && (!may_need_channel || !differs.empty()))
    answer(header.key, no_channel, false);
  if (!differs.empty()) return end(node, disagreement(node, differs));

  switch (header.form) {
    case Form::poison:
      return take_poison(node, std::make_shared<Failure>(Reader{rts.attachment}.get_failure()));
    case Form::lease:
      if (take_lease(node, rts)) return;
      [[fallthrough]];
    case Form::rendezvous:
      if (!shared_.is_neighbour(header.key.peer)) return awaiting_channel_.push(&node);
      lanes_[header.key.peer].waiting.push(&node);
      return let_through(lanes_[header.key.peer]);
    case Form::unwritten: node.operands[0].mode = core::Mode::discard; [[fallthrough]];
    case Form::eager: return shared_.is_staged(node) ? on_staged(node, nullptr) : shared_.local.stage(node);
  }
}

void Inbox::take_poison(Node& node, const FailurePtr& poison) {
  if (node.name != migration) return end(node, poison);
  // To move data is not to use it, so the data stays poisoned, but nothing new has failed.
  Datum& datum = datum_of(node);
  datum.flaws.clear();
  datum.poison = poison;
  datum.written = true;
  node.role = detail::Role::hint;
  end(node, nullptr);
}

bool Inbox::take_lease(Node& node, const Rts& rts) {
  core::SharedHeap* heap = shared_.local.heap;
  std::byte* block =
      heap != nullptr ? heap->take(Reader{rts.attachment}.get<core::SharedHeap::Lease>()) : nullptr;
  if (block == nullptr && rts.header.awaits_cts == 0) throw Error{"shared memory that it had mapped is gone"};
  if (block == nullptr) return false;
  if (rts.header.awaits_cts != 0) answer(rts.header.key, lease_taken, false);
  incoming_.at(rts.header.key).leased = block;
  // The block takes the place of the datum's own, unless that is the program's memory.
  if (!datum_of(node).borrowed) node.operands[0].mode = core::Mode::discard;
  shared_.local.stage(node);
  return true;
}

void Inbox::use_lease(Incoming& incoming, const FailurePtr& failure) {
  Node& node = *incoming.node;
  Datum& datum = datum_of(node);
  node.operands[0].mode = core::Mode::write;
  if (failure || datum.borrowed || !shared_.local.adopt(datum, incoming.leased)) {
    if (!failure) {
      shared_.local.provide_block(datum);
      std::copy_n(incoming.leased, datum.bytes, buffer_for(incoming).begin());
    }
    shared_.local.heap->release(incoming.leased);
  }
  if (failure) return end(node, failure);
  bytes_shared_ += datum.bytes;
  unpack_and_end(node);
}

void Inbox::let_through(Lane& lane) {
  for (; !lane.waiting.empty() && lane.bytes_let_through < lane_bytes; lane.waiting.pop()) {
    Incoming& incoming = incoming_.at(key_of(*lane.waiting.top()));
    incoming.is_in_lane = true;
    lane.bytes_let_through += incoming.rts.value().header.bytes;
    awaiting_channel_.push(incoming.node);
  }
}

void Inbox::clear_to_send() {
  for (auto& [receive, matched] : matcher_.retry_unknown_spaces()) match_tagged(*receive, std::move(matched));
  while (!awaiting_channel_.empty() && !free_channels_.empty()) {
    Node& node = *awaiting_channel_.top();
    awaiting_channel_.pop();
    Incoming& incoming = incoming_.at(key_of(node));
    incoming.channel = free_channels_.back();
    free_channels_.pop_back();
    const Rts& rts = incoming.rts.value();
    const bool suits_device = shared_.local.devices.size() == 1 && rts.shape.empty() && rts.flaws.empty() &&
                              form_of(node) == nullptr && rts.header.bytes > eager_limit;
    if (suits_device) ++shared_.moving;  // So that a slow allocation is not taken for a deadlock.
    suits_device ? shared_.local.stage_on_device(node) : shared_.local.stage(node);
  }
}

void Inbox::on_device_block(Node& node, std::byte* block) {
  --shared_.moving;
  if (block == nullptr) return shared_.local.stage(node);
  const Incoming& incoming = incoming_.at(key_of(node));
  const RtsHeader& header = incoming.rts.value().header;
  receive({&node, {block, header.bytes}, true}, incoming.channel, header);
}

void Inbox::on_staged(Node& node, const FailurePtr& failure) {
  Incoming& incoming = incoming_.at(key_of(node));
  if (incoming.leased != nullptr) return use_lease(incoming, failure);
  const bool is_granted = incoming.channel != no_channel;
  const auto end_unreceived = [&](const FailurePtr& outcome) {
    if (is_granted) answer(key_of(node), no_channel, false);
    end(node, outcome);
  };
  if (failure || node.operands[0].discards()) return end_unreceived(failure);

  const Rts& rts = incoming.rts.value();
  if (const WireForm* form = form_of(node)) {
    if (const auto bytes = form->bytes_to_receive(datum_of(node)); bytes && *bytes != rts.header.bytes)
      return end_unreceived(disagreement(node, different_sizes(rts, *bytes)));
  }
  if (!rts.shape.empty()) {
    std::ranges::copy(rts.shape, datum_of(node).layout->variable_shape().begin());
    datum_of(node).layout->reallocate();
  }
  const auto buffer = buffer_for(incoming);
  if (is_granted) return receive({&node, buffer}, incoming.channel, rts.header);
  std::ranges::copy(rts.attachment, buffer.begin());
  unpack_and_end(node);
}

std::span<std::byte> Inbox::buffer_for(Incoming& incoming) {
  Datum& datum = datum_of(*incoming.node);
  const std::size_t bytes = incoming.rts.value().header.bytes;
  const WireForm* form = form_of(*incoming.node);
  std::byte* in_place = form != nullptr ? form->landing(datum) : datum.host.load();
  return in_place != nullptr ? std::span{in_place, bytes} : incoming.packed.emplace(bytes);
}

void Inbox::receive(Landing landing, int channel, const RtsHeader& rts) {
  const Transport::Position position = shared_.transport.position();
  const bool on_one_host = shared_.is_neighbour(rts.key.peer);
  // Within a host the receiver does the copying, so a tree gains nothing. A rank that makes progress only
  // inside the program's calls would hold up those behind it.
  const bool relays = !on_one_host && !landing.is_on_device && rts.bytes > eager_limit &&
                      position.ranks >= fewest_ranks_for_trees && !shared_.transport.needs_caller();
  landing.messages_to_come = relays ? 2 : 1;
  const std::span buffer = landing.buffer;
  landings_[channel] = std::move(landing);
  shared_.begin_move();
  const bool is_timed = shared_.moving == 1 && rts.bytes > eager_limit;
  shared_.transport.receive(relays ? Transport::any_peer : rts.key.peer, channel, buffer,
                            [=, this, number = shared_.moves_begun, start = shared_.clock.now()] {
                              if (is_timed && number == shared_.moves_begun) {
                                shared_.local.record_time(on_one_host, buffer.size(),
                                                          shared_.clock.now() - start);
                              }
                              on_arrival(channel);
                            });
  answer(rts.key, channel, relays);
}

void Inbox::on_route(Reader message) {
  const int channel = message.get<std::int32_t>();
  landings_.at(channel).route = message.get_list<std::vector<Stop>>();
  on_arrival(channel);
}

void Inbox::on_arrival(int channel) {
  Landing& landing = landings_[channel];
  if (--landing.messages_to_come != 0) return;
  --shared_.moving;
  if (!landing.route.empty()) pass_on(landing.buffer, landing.route);
  if (landing.is_on_device) {
    shared_.local.devices.front()->finish(*landing.node);
    bytes_to_device_ += landing.buffer.size();
  }
  unpack_and_end(*landing.node);
}

/// From a copy, so that this rank's tasks need not wait for the others.
void Inbox::pass_on(std::span<const std::byte> payload, std::span<const Stop> route) {
  // In a prediction nobody reads it.
  const bool is_copied = !shared_.local.is_predicted;
  const auto copy =
      std::make_shared<const Bytes>(payload.begin(), is_copied ? payload.end() : payload.begin());
  bytes_relayed_ += payload.size() * route.size();
  shared_.begin_move();
  broadcast_tree_.send(copy.get(), is_copied ? *copy : payload, route, [this, copy] { --shared_.moving; });
}

void Inbox::unpack_and_end(Node& node) {
  const Incoming& incoming = incoming_.at(key_of(node));
  if (const core::Flaws& flaws = incoming.rts.value().flaws; !flaws.empty()) {
    node.role = detail::Role::copy;
    core::set_flaws(datum_of(node), flaws);
  }
  if (const auto& packed = incoming.packed) {
    if (const WireForm* form = form_of(node)) {
      form->unpack(datum_of(node), *packed);
    } else if (!packed->empty() && !datum_of(node).is_write_protected) {
      datum_of(node).layout->unpack_home(packed->data());
    }
  }
  end(node, nullptr);
}

void Inbox::end(Node& node, const FailurePtr& failure) {
  const auto entry = incoming_.extract(key_of(node));
  const Incoming& incoming = entry.mapped();
  if (incoming.channel != no_channel) free_channels_.push_back(incoming.channel);
  if (incoming.is_in_lane) {
    Lane& lane = lanes_.at(entry.key().peer);
    lane.bytes_let_through -= incoming.rts.value().header.bytes;
    let_through(lane);
  }
  shared_.end(node, failure);
}

void Inbox::answer(const TransferKey& key, int channel, bool relays) {
  const Cts cts{key, shared_.credits.consumed(key.peer), channel, relays ? 1 : 0};
  shared_.transport.post(key.peer, Writer{}.put(MessageKind::cts).put(cts).take());
}

void Inbox::give_up() {
  for (Node* receive : matcher_.take_receives()) shared_.end(*receive, shared_.deadlock);
  for (const auto& [key, incoming] : std::exchange(incoming_, {})) {
    if (incoming.node != nullptr) shared_.end(*incoming.node, shared_.deadlock);
  }
}

std::string Inbox::unclaimed_rts() const {
  const Rts* rts = matcher_.unclaimed_rts();
  for (auto entry = incoming_.begin(); rts == nullptr && entry != incoming_.end(); ++entry) {
    if (const Incoming& incoming = entry->second; incoming.node == nullptr && incoming.rts)
      rts = &*incoming.rts;
  }
  if (rts == nullptr) return {};
  const TransferKey& key = rts->header.key;
  return fmt::format("rank {} has sent {} for {}, and rank {} has not taken it", key.peer, key.handle.text(),
                     origin_of(*rts), shared_.transport.position().rank);
}

void Inbox::forget_rts_messages() {
  std::erase_if(incoming_, [](const auto& entry) { return entry.second.node == nullptr; });
}

void Inbox::count(Statistics& statistics) const {
  statistics.bytes_shared = bytes_shared_;
  statistics.bytes_relayed = bytes_relayed_;
  statistics.bytes_received_on_devices = bytes_to_device_;
}

}  // namespace orrery::mpi
