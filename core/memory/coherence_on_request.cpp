// What a program may ask of `Coherence` directly: to keep or give up a copy, and where the data lies.

#include "memory/coherence.hpp"

namespace orrery::core {

void Coherence::anchor(Datum& datum) {
  keep_on_host(datum, true);
  {
    const std::scoped_lock lock{mutex_};
    ++datum.copies.anchors;
    if (host_budget_ && !datum.borrowed) {
      host_budget_->provide(datum, true);
      on_host_change();
    }
  }
  provide_host_block(datum);
}

void Coherence::unanchor(Datum& datum) {
  {
    const std::scoped_lock lock{mutex_};
    --datum.copies.anchors;
  }
  keep_on_host(datum, false);
}

void Coherence::keep_on_host(Datum& datum, bool keeps) {
  if (!host_budget_) return;
  const std::scoped_lock lock{mutex_};
  host_budget_->replica(datum).pins += keeps ? 1 : -1;
  on_host_change();
}

void Coherence::keep_on_device(Datum& datum, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  memories_[device].replica(datum).pin();
}

Coherence::Eviction Coherence::give_up_copy(Datum& datum, std::optional<std::size_t> device) {
  const std::scoped_lock lock{mutex_};
  if (device) {
    Memory& memory = memories_[*device];
    if (memory.replica(datum).block == nullptr) return Eviction::done;
    if (memory.replica(datum).pins != 0) return Eviction::refused;
    if (memory.is_dirty(datum)) {
      request_download(datum);
      return Eviction::later;
    }
    memory.free(datum);
    ++traffic_.evictions;
    ++epoch_;
    return Eviction::done;
  }
  if (datum.borrowed) return Eviction::refused;
  if (datum.host == nullptr) return Eviction::done;
  if (!host_budget_ || host_budget_->replica(datum).pins != 0) return Eviction::refused;
  const bool is_free = host_budget_->give_up(datum);
  on_host_change();
  if (is_free) return Eviction::done;
  return datum.copies.on_disk_job ? Eviction::later : Eviction::refused;
}

void Coherence::set_outside_bytes(std::size_t bytes) {
  if (host_budget_) host_budget_->set_outside_bytes(bytes);
}

Coherence::Presence Coherence::presence(Datum& datum, std::optional<std::size_t> device) const {
  const std::scoped_lock lock{mutex_};
  const Copies& copies = datum.copies;
  if (device) {
    const Replica& replica = copies.replicas[*device];
    const bool is_current = copies.is_current(replica);
    return {replica.block != nullptr, is_current && replica.complete, is_current && !replica.complete};
  }
  const bool is_allocated = datum.borrowed || datum.host != nullptr;
  const bool is_loading = copies.on_disk_job && copies.disk_version == copies.version;
  return {is_allocated, is_allocated && copies.host_is_current() && !is_loading,
          copies.downloading || is_loading};
}

bool Coherence::is_spilled(const Datum& datum) const {
  const std::scoped_lock lock{mutex_};
  return datum.copies.disk_offset && datum.copies.disk_version == datum.copies.version;
}

std::size_t Coherence::bytes_in_use(std::optional<std::size_t> device) const {
  return device ? memories_[*device].in_use() : host_.in_use();
}

}  // namespace orrery::core
