// The hints and the downloads of `Coherence`.

#include "memory/coherence.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace orrery::core {

Coherence::Coherence(const std::vector<Device*>& devices, std::optional<std::size_t> host_limit, Wakers wake,
                     bool is_predicted)
    : host_{devices, host_limit.value_or(std::numeric_limits<std::size_t>::max()), is_predicted},
      wake_{std::move(wake)} {
  for (Device* device : devices) {
    Memory& memory = memories_.emplace_back(*device, memories_.size());
    for (const Device* source : devices)
      memory.reaches.push_back(source != device && device->reaches(*source));
  }
  if (host_limit) host_budget_.emplace(host_, devices.size(), *host_limit);
}

void Coherence::enrol(Datum& datum) {
  datum.layout->coherence_ = this;
  datum.layout->datum_ = &datum;
  datum.bytes = datum.layout->bytes();
  datum.copies.replicas.resize(memories_.size() + (host_budget_ ? 1 : 0));

  datum.borrowed = datum.layout->borrowed();
  if (!datum.is_in_callers_memory()) return;
  std::byte* home = datum.layout->packed_home();
  datum.host = home;
  datum.is_write_protected = host_.is_predicted();
  datum.home_is_pinned = home != nullptr && host_.pin(home, datum.bytes);
  datum.host_home = datum.written = true;
  datum.only_on_host = true;
  datum.copies.version = datum.copies.host_version = 1;
}

void Coherence::announce(Node& node) {
  if (memories_.empty() && !host_budget_) return;
  node.announced = true;
  const std::scoped_lock lock{mutex_};
  for (const Operand& operand : node.operands) {
    Copies& copies = operand.datum->copies;
    if (operand.writes()) ++copies.coming_writers;
    if (operand.used() && counts_as_coming_use(node)) copies.coming_uses.push_back(node.serial);
  }
}

void Coherence::withdraw(Node& node) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(node.leases_host, false)) {
    host_budget_->release(node.operands, term_of(node));
    on_host_change();
  }
  for (const Operand& operand : node.operands) {
    Copies& copies = operand.datum->copies;
    if (operand.used() && counts_as_coming_use(node)) {
      copies.coming_uses.erase(std::ranges::lower_bound(copies.coming_uses, node.serial));
    }
    if (!operand.writes()) continue;
    --copies.coming_writers;
    write_back_if_final(*operand.datum);
  }
}

void Coherence::prefetch_to_host(Datum& datum) {
  if (datum.only_on_host.load(std::memory_order_acquire)) return;
  const std::scoped_lock lock{mutex_};
  request_download(datum);
}

void Coherence::set_aside(Datum& datum) {
  const std::scoped_lock lock{mutex_};
  request_download(datum);
  for (Replica& replica : datum.copies.replicas) replica.last_used = 0;
}

void Coherence::request_download(Datum& datum) {
  if (datum.copies.host_is_current() || datum.copies.downloading) return;
  // The writer's replica stays until the host has its version, so there is a source.
  const auto source =
      std::ranges::find_if(memories_, [&](Memory& memory) { return memory.is_source(datum); });
  ORRERY_ASSERT(source != memories_.end());
  datum.copies.downloading = true;
  ++downloads_;
  count_copy(1 + static_cast<int>(source - memories_.begin()), LinkStatistics::host, datum.bytes);
  source->requests.push_back(&datum);
  source->has_requests = true;
  wake_.device(static_cast<std::size_t>(source - memories_.begin()));
}

std::vector<Datum*> Coherence::take_requests(std::size_t device) {
  const std::scoped_lock lock{mutex_};
  memories_[device].has_requests = false;
  return std::exchange(memories_[device].requests, {});
}

bool Coherence::begin_download(Datum& datum) {
  provide_host_block(datum);
  const std::scoped_lock lock{mutex_};
  return lease_for_copy({&datum, Mode::write});
}

std::vector<Node*> Coherence::finish_download(Datum& datum, bool begun) {
  const std::scoped_lock lock{mutex_};
  ORRERY_ASSERT(datum.copies.downloading && datum.copies.host_version < datum.copies.version);
  if (begun) release_copy(datum);
  datum.copies.downloading = false;
  datum.copies.host_version = datum.copies.version;
  ++epoch_;
  --downloads_;
  return std::exchange(datum.copies.parked, {});
}

void Coherence::begin_write_back() {
  const std::scoped_lock lock{mutex_};
  ++writing_back_;
  for (const Memory& memory : memories_) {
    for (Datum* datum : memory.residents()) write_back_if_final(*datum);
  }
}

void Coherence::end_write_back() {
  const std::scoped_lock lock{mutex_};
  --writing_back_;
  if (host_budget_) host_budget_->retry_disk();
  for (Memory& memory : memories_) memory.restore_budget();
}

void Coherence::write_back_if_final(Datum& datum) {
  if (datum.copies.coming_writers != 0) return;
  const auto is_pressed = [&](const Memory& memory) {
    return memory.is_dirty(datum) && memory.excess(memory.headroom()) != 0;
  };
  if ((writing_back_ > 0 && datum.host_home) || std::ranges::any_of(memories_, is_pressed))
    request_download(datum);
}

void Coherence::count_copy(int from, int to, std::size_t bytes) {
  if (from == LinkStatistics::host) {
    (to == LinkStatistics::disk ? traffic_.bytes_to_disk : traffic_.bytes_to_devices) += bytes;
  } else if (to == LinkStatistics::host) {
    (from == LinkStatistics::disk ? traffic_.bytes_from_disk : traffic_.bytes_from_devices) += bytes;
  } else {
    traffic_.bytes_between_devices += bytes;
  }

  std::vector<LinkStatistics>& links = traffic_.links;
  auto link = std::ranges::find_if(
      links, [&](const LinkStatistics& one) { return one.from == from && one.to == to; });
  if (link == links.end()) link = links.insert(link, {from, to});
  ++link->copies;
  link->bytes += bytes;
}

void Coherence::count(Statistics& statistics) const {
  const std::scoped_lock lock{mutex_};
  statistics = traffic_;
  statistics.peak_host_bytes = host_.peak_in_use();
  for (const Memory& memory : memories_) statistics.device_allocations += memory.allocations();
}

}  // namespace orrery::core
