#pragma once

#include <hwloc.h>
#include <starpu_tree.h>

#include <memory>
#include <span>
#include <vector>

namespace orrery::starpu {

/// The hardware within the process's CPU mask, and where the workers are on it. It is made on first use.
class HostMap {
 public:
  HostMap();
  HostMap(const HostMap&) = delete;
  HostMap& operator=(const HostMap&) = delete;
  ~HostMap();

  hwloc_topology_t topology() const { return topology_.get(); }
  starpu_tree& tree() { return tree_; }
  int bind_id_count() const { return static_cast<int>(workers_on_.size()); }
  /// Null if there is none.
  hwloc_obj_t hardware_thread(int bind_id) const;

  // These end the job if there is no such worker.
  /// Where the worker may run.
  hwloc_const_cpuset_t cpuset(int worker) const;
  /// Workers that may move among several cores are given one each, in turn.
  int bind_id(int worker) const;

  std::span<int> workers_on(int bind_id);

 private:
  using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

  void seat(int worker);

  std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology_;
  starpu_tree tree_{};
  std::vector<Bitmap> cpusets_;
  std::vector<int> bind_ids_;
  std::vector<std::vector<int>> workers_on_;
};

HostMap& host_map();

}  // namespace orrery::starpu
