// The host's side of `Coherence`, its hints and its downloads.

#include "data/coherence.hpp"

#include <algorithm>
#include <utility>

namespace orrery::core {

std::size_t footprint(const Node& node) {
  std::size_t bytes = 0;
  for (const Operand& operand : node.operands) bytes += operand.used() ? operand.datum->bytes : 0;
  return bytes;
}

Coherence::Coherence(const std::vector<Device*>& devices, std::function<void(std::size_t)> on_request)
    : host_{devices}, on_request_{std::move(on_request)} {
  for (Device* device : devices) memories_.emplace_back(*device, memories_.size());
}

void Coherence::enrol(Datum& datum) {
  datum.bytes = datum.layout->bytes();
  datum.copies.replicas.resize(memories_.size());
  if (!datum.layout->borrowed()) return;
  std::byte* home = datum.layout->packed_home();
  datum.host = home;
  datum.home_is_pinned = home != nullptr && host_.pin(home, datum.bytes);
  datum.borrowed = datum.host_home = datum.written = true;
  datum.only_on_host = true;
  datum.copies.version = datum.copies.host_version = 1;
}

void Coherence::announce(Node& node) {
  node.hinted = false;
  if (memories_.empty()) return;
  for (const Operand& operand : node.operands) {
    if (operand.writes()) operand.datum->newest_writer.store(node.serial, std::memory_order_relaxed);
  }
  node.hinted = node.runs_on(~on_cpus);
  if (!node.hinted) return;
  const std::scoped_lock lock{mutex_};
  for (const Operand& operand : node.operands) {
    if (operand.used()) operand.datum->copies.coming_uses.push_back(node.serial);
  }
}

void Coherence::withdraw(const Node& node) {
  const std::scoped_lock lock{mutex_};
  for (const Operand& operand : node.operands) {
    auto& uses = operand.datum->copies.coming_uses;
    if (operand.used()) uses.erase(std::ranges::lower_bound(uses, node.serial));
  }
}

bool Coherence::stage_on_host(Node& node) {
  const auto in_place = [](const Operand& operand) {
    return operand.datum->only_on_host.load(std::memory_order_acquire) && !operand.discards();
  };
  if (std::ranges::all_of(node.operands, in_place)) return true;

  for (const Operand& operand : node.operands) {
    if (operand.used() && !operand.discards()) provide_host_block(*operand.datum);
  }
  const std::scoped_lock lock{mutex_};
  Copies* awaited = nullptr;
  for (const Operand& operand : node.operands) {
    Copies& copies = operand.datum->copies;
    if (operand.reads()) request_download(*operand.datum);
    if (operand.used() && copies.downloading) awaited = &copies;
  }
  if (awaited != nullptr) {
    awaited->parked.push_back(&node);
    return false;
  }
  for (const Operand& operand : node.operands) {
    if (operand.writes()) take_over_on_host(*operand.datum, operand.discards());
  }
  return true;
}

void Coherence::take_over_on_host(Datum& datum, bool discard) {
  for (Memory& memory : memories_) memory.free(datum);
  ++epoch_;
  datum.copies.host_version = ++datum.copies.version;
  const bool freed = discard && !datum.borrowed;
  datum.only_on_host.store(!freed, std::memory_order_release);
  if (!freed) return;
  if (std::byte* block = datum.host.exchange(nullptr)) host_.free(block, datum.bytes);
}

void Coherence::provide_host_block(Datum& datum) {
  if (datum.borrowed || datum.host.load(std::memory_order_acquire) != nullptr) return;
  std::byte* block = host_.allocate(datum.bytes);
  std::byte* absent = nullptr;
  if (!datum.host.compare_exchange_strong(absent, block)) host_.free(block, datum.bytes);
}

void Coherence::request_download(Datum& datum) {
  if (datum.copies.host_is_current() || datum.copies.downloading) return;
  const auto source = std::ranges::find_if(memories_, [&](Memory& memory) { return memory.is_dirty(datum); });
  datum.copies.downloading = true;
  ++downloads_;
  traffic_.bytes_from_devices += datum.bytes;
  source->requests.push_back(&datum);
  source->has_requests = true;
  on_request_(static_cast<std::size_t>(source - memories_.begin()));
}

std::vector<Datum*> Coherence::take_requests(std::size_t device) {
  const std::scoped_lock lock{mutex_};
  memories_[device].has_requests = false;
  return std::exchange(memories_[device].requests, {});
}

std::vector<Node*> Coherence::finish_download(Datum& datum) {
  const std::scoped_lock lock{mutex_};
  datum.copies.downloading = false;
  datum.copies.host_version = datum.copies.version;
  ++epoch_;
  --downloads_;
  return std::exchange(datum.copies.parked, {});
}

void Coherence::begin_write_back() {
  const std::scoped_lock lock{mutex_};
  ++writing_back_;
  for (Memory& memory : memories_) {
    for (Datum* datum : memory.residents()) write_back_if_final(*datum, memory);
  }
}

void Coherence::end_write_back() {
  const std::scoped_lock lock{mutex_};
  --writing_back_;
}

void Coherence::write_back_if_final(Datum& datum, Memory& memory) {
  const bool wanted = (writing_back_ > 0 && datum.host_home) || memory.under_pressure();
  const bool final = datum.copies.device_writer == datum.newest_writer.load(std::memory_order_relaxed);
  if (wanted && final && memory.replica(datum).writers == 0) request_download(datum);
}

void Coherence::count(Statistics& statistics) const {
  const std::scoped_lock lock{mutex_};
  statistics.bytes_to_devices = traffic_.bytes_to_devices;
  statistics.bytes_from_devices = traffic_.bytes_from_devices;
  statistics.evictions = traffic_.evictions;
  statistics.peak_host_bytes = host_.peak_in_use();
}

}  // namespace orrery::core
