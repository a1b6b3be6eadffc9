#include "transfers.hpp"

#include <fmt/format.h>

#include <numeric>

#include "engine/engine.hpp"
#include "rank_links.hpp"

namespace orrery::mpi {
namespace {

using core::Datum;
using core::FailurePtr;
using core::Node;

/// With its header, this stays within the smallest eager limit between ranks (4 KiB, in shared memory).
constexpr std::size_t largest_attachment = 3840;

const TransferKey& key_of(const Node& node) { return node.arguments_as<Transfer>().key; }
Datum& datum_of(const Node& node) { return *node.operands[0].datum; }

/// The datum's packed form on the host, or else `scratch`, resized for it.
std::span<std::byte> packed_form(const Datum& datum, Bytes& scratch) {
  if (std::byte* packed = datum.host) return {packed, datum.bytes};
  scratch.resize(datum.bytes);
  return scratch;
}

std::span<const std::byte> pack(const Datum& datum, Bytes& scratch) {
  const auto packed = packed_form(datum, scratch);
  if (!scratch.empty()) datum.layout->pack_home(scratch.data());
  return packed;
}

}  // namespace

Transfers::Transfers(Transport& transport) : transport_{transport}, free_channels_(Transport::channels) {
  std::iota(free_channels_.begin(), free_channels_.end(), 0);
}

void Transfers::on_send_ready(Node& node) {
  ++open_nodes_;
  const FailurePtr failure = engine_->failures().check_inputs(node);
  if (!failure && datum_of(node).bytes <= largest_attachment) return engine_->stage(node);
  if (!failure) engine_->coherence().prefetch_to_host(datum_of(node));
  offer(node, failure);
}

void Transfers::offer(Node& node, const FailurePtr& failure) {
  const auto [key, signature] = node.arguments_as<Transfer>();
  const Datum& datum = datum_of(node);
  Form form = datum.bytes <= largest_attachment ? Form::attached : Form::on_request;
  if (failure) form = datum.written ? Form::poison : Form::unwritten;

  Writer message;
  message.put(MessageKind::offer).put(key).put(form).put<std::uint64_t>(datum.bytes).put(signature);
  message.put(transport_.position().host).put_list(datum.layout->variable_shape());
  if (Bytes scratch; form == Form::attached) message.append(pack(datum, scratch));
  if (form == Form::poison) message.put(*failure);
  transport_.post(key.peer, message.take());
  ++messages_sent_;
  bytes_sent_ += failure ? 0 : datum.bytes;

  if (form != Form::on_request) return end(node, nullptr);
  outgoing_.emplace(key, Outgoing{&node, refused, {}});
}

void Transfers::on_grant(const TransferKey& key, int channel) {
  if (channel == refused) return end(*outgoing_.extract(key).mapped().node, nullptr);
  Outgoing& outgoing = outgoing_.at(key);
  outgoing.channel = channel;
  ++moving_;
  ++moves_begun_;
  engine_->stage(*outgoing.node);
}

void Transfers::on_send_staged(Node& node, const FailurePtr& failure) {
  const TransferKey key = key_of(node);
  const auto granted = outgoing_.find(key);
  if (granted == outgoing_.end()) return offer(node, failure);
  // The receiver is already waiting for the bytes, and there is no way to tell it otherwise.
  if (failure) throw TaskError{*failure};
  transport_.send(key.peer, granted->second.channel, pack(datum_of(node), granted->second.packed),
                  [this, key, &node] {
                    --moving_;
                    outgoing_.erase(key);
                    end(node, nullptr);
                  });
}

void Transfers::on_message(MessageKind kind, int peer, Reader message) {
  auto key = message.get<TransferKey>();
  key.peer = peer;
  if (kind == MessageKind::grant) return on_grant(key, message.get<int>());

  Incoming& incoming = incoming_[key];
  const Offer& offer = incoming.offer.emplace(Offer{message.get<Form>(),
                                                    message.get<std::uint64_t>(),
                                                    message.get<std::uint64_t>(),
                                                    message.get<int>(),
                                                    message.get_list<Bytes>(),
                                                    {message.rest().begin(), message.rest().end()}});
  if (incoming.node != nullptr) match(*incoming.node, offer);
}

void Transfers::on_receive_ready(Node& node) {
  ++open_nodes_;
  Incoming& incoming = incoming_[key_of(node)];
  incoming.node = &node;
  if (incoming.offer) match(node, *incoming.offer);
}

void Transfers::match(Node& node, const Offer& offer) {
  const auto [key, signature] = node.arguments_as<Transfer>();
  const std::size_t bytes = datum_of(node).bytes;
  const std::size_t shape_bytes = datum_of(node).layout->variable_shape().size();
  const bool differs_in_size =
      offer.shape.size() != shape_bytes || (shape_bytes == 0 && offer.bytes != bytes);
  if (differs_in_size || offer.signature != signature) {
    const std::string difference = differs_in_size
                                       ? fmt::format("it has {} bytes there, and {} here", offer.bytes, bytes)
                                       : "it was sent for a different task";
    if (offer.form == Form::on_request) answer(key, refused);
    return end_receive(node, engine_->failures().make(
                                 node, fmt::format("rank {} disagrees about handle {}.{}: {}", key.peer,
                                                   key.handle.collection, key.handle.index, difference)));
  }
  switch (offer.form) {
    case Form::poison:
      return end_receive(node, std::make_shared<Failure>(Reader{offer.attachment}.get_failure()));
    case Form::on_request: return awaiting_channel_.push(&node);
    case Form::unwritten: node.operands[0].mode = core::Mode::discard; [[fallthrough]];
    case Form::attached: return engine_->stage(node);
  }
}

void Transfers::grant() {
  while (!awaiting_channel_.empty() && !free_channels_.empty()) {
    Node& node = *awaiting_channel_.top();
    awaiting_channel_.pop();
    incoming_.at(key_of(node)).channel = free_channels_.back();
    free_channels_.pop_back();
    engine_->stage(node);
  }
}

void Transfers::on_receive_staged(Node& node, const FailurePtr& failure) {
  const TransferKey key = key_of(node);
  Incoming& incoming = incoming_.at(key);
  const bool is_granted = incoming.channel != refused;
  if (failure || node.operands[0].discards()) {
    if (is_granted) answer(key, refused);
    return end_receive(node, failure);
  }
  if (const Bytes& shape = incoming.offer->shape; !shape.empty()) {
    std::ranges::copy(shape, datum_of(node).layout->variable_shape().begin());
    datum_of(node).layout->reallocate();
  }
  const auto buffer = packed_form(datum_of(node), incoming.packed);
  const auto finish = [this, &node, &incoming] {
    if (!incoming.packed.empty()) datum_of(node).layout->unpack_home(incoming.packed.data());
    end_receive(node, nullptr);
  };
  if (!is_granted) {
    std::ranges::copy(incoming.offer.value().attachment, buffer.begin());
    return finish();
  }
  ++moving_;
  ++moves_begun_;
  transport_.receive(key.peer, incoming.channel, buffer,
                     [this, finish, timed = time_payload(incoming.offer.value())] {
                       --moving_;
                       timed();
                       finish();
                     });
  answer(key, incoming.channel);
}

std::function<void()> Transfers::time_payload(const Offer& offer) {
  core::Clock& clock = engine_->lobby().driver();
  return [this, &clock, &link = rank_link(offer.host == transport_.position().host), bytes = offer.bytes,
          is_alone = moving_ == 1, number = moves_begun_, start = clock.now()] {
    if (is_alone && number == moves_begun_)
      engine_->forecast().estimator().record(link, bytes, clock.now() - start);
  };
}

void Transfers::answer(const TransferKey& key, int channel) {
  transport_.post(key.peer, Writer{}.put(MessageKind::grant).put(key).put(channel).take());
}

void Transfers::end_receive(Node& node, const FailurePtr& failure) {
  const int channel = incoming_.extract(key_of(node)).mapped().channel;
  if (channel != refused) free_channels_.push_back(channel);
  end(node, failure);
}

void Transfers::end(Node& node, const FailurePtr& failure) {
  --open_nodes_;
  engine_->complete(node, failure);
}

void Transfers::count(Statistics& statistics) const {
  statistics.messages_sent = messages_sent_;
  statistics.bytes_sent = bytes_sent_;
}

}  // namespace orrery::mpi
