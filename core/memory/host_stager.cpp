#include "memory/host_stager.hpp"

#include <utility>

namespace orrery::core {

bool HostStager::fetch(Node& node, WorkerId worker) {
  for (const Operand& operand : node.operands) {
    if (operand.used() && !operand.discards()) provide_block(*operand.datum, operand.mode, worker);
  }
  auto lock = directory_.lock();
  const auto park_if = [&](bool Copies::* is_busy) {
    const auto* busy = std::ranges::find_if(node.operands, [&](const Operand& operand) {
      return operand.used() && operand.datum->copies.*is_busy;
    });
    if (busy != node.operands.end()) busy->datum->copies.parked.push_back(&node);
    return busy != node.operands.end();
  };
  for (const Operand& operand : node.operands) {
    if (operand.reads()) directory_.request_download(*operand.datum);
  }
  if (park_if(&Copies::downloading) || (spill_ != nullptr && !spill_->lease_or_queue(node)) ||
      park_if(&Copies::on_disk_job))
    return false;

  for (const Operand& operand : node.operands) {
    if (operand.writes()) begin_write(*operand.datum, operand.discards());
  }
  lock.unlock();
  for (const Operand& operand : node.operands) {
    Datum& datum = *operand.datum;
    if (!operand.used() || !datum.is_blank) continue;
    ORRERY_ASSERT(operand.writes());
    datum.is_blank = false;
    if (!operand.discards()) std::fill_n(datum.host.load(), datum.bytes, std::byte{});
  }
  return true;
}

void HostStager::begin_write(Datum& datum, bool discards) {
  ORRERY_ASSERT(!datum.copies.downloading);
  for (DeviceReplicas& device : directory_.devices()) device.free(datum);
  directory_.advance_epoch();
  datum.copies.host_version = ++datum.copies.version;
  const bool frees = discards && datum.copies.anchors == 0 && !datum.is_in_callers_memory();
  // Only the allocation of a replica clears this again, and a home on a device is never allocated.
  datum.only_on_host.store(!frees && !datum.copies.home && (datum.borrowed || spill_ == nullptr),
                           std::memory_order_release);
  if (!frees) return;
  if (datum.borrowed) {
    datum.layout->release_home();
  } else if (spill_ != nullptr) {
    spill_->forget(datum);
    spill_->on_change();
  } else if (std::byte* block = datum.move_on_host(nullptr)) {
    datum.is_lent.store(false, std::memory_order_relaxed);
    memory_.free(block, datum.bytes, datum.domain);
  }
}

/// Data that no worker has used is dealt to the CPU workers in turn. It is noted as that worker's, since the
/// default policy sends a task to the worker that last wrote its output.
std::size_t HostStager::choose_domain(Datum& datum, WorkerId worker) {
  if (domains_.binders.empty()) return 0;
  if (worker == WorkerId::none) worker = datum.last_writer.load(std::memory_order_relaxed);
  if (worker == WorkerId::none && domains_.cpus != 0) {
    worker = static_cast<WorkerId>(blocks_dealt_++ % domains_.cpus);
    datum.last_writer.store(worker, std::memory_order_relaxed);
  }
  return worker != WorkerId::none ? domains_.of_workers[index(worker)] : 0;
}

void HostStager::provide_block(Datum& datum, Mode mode, WorkerId worker) {
  if (datum.borrowed) return datum.layout->provide_home();
  if (includes(mode, Mode::write) && datum.is_lent) return copy_on_write(datum, includes(mode, Mode::read));
  if (spill_ != nullptr || datum.host.load(std::memory_order_acquire) != nullptr) return;
  const std::size_t domain = choose_domain(datum, worker);
  std::byte* block = memory_.allocate(datum.bytes, domain, datum.is_for_neighbours);
  const auto lock = directory_.lock();
  if (datum.host != nullptr) return memory_.free(block, datum.bytes, domain);
  datum.domain = static_cast<std::uint16_t>(domain);
  datum.move_on_host(block);
}

/// A writer never waits for the other holders, since their programs may be waiting for it.
void HostStager::copy_on_write(Datum& datum, bool keeps_contents) {
  auto lock = directory_.lock();
  if (!datum.is_lent || memory_.shared()->has_one_holder(datum.host)) {
    datum.is_lent = false;
    return;
  }
  // Only an outdated block can be replaced meanwhile, by a download.
  const bool copies = keeps_contents && datum.copies.host_is_current();
  lock.unlock();
  std::byte* block = memory_.allocate(datum.bytes, datum.domain, datum.is_for_neighbours);
  if (copies) std::copy_n(datum.host.load(), datum.bytes, block);
  lock.lock();
  if (!datum.is_lent) return memory_.free(block, datum.bytes, datum.domain);
  memory_.free(datum.move_on_host(block), datum.bytes, datum.domain);
  datum.is_lent = false;
}

bool HostStager::adopt(Datum& datum, std::byte* block) {
  if (!directory_.devices().empty()) memory_.shared()->pin(block);
  const auto lock = directory_.lock();
  if (datum.host != nullptr) return false;
  datum.move_on_host(block);
  datum.is_lent = true;
  datum.only_on_host.store(!datum.copies.home, std::memory_order_release);
  return true;
}

std::byte* HostStager::reallocate(Datum& datum) {
  const std::size_t bytes = datum.layout->bytes();
  usual_resize_.store(std::max(bytes, usual_resize() / 2), std::memory_order_relaxed);
  if (bytes == datum.bytes) return datum.host;
  std::byte* block = memory_.allocate(bytes, datum.domain);
  std::copy_n(datum.host.load(), std::min(bytes, datum.bytes), block);
  const auto lock = directory_.lock();
  if (spill_ != nullptr) {
    spill_->replace(datum, block, bytes);
  } else {
    memory_.free(datum.move_on_host(block), std::exchange(datum.bytes, bytes), datum.domain);
  }
  return block;
}

}  // namespace orrery::core
