#include "inbox.hpp"

#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "rank_links.hpp"

namespace orrery::mpi {
namespace {

using core::Datum;
using core::FailurePtr;
using core::Node;

/// With fewer, a tree is no faster than sending to each.
constexpr int fewest_ranks_for_trees = 4;

/// Empty if both ranks mean the same transfer.
std::string difference(const Node& node, const Offer& offer) {
  const Datum& datum = datum_of(node);
  const std::size_t shape_bytes = datum.layout->variable_shape().size();
  if (offer.shape.size() != shape_bytes || (shape_bytes == 0 && offer.header.bytes != datum.bytes)) {
    return fmt::format("it has {} bytes there, for {}, and {} here", offer.header.bytes, offer.origin(),
                       datum.bytes);
  }
  if (offer.header.signature == node.arguments_as<Transfer>().signature) return {};
  return fmt::format("it was sent for a different task, {}", offer.origin());
}

}  // namespace

Inbox::Inbox(Line& line, Fanout& fanout) : line_{line}, fanout_{fanout}, free_channels_(Transport::channels) {
  std::iota(free_channels_.begin(), free_channels_.end(), 0);
}

void Inbox::on_offer(Offer offer) {
  line_.credits.on_return(offer.header.key.peer, offer.header.consumed);
  if (line_.deadlock) return;
  Incoming& incoming = incoming_[offer.header.key];
  const Offer& kept = incoming.offer.emplace(std::move(offer));
  if (incoming.node != nullptr) match(*incoming.node, kept);
}

void Inbox::on_ready(Node& node) {
  ++line_.open_nodes;
  if (line_.deadlock) return line_.end(node, line_.deadlock);
  Incoming& incoming = incoming_[key_of(node)];
  incoming.node = &node;
  if (incoming.offer) match(node, *incoming.offer);
}

void Inbox::match(Node& node, const Offer& offer) {
  const OfferHeader& header = offer.header;
  if (header.awaits_grant == 0)
    line_.credits.consume(header.key.peer, Credits::cost(header.form, header.bytes));
  const std::string differs = difference(node, offer);
  if (header.awaits_grant != 0 && (header.form != Form::on_request || !differs.empty()))
    answer(header.key, no_channel, false);
  if (!differs.empty()) {
    return end(node, line_.engine->failures().make(
                         node, fmt::format("rank {} disagrees about {}: {}", header.key.peer,
                                           datum_of(node).name.text(), differs)));
  }
  switch (header.form) {
    case Form::poison: return end(node, std::make_shared<Failure>(Reader{offer.attachment}.get_failure()));
    case Form::on_request: return awaiting_channel_.push(&node);
    case Form::unwritten: node.operands[0].mode = core::Mode::discard; [[fallthrough]];
    case Form::attached: return line_.engine->stage(node);
  }
}

void Inbox::grant() {
  while (!awaiting_channel_.empty() && !free_channels_.empty()) {
    Node& node = *awaiting_channel_.top();
    awaiting_channel_.pop();
    Incoming& incoming = incoming_.at(key_of(node));
    incoming.channel = free_channels_.back();
    free_channels_.pop_back();
    const Offer& offer = incoming.offer.value();
    const bool suits_device = line_.device && offer.shape.empty() && offer.header.bytes > largest_attachment;
    if (std::byte* block =
            suits_device ? line_.engine->coherence().begin_outside_write(node, *line_.device) : nullptr) {
      receive({&node, {block, offer.header.bytes}, line_.device}, incoming.channel, offer.header);
    } else {
      line_.engine->stage(node);
    }
  }
}

void Inbox::on_staged(Node& node, const FailurePtr& failure) {
  Incoming& incoming = incoming_.at(key_of(node));
  const bool is_granted = incoming.channel != no_channel;
  if (failure || node.operands[0].discards()) {
    if (is_granted) answer(key_of(node), no_channel, false);
    return end(node, failure);
  }
  const Offer& offer = incoming.offer.value();
  if (!offer.shape.empty()) {
    std::ranges::copy(offer.shape, datum_of(node).layout->variable_shape().begin());
    datum_of(node).layout->reallocate();
  }
  const auto buffer = packed_form(datum_of(node), incoming.packed);
  if (is_granted) return receive({&node, buffer}, incoming.channel, offer.header);
  std::ranges::copy(offer.attachment, buffer.begin());
  unpack_and_end(node);
}

void Inbox::receive(Landing landing, int channel, const OfferHeader& offer) {
  const Transport::Position position = line_.transport.position();
  const bool on_one_host = offer.host == position.host;
  // Within a host the receiver does the copying, so a tree gains nothing. A rank that makes progress only
  // inside the program's calls would hold up those behind it.
  const bool relays = !on_one_host && !landing.device && offer.bytes > largest_attachment &&
                      position.ranks >= fewest_ranks_for_trees && !line_.transport.needs_caller();
  landing.messages_to_come = relays ? 2 : 1;
  const std::span buffer = landing.buffer;
  landings_[channel] = std::move(landing);
  line_.begin_move();
  core::Clock& clock = line_.engine->lobby().driver();
  const bool is_timed = line_.moving == 1 && offer.bytes > largest_attachment;
  line_.transport.receive(relays ? Transport::any_peer : offer.key.peer, channel, buffer,
                          [=, this, &clock, number = line_.moves_begun, start = clock.now()] {
                            if (is_timed && number == line_.moves_begun) {
                              line_.engine->forecast().estimator().record(rank_link(on_one_host),
                                                                          buffer.size(), clock.now() - start);
                            }
                            on_arrival(channel);
                          });
  answer(offer.key, channel, relays);
}

void Inbox::on_route(Reader message) {
  const int channel = message.get<std::int32_t>();
  landings_.at(channel).route = message.get_list<std::vector<Stop>>();
  on_arrival(channel);
}

void Inbox::on_arrival(int channel) {
  Landing& landing = landings_[channel];
  if (--landing.messages_to_come != 0) return;
  --line_.moving;
  if (!landing.route.empty()) pass_on(landing.buffer, landing.route);
  if (landing.device) {
    line_.engine->coherence().finish(*landing.node, *landing.device);
    bytes_to_device_ += landing.buffer.size();
  }
  unpack_and_end(*landing.node);
}

/// From a copy, so that this rank's tasks need not wait for the others.
void Inbox::pass_on(std::span<const std::byte> payload, std::span<const Stop> route) {
  const auto copy = std::make_shared<const Bytes>(payload.begin(), payload.end());
  bytes_relayed_ += payload.size() * route.size();
  line_.begin_move();
  fanout_.send(copy.get(), *copy, route, [this, copy] { --line_.moving; });
}

void Inbox::unpack_and_end(Node& node) {
  if (const Bytes& packed = incoming_.at(key_of(node)).packed; !packed.empty())
    datum_of(node).layout->unpack_home(packed.data());
  end(node, nullptr);
}

void Inbox::end(Node& node, const FailurePtr& failure) {
  const int channel = incoming_.extract(key_of(node)).mapped().channel;
  if (channel != no_channel) free_channels_.push_back(channel);
  line_.end(node, failure);
}

void Inbox::answer(const TransferKey& key, int channel, bool relays) {
  const Grant grant{key, line_.credits.consumed(key.peer), channel, relays ? 1 : 0};
  line_.transport.post(key.peer, Writer{}.put(MessageKind::grant).put(grant).take());
}

void Inbox::give_up() {
  for (const auto& [key, incoming] : std::exchange(incoming_, {})) {
    if (incoming.node != nullptr) line_.end(*incoming.node, line_.deadlock);
  }
}

std::string Inbox::unclaimed_offer() const {
  for (const auto& [key, incoming] : incoming_) {
    if (incoming.node != nullptr || !incoming.offer) continue;
    return fmt::format("rank {} has sent handle {}.{} for {}, and rank {} has not taken it", key.peer,
                       key.handle.collection, key.handle.index, incoming.offer->origin(),
                       line_.transport.position().rank);
  }
  return {};
}

void Inbox::forget_offers() {
  std::erase_if(incoming_, [](const auto& entry) { return entry.second.node == nullptr; });
}

void Inbox::count(Statistics& statistics) const {
  statistics.bytes_relayed = bytes_relayed_;
  statistics.bytes_received_on_devices = bytes_to_device_;
}

}  // namespace orrery::mpi
