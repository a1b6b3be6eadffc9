#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <vector>

#include "data/handle.hpp"
#include "data/interface_layout.hpp"

namespace orrery::starpu {

using Handle = _starpu_data_state;
struct Grant;

/// What may be done with data; each includes those before it.
enum class Rights : std::uint8_t { none, read, write };

/// One way to cut a handle. The children lie within the parent's place on the host, so either it or they may
/// be written, or else all may be read.
struct Plan {
  Handle* parent;
  std::vector<Handle*> children;
  /// The children's, after all that has been submitted.
  Rights rights = Rights::none;
  /// It comes from `starpu_data_partition`, so the parent is asked for its children.
  bool is_partition = false;
};

/// A buffer on an accelerator or a disk. Tasks do not use it: it is copied to and from the
/// host when the other is out of date.
struct ExternalReplica {
  unsigned node;
  enum class Newer : std::uint8_t { neither, external_replica, runtime } newer;
  /// The runtime has allocated it, for an acquire on a disk, and frees it with the handle.
  bool is_owned = false;
};

/// What all handles share.
struct Registry {
  /// Guards all that a handle says of what has been submitted. Take it before any call of the session's.
  std::recursive_mutex mutex;
  std::unordered_set<Handle*> handles;
};
Registry& registry();

/// Ends the job if the handle is null.
Handle& checked(starpu_data_handle_t handle);
/// Ends the accesses that the program has been granted and has not released.
void release_all(Handle& handle);

}  // namespace orrery::starpu

/// A handle is a layout of its datum, so the engine deletes it after its last node.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
struct _starpu_data_state final : orrery::starpu::InterfaceLayout, orrery::api::ForeignData {
  _starpu_data_state(starpu_data_interface_ops& ops, int home, void* description);
  _starpu_data_state(const _starpu_data_state&) = delete;
  _starpu_data_state& operator=(const _starpu_data_state&) = delete;
  ~_starpu_data_state() override;

  std::unique_ptr<Layout> clone_shape() const override;
  using InterfaceLayout::clone_shape;
  void before_use(orrery::detail::Mode mode, std::optional<orrery::mpi::Rank> user,
                  std::source_location site) override;
  void after_write(bool is_collective, std::source_location site) override;

  /// Accesses within these rights need nothing submitted before them.
  std::atomic<orrery::starpu::Rights> ready{orrery::starpu::Rights::none};
  std::atomic<bool> is_sequential{true};
  std::atomic<bool> is_initialised{false};
  /// No other memory depends on its contents; see `give_up_contents`.
  std::atomic<bool> may_be_dropped{false};
  std::atomic<bool> has_outdated_copy{false};
  /// See `is_guest`.
  bool is_guest = false;
  std::atomic<std::uint32_t> write_through{0};
  int home_node;
  orrery::starpu::ReductionMethods methods;

  // Under the registry's mutex.
  /// A guest keeps its data alive until it is unregistered.
  std::shared_ptr<orrery::core::Datum> reference;
  orrery::starpu::Plan* part_of = nullptr;
  std::list<orrery::starpu::Plan> plans;
  std::optional<orrery::starpu::ExternalReplica> external_replica;
  /// The handle is invalid, and its contents are those that the initialisation codelet has made for readers.
  bool has_stand_in = false;
  bool may_spill = true;
  /// It never moves, since messages may read it at any time. A longer name is cut.
  std::unique_ptr<std::array<char, 96>> name;
  std::vector<int> coordinates;

  std::mutex grants_mutex;
  std::vector<std::shared_ptr<orrery::starpu::Grant>> grants;

  void* user_data = nullptr;
  void* scheduler_data = nullptr;
};
