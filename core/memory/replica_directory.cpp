#include "memory/replica_directory.hpp"

#include <algorithm>
#include <utility>

namespace orrery::core {

void DeviceReplicas::free(Datum& datum) {
  if (replica(datum).block == nullptr) return;
  if (datum.copies.home && &replica(datum) == &datum.copies.replicas[*datum.copies.home]) {
    replica(datum).version = 0;
    return;
  }
  space.pool().free(replica(datum).block, datum.bytes);
  remove(datum);
}

ReplicaDirectory::ReplicaDirectory(std::deque<MemorySpace>& spaces, bool host_has_limit)
    : host_has_limit_{host_has_limit}, is_bounded_{host_has_limit || !spaces.empty()} {
  for (MemorySpace& space : spaces) {
    DeviceReplicas& added = devices_.emplace_back(space, DeviceId{devices_.size()});
    // Each starts with the one after itself, so that equally near sources share the load.
    for (std::size_t step = 1; step < spaces.size(); ++step) {
      const DeviceId source{(devices_.size() - 1 + step) % spaces.size()};
      if (space.device().reaches(spaces[source].device())) added.peers.push_back(source);
    }
    std::ranges::stable_sort(added.peers, {}, [&](DeviceId source) {
      return space.device().distance_to(spaces[source].device());
    });
  }
}

void ReplicaDirectory::add_coming_uses(Node& node) {
  node.announced = true;
  const Lock held = lock();
  for (const Operand& operand : node.operands) {
    Copies& copies = operand.datum->copies;
    if (operand.writes()) ++copies.coming_writers;
    if (operand.used() && counts_as_coming_use(node)) copies.coming_uses.push_back(node.serial);
  }
}

void ReplicaDirectory::withdraw(const Node& node) {
  const Lock held = lock();
  for (const Operand& operand : node.operands) {
    Copies& copies = operand.datum->copies;
    if (operand.used() && counts_as_coming_use(node))
      copies.coming_uses.erase(std::ranges::lower_bound(copies.coming_uses, node.serial));
    if (!operand.writes()) continue;
    --copies.coming_writers;
    write_back_if_final(*operand.datum);
  }
}

void ReplicaDirectory::prefetch_to_host(Datum& datum) {
  if (datum.only_on_host.load(std::memory_order_acquire)) return;
  const Lock held = lock();
  request_download(datum);
}

void ReplicaDirectory::set_aside(Datum& datum) {
  const Lock held = lock();
  request_download(datum);
  for (Replica& replica : datum.copies.replicas) replica.last_used = 0;
}

void ReplicaDirectory::request_download(Datum& datum) {
  if (datum.copies.host_is_current() || datum.copies.downloading) return;
  // The writer's replica stays until the host has its version, so there is a source.
  const auto source =
      std::ranges::find_if(devices_, [&](const DeviceReplicas& device) { return device.is_source(datum); });
  ORRERY_ASSERT(source != devices_.end());
  datum.copies.downloading = true;
  ++downloads_;
  count_copy(1 + static_cast<int>(source - devices_.begin()), LinkStatistics::host, datum.bytes);
  source->space.request_download(datum);
}

std::vector<Node*> ReplicaDirectory::finish_download(Datum& datum) {
  ORRERY_ASSERT(datum.copies.downloading && datum.copies.host_version < datum.copies.version);
  datum.copies.downloading = false;
  datum.copies.host_version = datum.copies.version;
  ++epoch_;
  --downloads_;
  return std::exchange(datum.copies.parked, {});
}

void ReplicaDirectory::begin_write_back() {
  const Lock held = lock();
  ++writing_back_;
  for (const DeviceReplicas& device : devices_) {
    for (Datum* datum : device.residents()) write_back_if_final(*datum);
  }
}

void ReplicaDirectory::end_write_back() {
  const Lock held = lock();
  --writing_back_;
  // A device that has refused an allocation gets another chance.
  for (DeviceReplicas& device : devices_) device.set_budget(device.space.device().hardware().worker.memory);
}

void ReplicaDirectory::write_back_if_final(Datum& datum) {
  if (datum.copies.coming_writers != 0) return;
  const auto is_pressed = [&](const DeviceReplicas& device) {
    return device.is_dirty(datum) && device.excess(device.headroom()) != 0;
  };
  if ((writing_back_ > 0 && datum.host_home) || std::ranges::any_of(devices_, is_pressed))
    request_download(datum);
}

std::optional<DeviceId> ReplicaDirectory::direct_source(Datum& datum, DeviceId device) const {
  if (datum.copies.kept_for_copy) return std::nullopt;
  for (const DeviceId source : devices_[device].peers) {
    if (devices_[source].is_source(datum)) return source;
  }
  return std::nullopt;
}

ReplicaDirectory::Missing ReplicaDirectory::missing(const Node& task, std::optional<DeviceId> device) const {
  const Lock held = lock();
  Missing bytes;
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    const bool moves = device && !operand.stays_on_host;
    if (!operand.reads() || operand.peer >= 0 || datum.copies.version == 0 ||
        (moves && datum.copies.is_current(datum.copies.replicas[*device])))
      continue;
    if (moves) bytes.to_upload += datum.bytes;
    if (moves && operand.writes() && !datum.copies.host_is_current()) bytes.displaced += datum.bytes;
    if (datum.copies.host_is_current() || (moves && direct_source(datum, *device))) continue;
    bytes.to_download += datum.bytes;
    for (std::size_t source = 0; source < devices_.size(); ++source) {
      if (datum.copies.is_current(datum.copies.replicas[source])) bytes.source = DeviceId{source};
    }
  }
  return bytes;
}

void ReplicaDirectory::count_copy(int from, int to, std::size_t bytes) {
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

}  // namespace orrery::core
