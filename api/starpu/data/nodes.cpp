#include "data/nodes.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <string_view>

#include "runtime/instance.hpp"

int starpu_disk_swap_node = -1;

namespace orrery::starpu {
namespace {

/// Disks are added and never removed, so only adding takes the lock.
struct Disks {
  ~Disks() {
    for (const Disk& disk : std::span{all}.first(count)) disk.ops->unplug(disk.base);
    starpu_disk_swap_node = -1;
  }

  std::mutex mutex;
  std::array<Disk, STARPU_MAXNODES> all{};
  std::atomic<unsigned> count{0};
};

bool is_folder(const starpu_disk_ops& ops) { return ops.plug == starpu_disk_unistd_ops.plug; }

const Disk& checked_disk(unsigned node) {
  const Disk* disk = disk_of(node);
  if (disk == nullptr) fail(fmt::format("memory node {} is not a disk", node));
  return *disk;
}

}  // namespace

unsigned accelerator_count() {
  Instance* const orrery = running();
  if (orrery == nullptr) return 0;
  const core::CostModel& cost_model = orrery->session->cost_model();
  return static_cast<unsigned>(cost_model.workers().size() - cost_model.cpus());
}

unsigned node_count() { return 1 + accelerator_count() + part<Disks>().count; }

void check_node(long node) {
  if (node < 0 || node >= node_count())
    throw UsageError{fmt::format("there is no memory node {} among {}", node, node_count())};
}

std::optional<core::DeviceId> device_of(unsigned node) {
  return node != STARPU_MAIN_RAM && node <= accelerator_count() ? std::optional{core::DeviceId{node - 1}}
                                                                : std::nullopt;
}

const Disk* disk_of(unsigned node) {
  const unsigned first = 1 + accelerator_count();
  return node >= first && node < node_count() ? &part<Disks>().all.at(node - first) : nullptr;
}

void register_swap_disk() {
  char* const folder = starpu_getenv("STARPU_DISK_SWAP");
  if (folder == nullptr) return;
  const char* const backend = starpu_getenv("STARPU_DISK_SWAP_BACKEND");
  if (const std::string_view name = backend != nullptr ? backend : "unistd";
      name != "unistd" && name != "stdio" && name != "unistd_o_direct")
    fail(fmt::format("STARPU_DISK_SWAP_BACKEND={} is not stdio, unistd or unistd_o_direct", name));
  const starpu_ssize_t megabytes = starpu_get_env_number("STARPU_DISK_SWAP_SIZE");
  const int node =
      starpu_disk_register(&starpu_disk_unistd_ops, folder, megabytes < 0 ? -1 : megabytes << 20);
  if (node < 0) fail(fmt::format("STARPU_DISK_SWAP={} is not a folder that can be written", folder));
  starpu_disk_swap_node = node;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_disk_register(starpu_disk_ops* ops, void* parameter, starpu_ssize_t capacity) {
  return guarded([&] {
    auto& disks = part<Disks>();
    const std::scoped_lock lock{disks.mutex};
    if (node_count() == STARPU_MAXNODES) return -ENOMEM;
    void* const base = ops->plug(parameter, capacity);
    if (base == nullptr) return -ENOENT;

    const bool takes_spills = is_folder(*ops) && std::ranges::none_of(disks.all, &Disk::takes_spills);
    orrery::core::Spiller* const spiller = session().spiller();
    if (takes_spills && spiller != nullptr && starpu_getenv("ORRERY_SPILL_DIR") == nullptr)
      spiller->file().move_to(static_cast<const char*>(parameter));
    disks.all.at(disks.count) = {ops, base, capacity, takes_spills};
    ++disks.count;
    return static_cast<int>(node_count() - 1);
  });
}

void* starpu_disk_open(unsigned node, void* position, size_t bytes) {
  const Disk& disk = checked_disk(node);
  return disk.ops->open(disk.base, position, bytes);
}

void starpu_disk_close(unsigned node, void* object, size_t bytes) {
  const Disk& disk = checked_disk(node);
  disk.ops->close(disk.base, object, bytes);
}
