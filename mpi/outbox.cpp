#include "outbox.hpp"

#include <utility>

namespace orrery::mpi {
namespace {

using core::Datum;
using core::FailurePtr;
using core::Node;

std::span<const std::byte> pack(const Datum& datum, Bytes& scratch) {
  const auto packed = packed_form(datum, scratch);
  if (!scratch.empty()) datum.layout->pack_home(scratch.data());
  return packed;
}

/// Keeps the header short.
std::string_view end_of(std::string_view text) {
  constexpr std::size_t most = 48;
  return text.substr(text.size() - std::min(most, text.size()));
}

Form form_of_failure(const Datum& datum) { return datum.written ? Form::poison : Form::unwritten; }

}  // namespace

void Outbox::on_ready(Node& node) {
  ++line_.open_nodes;
  if (line_.deadlock) return line_.end(node, line_.deadlock);
  Datum& datum = datum_of(node);
  const int peer = key_of(node).peer;
  if (const FailurePtr failure = line_.engine->failures().check_inputs(node)) {
    const Form form = form_of_failure(datum);
    return offer(node, form, failure, !line_.credits.spend(peer, Credits::cost(form, 0)));
  }
  if (datum.bytes <= largest_attachment &&
      line_.credits.spend(peer, Credits::cost(Form::attached, datum.bytes)))
    return line_.engine->stage(node);
  if (!line_.device) line_.engine->coherence().prefetch_to_host(datum);
  offer(node, Form::on_request, nullptr, true);
}

void Outbox::offer(Node& node, Form form, const FailurePtr& failure, bool awaits_grant) {
  const Transfer& transfer = node.arguments_as<Transfer>();
  const TransferKey key = transfer.key;
  const Datum& datum = datum_of(node);
  Writer message;
  message.put(MessageKind::offer)
      .put(OfferHeader{key, datum.bytes, transfer.signature, line_.credits.consumed(key.peer),
                       line_.transport.position().host, static_cast<std::int32_t>(node.site.line()), form,
                       awaits_grant});
  const std::string_view file = node.site.file_name();
  message.put_list(end_of(node.name)).put_list(end_of(file.substr(file.rfind('/') + 1)));
  message.put_list(datum.layout->variable_shape());
  if (Bytes scratch; form == Form::attached) message.append(pack(datum, scratch));
  if (form == Form::poison) message.put(*failure);
  line_.transport.post(key.peer, message.take());
  ++messages_sent_;
  bytes_sent_ += failure ? 0 : datum.bytes;
  if (!awaits_grant) return line_.end(node, nullptr);
  outgoing_.emplace(key, Outgoing{&node});
}

void Outbox::on_grant(int peer, Grant grant) {
  grant.key.peer = peer;
  line_.credits.on_return(peer, grant.consumed);
  if (line_.deadlock) return;
  if (grant.channel == no_channel) return line_.end(*outgoing_.extract(grant.key).mapped().node, nullptr);
  Outgoing& outgoing = outgoing_.at(grant.key);
  outgoing.grant = grant;
  line_.begin_move();
  Datum& datum = datum_of(*outgoing.node);
  const std::byte* block = line_.device ? line_.engine->coherence().lend(datum, *line_.device) : nullptr;
  block != nullptr ? send(grant.key, {block, datum.bytes}, true) : line_.engine->stage(*outgoing.node);
}

void Outbox::on_staged(Node& node, const FailurePtr& failure) {
  const TransferKey key = key_of(node);
  const auto granted = outgoing_.find(key);
  if (granted == outgoing_.end())
    return offer(node, failure ? form_of_failure(datum_of(node)) : Form::attached, failure, false);
  // The receiver is already waiting for the bytes, and there is no way to tell it otherwise.
  if (failure) throw TaskError{*failure};
  send(key, pack(datum_of(node), granted->second.packed), false);
}

void Outbox::send(const TransferKey& key, std::span<const std::byte> payload, bool from_device) {
  const Outgoing& outgoing = outgoing_.at(key);
  Node& node = *outgoing.node;
  if (from_device) bytes_from_device_ += payload.size();
  const auto done = [this, key, &node, device = from_device ? line_.device : std::nullopt] {
    if (device) line_.engine->coherence().take_back(datum_of(node), *device);
    --line_.moving;
    outgoing_.erase(key);
    line_.end(node, nullptr);
  };
  // The sends of one datum that are ready together are of one version.
  const Stop stop{key.peer, outgoing.grant.channel};
  outgoing.grant.relays != 0 ? fanout_.send(&datum_of(node), payload, {&stop, 1}, done)
                             : line_.transport.send(stop.rank, stop.channel, payload, done);
}

void Outbox::give_up() {
  for (const auto& [key, outgoing] : std::exchange(outgoing_, {})) line_.end(*outgoing.node, line_.deadlock);
}

void Outbox::count(Statistics& statistics) const {
  statistics.messages_sent = messages_sent_;
  statistics.bytes_sent = bytes_sent_;
  statistics.bytes_sent_from_devices = bytes_from_device_;
}

}  // namespace orrery::mpi
