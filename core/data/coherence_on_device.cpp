// An accelerator's side of `Coherence`: room, inputs and outputs for one task.

#include <algorithm>

#include "data/coherence.hpp"

namespace orrery::core {

Coherence::Room Coherence::reserve(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  Memory& memory = memories_[device];
  const auto add_pins = [&](int pins) {
    for (const Operand& operand : task.operands) memory.replica(*operand.datum).pins += pins;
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
    for (const Operand& operand : task.operands) needed += is_absent(operand) ? operand.datum->bytes : 0;
    if (memory.excess(needed) != 0) evict(memory, memory.excess(needed));
    if (memory.excess(needed) != 0) {
      add_pins(-1);
      return Room::later;
    }
    if (std::ranges::all_of(task.operands, provide)) return Room::reserved;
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
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    Replica& replica = memories_[device].replica(datum);
    if (!operand.reads() || datum.copies.is_current(replica)) continue;
    if (const auto source = direct_source(datum, device)) {
      ++memories_[*source].replica(datum).pins;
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
  --memories_[*upload.source].replica(*upload.datum).pins;
  ++epoch_;
}

/// A write frees the other replicas, so it waits for copies that read them, its own input's included.
bool Coherence::is_held_up(const Operand& operand, std::size_t device) const {
  const auto is_read = [&](const Memory& other) {
    return &other != &memories_[device] && other.replica(*operand.datum).pins != 0;
  };
  return operand.writes() && (operand.datum->copies.downloading || std::ranges::any_of(memories_, is_read));
}

bool Coherence::begin(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  if (std::ranges::any_of(task.operands, [&](const Operand& operand) { return is_held_up(operand, device); }))
    return false;

  Memory& here = memories_[device];
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    here.touch(datum);

    if (operand.writes()) write_on_device(datum, here);
  }
  ++epoch_;
  return true;
}

void Coherence::write_on_device(Datum& datum, Memory& here) {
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
  ++memory.replica(datum).pins;
  return memory.replica(datum).block;
}

void Coherence::take_back(Datum& datum, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  --memories_[device].replica(datum).pins;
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
  ++memory.replica(datum).pins;
  memory.touch(datum);
  write_on_device(datum, memory);
  ++epoch_;
  return memory.replica(datum).block;
}

void Coherence::finish(const Node& task, std::size_t device) {
  const std::scoped_lock lock{mutex_};
  Memory& memory = memories_[device];
  for (const Operand& operand : task.operands) {
    Replica& replica = memory.replica(*operand.datum);
    --replica.pins;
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
    if (!operand.reads() || (device && datum.copies.is_current(datum.copies.replicas[*device]))) continue;
    if (device) bytes.to_upload += datum.bytes;
    if (datum.copies.host_is_current() || (device && direct_source(datum, *device))) continue;
    bytes.to_download += datum.bytes;
    for (std::size_t source = 0; source < memories_.size(); ++source) {
      if (datum.copies.is_current(datum.copies.replicas[source])) bytes.source = source;
    }
  }
  return bytes;
}

bool Coherence::could_begin(const Node& task, std::size_t device) const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::all_of(task.operands, [&](const Operand& operand) {
    const Copies& copies = operand.datum->copies;
    const Replica& replica = copies.replicas[device];
    return (operand.reads() ? copies.is_current(replica) : replica.block != nullptr) &&
           !is_held_up(operand, device);
  });
}

}  // namespace orrery::core
