#include "transfer/outbox.hpp"

#include <fmt/format.h>
#include <utility>

#include "transfer/rts.hpp"

namespace orrery::mpi {
namespace {

using core::Datum;
using core::FailurePtr;
using core::Node;

/// A CTS for a receive that is already posted takes far less.
constexpr double seconds_before_detaching = 2e-3;

std::span<const std::byte> pack(const Node& node, Bytes& scratch) {
  Datum& datum = datum_of(node);
  if (const WireForm* form = form_of(node)) return form->pack(datum, scratch);
  if (const std::byte* packed = datum.host) return {packed, datum.bytes};
  scratch.resize(datum.bytes);
  if (!scratch.empty()) datum.layout->pack_home(scratch.data());
  return scratch;
}

std::span<const std::byte> pack_as_offered(const Node& node, std::size_t bytes, Bytes& scratch) {
  const auto packed = pack(node, scratch);
  if (packed.size() == bytes) return packed;
  throw Error{fmt::format("{} was measured as {} bytes, but packed into {}", key_of(node).handle.text(),
                          bytes, packed.size())};
}

bool is_synchronous(const Node& node) {
  return key_of(node).handle.is_message() && node.arguments_as<MessageTransfer>().is_synchronous;
}

/// For a counter that only the calling thread writes, which spares an atomic addition.
void add_alone(std::atomic<std::uint64_t>& counter, std::uint64_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

std::size_t cost_of_detaching(std::size_t bytes) { return Credits::cost(Form::eager, bytes); }

}  // namespace

void Outbox::on_ready(Node& node) {
  shared_.begin(node);
  if (shared_.deadlock) return shared_.end(node, shared_.deadlock);
  Datum& datum = datum_of(node);
  // Data that is flawed only in places travels, since its other entries are still of use.
  if (!datum.flaws.empty()) node.role = detail::Role::copy;
  if (const FailurePtr failure = shared_.local.failures->check_inputs(node))
    return rts_failure(node, failure);
  // A wire form can be measured only on the host.
  if (form_of(node) != nullptr || can_attach(node, datum.bytes) || may_lend(node))
    return shared_.is_staged(node) ? on_staged(node, nullptr) : shared_.local.stage(node);
  if (shared_.local.devices.empty()) shared_.local.prefetch(datum);
  rts(node, Form::rendezvous, datum.bytes, true);
}

bool Outbox::can_attach(const Node& node, std::size_t bytes) {
  return bytes <= eager_limit && !is_synchronous(node) &&
         shared_.credits.spend(key_of(node).peer, Credits::cost(Form::eager, bytes));
}

bool Outbox::may_lend(const Node& node) const {
  const Datum& datum = datum_of(node);
  return shared_.local.heap != nullptr && datum.is_for_neighbours && datum.bytes > eager_limit &&
         !key_of(node).handle.is_tagged() && shared_.is_neighbour(key_of(node).peer) &&
         (shared_.local.devices.empty() || datum.only_on_host);
}

void Outbox::lend(Node& node) {
  Datum& datum = datum_of(node);
  const Rank peer = key_of(node).peer;
  const auto offer = shared_.local.heap->lend(datum.host, peer);
  if (!offer) return rts(node, Form::rendezvous, datum.bytes, true);
  datum.is_lent = true;
  const bool is_settled =
      offer->is_mapped_there && shared_.credits.spend(peer, Credits::cost(Form::lease, datum.bytes));
  rts(node, Form::lease, datum.bytes, !is_settled, Writer{}.put(offer->lease).take());
}

void Outbox::rts_failure(Node& node, const FailurePtr& failure) {
  const Datum& datum = datum_of(node);
  const Form form = datum.written || !datum.flaws.empty() ? Form::poison : Form::unwritten;
  const bool on_credit =
      !is_synchronous(node) && shared_.credits.spend(key_of(node).peer, Credits::cost(form, 0));
  rts(node, form, datum.bytes, !on_credit, form == Form::poison ? Writer{}.put(*failure).take() : Bytes{});
}

void Outbox::rts(Node& node, Form form, std::size_t bytes, bool awaits_cts,
                 std::span<const std::byte> attachment) {
  Transfer& transfer = node.arguments_as<Transfer>();
  if (transfer.key.handle.is_tagged()) transfer.key.number = ++tagged_rts_messages_to_[transfer.key.peer];
  const TransferKey key = transfer.key;
  const bool has_contents = form != Form::poison && form != Form::unwritten;
  const bool has_flaws = has_contents && !datum_of(node).flaws.empty();
  const Origins::Mention origin = shared_.origins.mention(node, key.peer);
  Writer message;
  message.put(MessageKind::rts)
      .put(RtsHeader{key, bytes, transfer.signature, shared_.credits.consumed(key.peer), origin.number, form,
                     !origin.text.empty(), awaits_cts, has_flaws});
  if (!origin.text.empty()) message.put_list(origin.text);
  message.put_list(datum_of(node).layout->variable_shape());
  if (has_flaws) put_flaws(message, datum_of(node).flaws);
  Bytes scratch;
  message.append(form == Form::eager ? pack_as_offered(node, bytes, scratch) : attachment);
  shared_.transport.post(key.peer, message.take());

  add_alone(messages_sent_, 1);
  add_alone(bytes_sent_to_[key.peer], has_contents ? bytes : 0);
  shared_.record(node, true, has_contents ? bytes : 0);
  if (!awaits_cts) return shared_.end(node, nullptr);
  outgoing_.emplace(key, Outgoing{&node, bytes, form == Form::lease});
  if (!key.handle.is_message() || form != Form::rendezvous || is_synchronous(node)) return;
  lingering_.push_back({key, shared_.clock.now()});
  shared_.clock.set_alarm(lingering_.back().since + seconds_before_detaching);
}

void Outbox::on_cts(Rank peer, Cts cts) {
  cts.key.peer = peer;
  shared_.credits.on_return(peer, cts.consumed);
  if (shared_.deadlock) return;
  Outgoing& outgoing = outgoing_.at(cts.key);
  if (outgoing.is_lent)
    shared_.local.heap->settle_offer(datum_of(*outgoing.node).host, peer, cts.channel == lease_taken);
  if (cts.channel == lease_taken) return end(cts.key);
  outgoing.cts = cts;
  if (cts.channel != no_channel) shared_.begin_move();
  if (outgoing.is_detaching) return;
  if (cts.channel == no_channel) return end(cts.key);
  if (outgoing.node == nullptr) return send(cts.key, outgoing.packed);

  Datum& datum = datum_of(*outgoing.node);
  for (core::DeviceStager* device : shared_.local.devices) {
    const std::byte* block = form_of(*outgoing.node) == nullptr ? device->pin_if_dirty(datum) : nullptr;
    if (block == nullptr) continue;
    device->space().device().enter();
    send(cts.key, {block, datum.bytes}, device);
    return shared_.local.devices.front()->space().device().enter();
  }
  shared_.local.stage(*outgoing.node);
}

void Outbox::on_staged(Node& node, const FailurePtr& failure) {
  const TransferKey key = key_of(node);
  const auto offered = outgoing_.find(key);
  if (offered == outgoing_.end()) {
    if (failure) return rts_failure(node, failure);
    if (const std::size_t bytes = datum_of(node).bytes; form_of(node) == nullptr)
      return bytes <= eager_limit ? rts(node, Form::eager, bytes, false) : lend(node);
    const std::size_t bytes = form_of(node)->bytes_to_send(datum_of(node));
    const bool attaches = can_attach(node, bytes);
    return rts(node, attaches ? Form::eager : Form::rendezvous, bytes, !attaches);
  }
  // The receiver has been promised the bytes, and there is no way to tell it otherwise.
  if (failure) throw TaskError{*failure};
  Outgoing& outgoing = offered->second;
  if (!outgoing.cts) return detach(outgoing);
  if (outgoing.cts->channel == no_channel) return end(key);
  send(key, pack_as_offered(node, outgoing.bytes, outgoing.packed));
}

void Outbox::detach_late_messages() {
  for (; !lingering_.empty(); lingering_.pop_front()) {
    const auto offered = outgoing_.find(lingering_.front().key);
    if (offered == outgoing_.end() || offered->second.cts) continue;
    const std::size_t cost = cost_of_detaching(offered->second.bytes);
    if (shared_.clock.now() < lingering_.front().since + seconds_before_detaching ||
        (has_detached() && detached_bytes_ + cost > detach_budget_))
      return;
    detached_bytes_ += cost;
    offered->second.is_detaching = true;
    shared_.local.stage(*offered->second.node);
  }
}

void Outbox::detach(Outgoing& outgoing) {
  const auto payload = pack_as_offered(*outgoing.node, outgoing.bytes, outgoing.packed);
  if (payload.data() != outgoing.packed.data()) outgoing.packed.assign(payload.begin(), payload.end());
  outgoing.is_detaching = false;
  shared_.end(*std::exchange(outgoing.node, nullptr), nullptr);
}

void Outbox::send(const TransferKey& key, std::span<const std::byte> payload, core::DeviceStager* pinned_on) {
  const Outgoing& outgoing = outgoing_.at(key);
  Datum* datum = outgoing.node != nullptr ? &datum_of(*outgoing.node) : nullptr;
  if (pinned_on != nullptr) bytes_from_device_ += payload.size();
  const auto done = [this, key, datum, pinned_on] {
    if (pinned_on != nullptr) pinned_on->unpin(*datum);
    --shared_.moving;
    end(key);
  };
  const Cts& cts = outgoing.cts.value();
  if (cts.relays == 0) return shared_.transport.send(key.peer, cts.channel, payload, done);
  // The sends of one datum that are ready together are of one version.
  const Stop stop{key.peer, cts.channel};
  broadcast_tree_.send(datum != nullptr ? BroadcastTree::Group{datum} : &outgoing, payload, {&stop, 1}, done);
}

void Outbox::end(const TransferKey& key) {
  const Outgoing outgoing = std::move(outgoing_.extract(key).mapped());
  if (outgoing.node == nullptr || outgoing.is_detaching) detached_bytes_ -= cost_of_detaching(outgoing.bytes);
  if (outgoing.node != nullptr) shared_.end(*outgoing.node, nullptr);
}

void Outbox::give_up() {
  detached_bytes_ = 0;
  for (const auto& [key, outgoing] : std::exchange(outgoing_, {})) {
    if (outgoing.node != nullptr) shared_.end(*outgoing.node, shared_.deadlock);
  }
}

void Outbox::count(Statistics& statistics) const {
  statistics.messages_sent = messages_sent_;
  statistics.bytes_sent = 0;
  for (const auto& bytes : bytes_sent_to_) statistics.bytes_sent += bytes;
  statistics.bytes_sent_from_devices = bytes_from_device_;
}

}  // namespace orrery::mpi
