#include "memory/device_stager.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

/// Data that is passed for both the host and the device has its mode in each place.
Operand in_its_place(const Node& task, const Operand& operand) {
  if (operand.mode != Mode::none) return operand;
  const auto is_alike = [&](const Operand& other) {
    return other.datum == operand.datum && other.stays_on_host == operand.stays_on_host;
  };
  Operand own = operand;
  if (std::ranges::find_if(task.operands, is_alike) == &operand)
    own.mode = std::ranges::find(task.operands, operand.datum, &Operand::datum)->mode;
  return own;
}

auto operands_of(const Node& task, bool stay_on_host) {
  return task.operands |
         std::views::filter([=](const Operand& operand) { return operand.stays_on_host == stay_on_host; }) |
         std::views::transform([&task](const Operand& operand) { return in_its_place(task, operand); });
}

auto on_device(const Node& task) { return operands_of(task, false); }

std::vector<Operand> on_host(const Node& task) {
  std::vector<Operand> staying;
  std::ranges::copy_if(operands_of(task, true), std::back_inserter(staying), &Operand::used);
  return staying;
}

}  // namespace

std::size_t footprint(const Node& task) {
  std::size_t bytes = 0;
  for (const Operand& operand : on_device(task)) bytes += operand.used() ? operand.datum->bytes : 0;
  return bytes;
}

bool DeviceStager::gather_on_host(Node& task) {
  const std::vector<Operand> staying = on_host(task);
  if (staying.empty()) return true;
  for (const Operand& operand : staying) {
    if (operand.writes() && std::ranges::count(on_device(task), operand.datum, &Operand::datum) != 0)
      throw UsageError{"it writes a handle that it wants both on the host and on the device"};
    host_.provide_block(*operand.datum);
  }

  const auto lock = directory_.lock();
  const auto any = [&](bool Copies::* is_busy) {
    return std::ranges::any_of(staying,
                               [&](const Operand& operand) { return operand.datum->copies.*is_busy; });
  };
  for (const Operand& operand : staying) {
    if (operand.reads()) directory_.request_download(*operand.datum);
  }
  if (any(&Copies::downloading)) return false;
  if (spill_ != nullptr && !task.leases_host) {
    // The lease is lasting, since the task's own uploads may need room before it ends.
    task.leases_host = spill_->lease(staying, Spill::Term::lasting, true);
    if (spill_->has_jobs()) spill_->on_change();
    if (!task.leases_host) return false;
  }
  return !any(&Copies::on_disk_job);
}

void DeviceStager::leave_host(Node& task) {
  if (!std::exchange(task.leases_host, false)) return;
  const auto lock = directory_.lock();
  spill_->release(on_host(task), Spill::Term::lasting);
  spill_->on_change();
}

DeviceStager::Room DeviceStager::reserve(const Node& task) {
  const std::scoped_lock reserving{space().reservation_mutex()};
  auto lock = directory_.lock();
  const auto add_pins = [&](int pins) {
    for (const Operand& operand : on_device(task)) here_.replica(*operand.datum).pins += pins;
  };
  const auto is_absent = [&](const Operand& operand) {
    return operand.used() && here_.replica(*operand.datum).block == nullptr;
  };
  const auto provide = [&](const Operand& operand) {
    return !is_absent(operand) || allocate(*operand.datum, lock);
  };

  add_pins(1);
  // A refusal by the device shrinks the budget, so this ends.
  while (footprint(task) <= here_.budget()) {
    std::size_t needed = 0;
    for (const Operand& operand : on_device(task)) needed += is_absent(operand) ? operand.datum->bytes : 0;
    if (here_.excess(needed) != 0) evict(here_.excess(needed));
    if (here_.excess(needed) != 0) {
      add_pins(-1);
      return Room::later;
    }
    if (std::ranges::all_of(on_device(task), provide)) return Room::reserved;
  }
  add_pins(-1);
  return Room::never;
}

bool DeviceStager::allocate(Datum& datum, ReplicaDirectory::Lock& lock) {
  // Replicas may be freed meanwhile, and the refusal says nothing about the room that they leave.
  const std::size_t used_before = here_.used();
  lock.unlock();
  std::byte* block = space().pool().allocate(datum.bytes);
  lock.lock();
  if (block == nullptr) {
    here_.set_budget(used_before + datum.bytes - 1);
    return false;
  }
  ORRERY_ASSERT(here_.replica(datum).block == nullptr);
  here_.add(datum, block);
  datum.only_on_host.store(false, std::memory_order_relaxed);
  return true;
}

void DeviceStager::evict(std::size_t bytes) {
  for (Datum* victim : here_.choose_victims(bytes)) {
    if (here_.is_dirty(*victim)) {
      directory_.request_download(*victim);
    } else {
      here_.free(*victim);
      ++directory_.traffic().evictions;
    }
  }
}

bool DeviceStager::gather(const Node& task, std::vector<Upload>& uploads) {
  const auto lock = directory_.lock();
  bool complete = true;
  for (const Operand& operand : on_device(task)) {
    Datum& datum = *operand.datum;
    Replica& replica = here_.replica(datum);
    if (!operand.reads() || datum.copies.is_current(replica)) continue;
    const auto source = directory_.direct_source(datum, id_);
    if (!source && !(datum.copies.host_is_current() && lease_for_copy(operand))) {
      directory_.request_download(datum);
      complete = false;
      continue;
    }
    if (source) datum.copies.replicas[*source].pin();
    directory_.count_copy(source ? 1 + static_cast<int>(*source) : LinkStatistics::host,
                          1 + static_cast<int>(id_), datum.bytes);
    uploads.push_back({&datum, source});
    replica.version = datum.copies.version;
    replica.complete = false;
  }
  return complete;
}

void DeviceStager::finish_upload(const Upload& upload) {
  if (!upload.source && spill_ == nullptr) return;
  const auto lock = directory_.lock();
  if (!upload.source) return release_copy(*upload.datum);
  upload.datum->copies.replicas[*upload.source].unpin();
  directory_.advance_epoch();
}

bool DeviceStager::begin_download(Datum& datum) {
  host_.provide_block(datum);
  const auto lock = directory_.lock();
  return lease_for_copy({&datum, Mode::write});
}

std::vector<Node*> DeviceStager::finish_download(Datum& datum, bool has_begun) {
  const auto lock = directory_.lock();
  if (has_begun) release_copy(datum);
  return directory_.finish_download(datum);
}

bool DeviceStager::lease_for_copy(const Operand& operand) {
  if (spill_ == nullptr) return true;
  const bool is_leased = spill_->lease_for_copy(operand);
  if (spill_->has_jobs()) spill_->on_change();
  return is_leased;
}

void DeviceStager::release_copy(Datum& datum) {
  if (spill_ == nullptr) return;
  const Operand operand{&datum, Mode::read};
  spill_->release({&operand, 1}, Spill::Term::brief);
  spill_->on_change();
}

/// A write frees the other replicas, so it waits for the copies that read them, its own input's included.
bool DeviceStager::is_held_up(const Operand& operand) const {
  const auto is_read = [&](const DeviceReplicas& other) {
    return (operand.stays_on_host || &other != &here_) && other.replica(*operand.datum).pins != 0;
  };
  return operand.writes() &&
         (operand.datum->copies.downloading || std::ranges::any_of(directory_.devices(), is_read));
}

bool DeviceStager::begin(const Node& task) {
  const auto lock = directory_.lock();
  if (std::ranges::any_of(task.operands, [this](const Operand& operand) { return is_held_up(operand); }))
    return false;
  begin_writes(task);
  return true;
}

bool DeviceStager::could_begin(const Node& task) const {
  const auto lock = directory_.lock();
  return is_in_place(task);
}

bool DeviceStager::is_in_place(const Node& task) const {
  return std::ranges::all_of(task.operands, [&](const Operand& operand) {
    const Replica& replica = here_.replica(*operand.datum);
    return !operand.stays_on_host &&
           (operand.reads() ? operand.datum->copies.is_current(replica) : replica.block != nullptr) &&
           !is_held_up(operand);
  });
}

bool DeviceStager::try_begin(const Node& task) {
  const auto lock = directory_.lock();
  if (!is_in_place(task)) return false;
  for (const Operand& operand : task.operands) here_.replica(*operand.datum).pin();
  begin_writes(task);
  return true;
}

void DeviceStager::abandon(const Node& task) {
  const auto lock = directory_.lock();
  for (const Operand& operand : on_device(task)) here_.replica(*operand.datum).unpin();
  directory_.advance_epoch();
}

void DeviceStager::begin_writes(const Node& task) {
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    if (operand.stays_on_host) {
      if (operand.writes()) host_.begin_write(datum, false);
      continue;
    }
    Replica& replica = here_.replica(datum);
    ORRERY_ASSERT(replica.pins > 0 && (!operand.reads() || datum.copies.is_current(replica)));
    here_.touch(datum);
    if (!operand.writes()) continue;
    ORRERY_ASSERT(!datum.copies.downloading);
    for (DeviceReplicas& other : directory_.devices()) {
      if (&other != &here_) other.free(datum);
    }
    replica.version = ++datum.copies.version;
    replica.complete = false;
    ++replica.writers;
  }
  directory_.advance_epoch();
}

void DeviceStager::finish(const Node& task) {
  const auto lock = directory_.lock();
  for (const Operand& operand : on_device(task)) {
    Replica& replica = here_.replica(*operand.datum);
    replica.unpin();
    ORRERY_ASSERT(!operand.writes() || (replica.writers > 0 && operand.datum->copies.is_current(replica)));
    if (operand.writes()) --replica.writers;
    // A successor that was issued behind this task may already be writing.
    if (operand.used() && replica.writers == 0) replica.complete = true;
  }
  directory_.advance_epoch();
}

void DeviceStager::pin(Datum& datum) {
  const auto lock = directory_.lock();
  here_.replica(datum).pin();
}

const std::byte* DeviceStager::pin_if_dirty(Datum& datum) {
  const auto lock = directory_.lock();
  if (datum.bytes == 0 || !here_.is_dirty(datum) || !here_.is_source(datum)) return nullptr;
  here_.replica(datum).pin();
  return here_.replica(datum).block;
}

void DeviceStager::unpin(Datum& datum) {
  const auto lock = directory_.lock();
  here_.replica(datum).unpin();
  directory_.advance_epoch();
}

std::byte* DeviceStager::begin_outside_write(const Node& node) {
  const std::scoped_lock reserving{space().reservation_mutex()};
  auto lock = directory_.lock();
  Datum& datum = *node.operands[0].datum;
  if (here_.replica(datum).block == nullptr &&
      (here_.excess(datum.bytes + here_.headroom()) != 0 || !allocate(datum, lock)))
    return nullptr;
  if (is_held_up(node.operands[0])) return nullptr;
  here_.replica(datum).pin();
  begin_writes(node);
  return here_.replica(datum).block;
}

}  // namespace orrery::core
