#include "memory/host_stager.hpp"

#include <utility>

namespace orrery::core {

bool HostStager::fetch(Node& node) {
  for (const Operand& operand : node.operands) {
    if (operand.used() && !operand.discards()) provide_block(*operand.datum);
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
  datum.only_on_host.store(!frees && (datum.borrowed || spill_ == nullptr), std::memory_order_release);
  if (!frees) return;
  if (datum.borrowed) {
    datum.layout->release_home();
  } else if (spill_ != nullptr) {
    spill_->forget(datum);
    spill_->on_change();
  } else if (std::byte* block = datum.move_on_host(nullptr)) {
    memory_.free(block, datum.bytes);
  }
}

void HostStager::provide_block(Datum& datum) {
  if (datum.borrowed) return datum.layout->provide_home();
  if (spill_ != nullptr || datum.host.load(std::memory_order_acquire) != nullptr) return;
  std::byte* block = memory_.allocate(datum.bytes);
  const auto lock = directory_.lock();
  if (datum.host != nullptr) return memory_.free(block, datum.bytes);
  datum.move_on_host(block);
}

std::byte* HostStager::reallocate(Datum& datum) {
  const std::size_t bytes = datum.layout->bytes();
  usual_resize_.store(std::max(bytes, usual_resize() / 2), std::memory_order_relaxed);
  if (bytes == datum.bytes) return datum.host;
  std::byte* block = memory_.allocate(bytes);
  std::copy_n(datum.host.load(), std::min(bytes, datum.bytes), block);
  const auto lock = directory_.lock();
  if (spill_ != nullptr) {
    spill_->replace(datum, block, bytes);
  } else {
    memory_.free(datum.move_on_host(block), std::exchange(datum.bytes, bytes));
  }
  return block;
}

}  // namespace orrery::core
