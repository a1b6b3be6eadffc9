// An accelerator's side of `Coherence`: room, inputs and outputs for one task.

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include <orrery/error.hpp>

#include "memory/coherence.hpp"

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

bool Coherence::gather_on_host(Node& task) {
  const std::vector<Operand> staying = on_host(task);
  if (staying.empty()) return true;
  for (const Operand& operand : staying) {
    if (operand.writes() && std::ranges::count(on_device(task), operand.datum, &Operand::datum) != 0)
      throw UsageError{"it writes a handle that it wants both on the host and on the device"};
    provide_host_block(*operand.datum);
  }

  const std::scoped_lock lock{mutex_};
  const auto any = [&](bool Copies::* is_busy) {
    return std::ranges::any_of(staying,
                               [&](const Operand& operand) { return operand.datum->copies.*is_busy; });
  };
  for (const Operand& operand : staying) {
    if (operand.reads()) request_download(*operand.datum);
  }
  if (any(&Copies::downloading)) return false;
  if (host_budget_ && !task.leases_host) {
    // The lease is lasting, since the task's own uploads may need room before it ends.
    task.leases_host = host_budget_->lease(staying, HostBudget::Term::lasting, true);
    if (host_budget_->has_jobs()) on_host_change();
    if (!task.leases_host) return false;
  }
  return !any(&Copies::on_disk_job);
}

void Coherence::leave_host(Node& task) {
  if (!std::exchange(task.leases_host, false)) return;
  const std::scoped_lock lock{mutex_};
  host_budget_->release(on_host(task), HostBudget::Term::lasting);
  on_host_change();
}

Coherence::Room Coherence::reserve(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  Memory& memory = memories_[device];
  const auto add_pins = [&](int pins) {
    for (const Operand& operand : on_device(task)) memory.replica(*operand.datum).pins += pins;
  };
  const auto is_absent = [&](const Operand& operand) {
    return operand.used() && memory.replica(*operand.datum).block == nullptr;
  };
  const auto provide = [&](const Operand& operand) {
    return !is_absent(operand) || memory.allocate(*operand.datum);
  };

  add_pins(1);
  // A refusal by the device shrinks the budget, so this ends.
  while (footprint(task) <= memory.budget()) {
    std::size_t needed = 0;
    for (const Operand& operand : on_device(task)) needed += is_absent(operand) ? operand.datum->bytes : 0;
    if (memory.excess(needed) != 0) evict(memory, memory.excess(needed));
    if (memory.excess(needed) != 0) {
      add_pins(-1);
      return Room::later;
    }
    if (std::ranges::all_of(on_device(task), provide)) return Room::reserved;
  }
  add_pins(-1);
  return Room::never;
}

void Coherence::evict(Memory& memory, std::size_t bytes) {
  for (Datum* victim : memory.choose_victims(bytes)) {
    if (memory.is_dirty(*victim)) {
      request_download(*victim);
    } else {
      memory.free(*victim);
      ++traffic_.evictions;
    }
  }
}

bool Coherence::gather(const Node& task, std::size_t device, std::vector<Upload>& uploads) {
  const std::scoped_lock lock{mutex_};
  bool complete = true;
  for (const Operand& operand : on_device(task)) {
    Datum& datum = *operand.datum;
    Replica& replica = memories_[device].replica(datum);
    if (!operand.reads() || datum.copies.is_current(replica)) continue;
    if (const auto source = direct_source(datum, device)) {
      memories_[*source].replica(datum).pin();
      count_copy(1 + static_cast<int>(*source), 1 + static_cast<int>(device), datum.bytes);
      uploads.push_back({&datum, source});
    } else if (datum.copies.host_is_current() && lease_for_copy(operand)) {
      count_copy(LinkStatistics::host, 1 + static_cast<int>(device), datum.bytes);
      uploads.push_back({&datum, std::nullopt});
    } else {
      request_download(datum);
      complete = false;
      continue;
    }
    replica.version = datum.copies.version;
    replica.complete = false;
  }
  return complete;
}

std::optional<std::size_t> Coherence::direct_source(Datum& datum, std::size_t device) const {
  if (datum.copies.kept_for_copy) return std::nullopt;
  for (std::size_t source = 0; source < memories_.size(); ++source) {
    if (memories_[device].reaches[source] && memories_[source].is_source(datum)) return source;
  }
  return std::nullopt;
}

void Coherence::finish_upload(const Upload& upload) {
  if (!upload.source && !host_budget_) return;
  const std::scoped_lock lock{mutex_};
  if (!upload.source) return release_copy(*upload.datum);
  memories_[*upload.source].replica(*upload.datum).unpin();
  ++epoch_;
}

/// A write frees the other replicas, so it waits for copies that read them, its own input's included.
bool Coherence::is_held_up(const Operand& operand, std::size_t device) const {
  const auto is_read = [&](const Memory& other) {
    return (operand.stays_on_host || &other != &memories_[device]) && other.replica(*operand.datum).pins != 0;
  };
  return operand.writes() && (operand.datum->copies.downloading || std::ranges::any_of(memories_, is_read));
}

bool Coherence::begin(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  if (std::ranges::any_of(task.operands, [&](const Operand& operand) { return is_held_up(operand, device); }))
    return false;
  begin_writes(task, device);
  return true;
}

bool Coherence::try_begin(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  if (!is_in_place(task, device)) return false;
  for (const Operand& operand : task.operands) memories_[device].replica(*operand.datum).pin();
  begin_writes(task, device);
  return true;
}

void Coherence::abandon(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  for (const Operand& operand : on_device(task)) memories_[device].replica(*operand.datum).unpin();
  ++epoch_;
}

void Coherence::begin_writes(const Node& task, std::size_t device) {
  Memory& here = memories_[device];
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    if (operand.stays_on_host) {
      if (operand.writes()) take_over_on_host(datum, false);
      continue;
    }
    ORRERY_ASSERT(here.replica(datum).pins > 0);
    ORRERY_ASSERT(!operand.reads() || datum.copies.is_current(here.replica(datum)));
    here.touch(datum);
    if (operand.writes()) write_on_device(datum, here);
  }
  ++epoch_;
}

void Coherence::write_on_device(Datum& datum, Memory& here) {
  ORRERY_ASSERT(!datum.copies.downloading);
  for (Memory& memory : memories_) {
    if (&memory != &here) memory.free(datum);
  }
  Replica& replica = here.replica(datum);
  replica.version = ++datum.copies.version;
  replica.complete = false;
  ++replica.writers;
}

const std::byte* Coherence::lend(Datum& datum, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  Memory& memory = memories_[device];
  if (datum.bytes == 0 || !memory.is_dirty(datum) || !memory.is_source(datum)) return nullptr;
  memory.replica(datum).pin();
  return memory.replica(datum).block;
}

void Coherence::take_back(Datum& datum, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  memories_[device].replica(datum).unpin();
  ++epoch_;
}

std::byte* Coherence::begin_outside_write(const Node& node, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  Memory& memory = memories_[device];
  Datum& datum = *node.operands[0].datum;
  if (is_held_up(node.operands[0], device)) return nullptr;
  if (memory.replica(datum).block == nullptr &&
      (memory.excess(datum.bytes + memory.headroom()) != 0 || !memory.allocate(datum)))
    return nullptr;
  memory.replica(datum).pin();
  memory.touch(datum);
  write_on_device(datum, memory);
  ++epoch_;
  return memory.replica(datum).block;
}

void Coherence::finish(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  Memory& memory = memories_[device];
  for (const Operand& operand : on_device(task)) {
    Replica& replica = memory.replica(*operand.datum);
    replica.unpin();
    ORRERY_ASSERT(!operand.writes() || (replica.writers > 0 && operand.datum->copies.is_current(replica)));
    if (operand.writes()) --replica.writers;
    // A successor that was issued behind this task may already be writing.
    if (operand.used() && replica.writers == 0) replica.complete = true;
  }
  ++epoch_;
}

Coherence::Missing Coherence::missing(const Node& task, std::optional<std::size_t> device) const {
  const std::scoped_lock lock{mutex_};
  Missing bytes;
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    const bool moves = device && !operand.stays_on_host;
    if (!operand.reads() || (moves && datum.copies.is_current(datum.copies.replicas[*device]))) continue;
    if (moves) bytes.to_upload += datum.bytes;
    if (datum.copies.host_is_current() || (moves && direct_source(datum, *device))) continue;
    bytes.to_download += datum.bytes;
    for (std::size_t source = 0; source < memories_.size(); ++source) {
      if (datum.copies.is_current(datum.copies.replicas[source])) bytes.source = source;
    }
  }
  return bytes;
}

bool Coherence::could_begin(const Node& task, std::size_t device) const {
  const std::scoped_lock lock{mutex_};
  return is_in_place(task, device);
}

bool Coherence::is_in_place(const Node& task, std::size_t device) const {
  return std::ranges::all_of(task.operands, [&](const Operand& operand) {
    const Copies& copies = operand.datum->copies;
    const Replica& replica = copies.replicas[device];
    return !operand.stays_on_host &&
           (operand.reads() ? copies.is_current(replica) : replica.block != nullptr) &&
           !is_held_up(operand, device);
  });
}

}  // namespace orrery::core
