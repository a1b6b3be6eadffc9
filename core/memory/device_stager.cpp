#include "memory/device_stager.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

/// A task that follows its predecessors may have operands uploaded that are at most this large.
constexpr std::size_t most_bytes_fetched_ahead = 64 << 10;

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
  return task.operands | std::views::filter([=](const Operand& operand) {
           return stay_on_host ? operand.stays_on_host : operand.moves_with_task();
         }) |
         std::views::transform([&task](const Operand& operand) { return in_its_place(task, operand); });
}

auto on_device(const Node& task) { return operands_of(task, false); }

/// A merge into data that was never written has nothing to read there.
bool needs_contents(const Operand& operand) {
  const Datum& datum = *operand.datum;
  return operand.reads() && !datum.is_blank && (datum.written || !includes(operand.mode, Mode::peek));
}

std::vector<Operand> on_host(const Node& task) {
  std::vector<Operand> staying;
  std::ranges::copy_if(operands_of(task, true), std::back_inserter(staying), &Operand::used);
  return staying;
}

}  // namespace

std::size_t footprint(const Node& task, DeviceId device) {
  std::size_t bytes = 0;
  for (const Operand& operand : on_device(task))
    bytes += operand.used() && operand.datum->copies.home != device ? operand.datum->bytes : 0;
  return bytes;
}

bool DeviceStager::pin_if_resident(const Node& task) {
  const auto lock = directory_.lock();
  const auto is_resident = [this](const Operand& operand) {
    return operand.moves_with_task() && operand.datum->copies.is_current(here_.replica(*operand.datum));
  };
  if (!std::ranges::all_of(task.operands, is_resident)) return false;
  for (const Operand& operand : task.operands) here_.replica(*operand.datum).pin();
  return true;
}

bool DeviceStager::gather_on_host(Node& task) {
  if (std::ranges::none_of(task.operands, &Operand::stays_on_host)) return true;
  const std::vector<Operand> staying = on_host(task);
  for (const Operand& operand : staying) {
    if (operand.writes() && std::ranges::count(on_device(task), operand.datum, &Operand::datum) != 0)
      throw UsageError{"it writes a handle that it wants both on the host and on the device"};
    host_.provide_block(*operand.datum, operand.mode);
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
  const auto is_absent = [&](const Operand& operand) {
    return operand.used() && here_.replica(*operand.datum).block == nullptr;
  };
  const auto provide = [&](const Operand& operand) {
    return !is_absent(operand) || allocate(*operand.datum, lock);
  };

  pin_on_peers(task);
  for (const Operand& operand : on_device(task)) here_.replica(*operand.datum).pin();
  // A refusal by the device shrinks the budget, so this ends.
  while (footprint(task, id_) <= here_.budget()) {
    std::size_t needed = 0;
    for (const Operand& operand : on_device(task)) needed += is_absent(operand) ? operand.datum->bytes : 0;
    if (here_.excess(needed) != 0) evict(here_.excess(needed));
    if (here_.excess(needed) != 0) {
      unpin_operands(task);
      return Room::later;
    }
    if (std::ranges::all_of(on_device(task), provide)) return Room::reserved;
  }
  unpin_operands(task);
  return Room::never;
}

void DeviceStager::pin_on_peers(const Node& task) {
  for (Operand& operand : task.operands) {
    if (operand.peer < 0) continue;
    const DeviceReplicas& peer = directory_.devices()[operand.peer];
    // If it has been evicted since the task was placed, it comes here like any other operand.
    if (peer.is_source(*operand.datum)) {
      peer.replica(*operand.datum).pin();
    } else {
      operand.peer = -1;
    }
  }
}

void DeviceStager::unpin_operands(const Node& task) {
  for (const Operand& operand : task.operands) {
    if (!operand.stays_on_host)
      operand.datum->copies.replicas[operand.peer < 0 ? std::size_t{id_} : operand.peer].unpin();
  }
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
      victim->copies.evicted_version = here_.replica(*victim).version;
      here_.free(*victim);
      ++directory_.traffic().evictions;
    }
  }
}

bool DeviceStager::gather(const Node& task, std::vector<Upload>& uploads) {
  const auto lock = directory_.lock();
  return add_uploads(task, uploads, true);
}

bool DeviceStager::add_uploads(const Node& task, std::vector<Upload>& uploads, bool may_use_peers) {
  bool complete = true;
  for (const Operand& operand : on_device(task)) {
    Datum& datum = *operand.datum;
    Replica& replica = here_.replica(datum);
    if (!operand.reads() || datum.copies.is_current(replica)) continue;
    if (!needs_contents(operand)) {
      replica.version = datum.copies.version;
      continue;
    }
    const auto source = may_use_peers ? directory_.direct_source(datum, id_) : std::nullopt;
    if (!source && !(datum.copies.host_is_current() && lease_for_copy(operand))) {
      directory_.request_download(datum);
      complete = false;
      continue;
    }
    if (source) datum.copies.replicas[*source].pin();
    directory_.count_copy(source ? 1 + static_cast<int>(*source) : LinkStatistics::host,
                          1 + static_cast<int>(id_), datum.bytes);
    uploads.push_back({&datum, source, datum.copies.evicted_version == datum.copies.version});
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
  host_.provide_block(datum, Mode::write);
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

std::optional<std::size_t> DeviceStager::room_to_begin(const Node& task) const {
  std::size_t absent = 0;
  for (const Operand& operand : task.operands) {
    const Datum& datum = *operand.datum;
    const Replica& replica = here_.replica(*operand.datum);
    if (operand.stays_on_host || is_held_up(operand)) return std::nullopt;
    const bool is_quick =
        datum.copies.host_is_current() && spill_ == nullptr && datum.bytes <= most_bytes_fetched_ahead;
    if (!datum.copies.is_current(replica) && needs_contents(operand) &&
        !(is_quick && (datum.written || datum.layout->starts_written())))
      return std::nullopt;
    // Empty data needs a block too.
    if (replica.block == nullptr) absent += std::max<std::size_t>(datum.bytes, 1);
  }
  return absent == 0 || here_.excess(absent + here_.headroom()) == 0 ? std::optional{absent} : std::nullopt;
}

bool DeviceStager::try_begin(const Node& task, std::vector<Upload>& uploads) {
  auto lock = directory_.lock();
  const std::optional<std::size_t> absent = room_to_begin(task);
  if (!absent) return false;
  if (*absent == 0) {
    for (const Operand& operand : task.operands) here_.replica(*operand.datum).pin();
  } else {
    lock.unlock();
    if (reserve(task) != Room::reserved) return false;
    lock.lock();
    if (!room_to_begin(task)) {
      unpin_operands(task);
      directory_.advance_epoch();
      return false;
    }
  }
  // A write frees the replicas on other accelerators at once, so the uploads come from the host.
  add_uploads(task, uploads, false);
  begin_writes(task);
  return true;
}

void DeviceStager::abandon(const Node& task) {
  const auto lock = directory_.lock();
  unpin_operands(task);
  directory_.advance_epoch();
}

void DeviceStager::begin_writes(const Node& task) {
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    if (!operand.moves_with_task()) {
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
  unpin_operands(task);
  for (const Operand& operand : on_device(task)) {
    Replica& replica = here_.replica(*operand.datum);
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
