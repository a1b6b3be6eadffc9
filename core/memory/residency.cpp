#include "memory/residency.hpp"

namespace orrery::core {

void Residency::anchor(Datum& datum) {
  keep_on_host(datum, true);
  {
    const auto lock = memories_.directory.lock();
    ++datum.copies.anchors;
    if (spill_ != nullptr && !datum.borrowed) {
      spill_->provide(datum, true);
      spill_->on_change();
    }
  }
  memories_.host.provide_block(datum, Mode::read);
}

void Residency::unanchor(Datum& datum) {
  {
    const auto lock = memories_.directory.lock();
    --datum.copies.anchors;
  }
  keep_on_host(datum, false);
}

void Residency::keep_on_host(Datum& datum, bool keeps) {
  if (spill_ == nullptr) return;
  const auto lock = memories_.directory.lock();
  spill_->replica(datum).pins += keeps ? 1 : -1;
  spill_->on_change();
}

Residency::Eviction Residency::give_up_copy(Datum& datum, std::optional<DeviceId> device) {
  const auto lock = memories_.directory.lock();
  if (device) {
    DeviceReplicas& memory = memories_.directory.devices()[*device];
    if (memory.replica(datum).block == nullptr) return Eviction::done;
    if (memory.replica(datum).pins != 0) return Eviction::refused;
    if (memory.is_dirty(datum)) {
      memories_.directory.request_download(datum);
      return Eviction::later;
    }
    memory.free(datum);
    ++memories_.directory.traffic().evictions;
    memories_.directory.advance_epoch();
    return Eviction::done;
  }
  if (datum.borrowed) return Eviction::refused;
  if (datum.host == nullptr) return Eviction::done;
  if (spill_ == nullptr || spill_->replica(datum).pins != 0) return Eviction::refused;
  const bool is_free = spill_->give_up(datum);
  spill_->on_change();
  if (is_free) return Eviction::done;
  return datum.copies.on_disk_job ? Eviction::later : Eviction::refused;
}

void Residency::release_unused() {
  memories_.host_memory.release_unused();
  for (MemorySpace& space : memories_.spaces) space.pool().trim(0);
}

Residency::Presence Residency::presence(Datum& datum, std::optional<DeviceId> device) const {
  const auto lock = memories_.directory.lock();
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

bool Residency::is_spilled(const Datum& datum) const {
  const auto lock = memories_.directory.lock();
  return datum.copies.disk_offset && datum.copies.disk_version == datum.copies.version;
}

}  // namespace orrery::core
