// The life of a handle: registration, invalidation and the end.

#include "data/access.hpp"
#include "data/nodes.hpp"
#include "runtime/instance.hpp"

using namespace orrery::starpu;

_starpu_data_state::_starpu_data_state(starpu_data_interface_ops& ops, int home, void* description)
    : InterfaceLayout{ops, home == STARPU_MAIN_RAM}, home_node{home} {
  open(this, home, description);
  is_initialised = home >= 0;
  if (home == STARPU_MAIN_RAM) ready = Rights::write;
  if (home > STARPU_MAIN_RAM) {
    external_replica = ExternalReplica{static_cast<unsigned>(home), ExternalReplica::Newer::external_replica};
    reserve_interface(home);
  }
}

_starpu_data_state::~_starpu_data_state() {
  if (external_replica && external_replica->is_owned)
    ops().free_data_on_node(interface_on(external_replica->node), external_replica->node);
  close(this);
}

std::unique_ptr<orrery::detail::Layout> _starpu_data_state::clone_shape() const {
  auto copy = std::make_unique<Handle>(ops(), -1, description().data());
  copy->methods = methods;
  return copy;
}

void _starpu_data_state::before_use(Mode mode, std::optional<orrery::mpi::Rank> user, Site site) {
  if (user && datum()->has_owner) {
    dynamic_cast<SharedRegistration&>(*datum()->extension).before_use(mode, *user, site);
  } else if (!user || user == orrery::mpi::every_rank || user == session().rank()) {
    prepare_shared_use(this, mode, site);
  }
}

void _starpu_data_state::after_write(bool is_collective, Site site) {
  if (is_collective && datum()->has_owner)
    dynamic_cast<SharedRegistration&>(*datum()->extension).after_write();
  orrery::starpu::after_write(this, site);
}

namespace orrery::starpu {
namespace {

std::atomic<int> next_interface_id{STARPU_MAX_INTERFACE_ID};
std::atomic<bool> default_is_sequential{true};

Ticket submit_end(starpu_data_handle_t handle, bool keeps_contents) {
  checked(handle);
  wait_for_room();
  const std::scoped_lock lock{registry().mutex};
  if (handle->part_of != nullptr && handle->part_of->is_partition)
    fail("a child cannot be unregistered: call starpu_data_unpartition on its parent");
  // The tasks of a reduction name the handle, and only its merge puts them before the handle's end.
  if (const Access access = strictly(*handle, Mode::watch); api::TaskExpander::concerns(access))
    run_on_host("merge", access);
  return retire(*handle, keeps_contents);
}

Ticket submit_invalidation(starpu_data_handle_t handle, bool frees) {
  checked(handle);
  wait_for_room();
  const std::scoped_lock lock{registry().mutex};
  return invalidate(*handle, frees);
}

}  // namespace

Registry& registry() { return part<Registry>(); }

Handle& checked(starpu_data_handle_t handle) {
  if (handle == nullptr) fail("a data handle is null");
  return *handle;
}

Handle& enrol(std::unique_ptr<Handle> handle) {
  return enrol(*handle_of(flow().data().create(std::move(handle), {}, {})));
}

Handle& enrol(Handle& enrolled) {
  enrolled.is_sequential = default_is_sequential.load();
  review_dropping(enrolled);
  registry().handles.insert(&enrolled);
  return enrolled;
}

void start_data() {
  reset_accounts();
  register_swap_disk();
}

void stop_data() {
  Registry& all = registry();
  std::unique_lock lock{all.mutex};
  while (!all.handles.empty()) {
    Handle* root = *all.handles.begin();
    while (root->part_of != nullptr) root = root->part_of->parent;
    for_subtree(*root, release_all);
    retire(*root, false);
  }
  lock.unlock();
  session().waits().refuse_while_holding("starpu_shutdown");  // Data of the C++ API.
  session().waits().for_all("starpu_shutdown", core::Waits::OnTrouble::end_job);
}

}  // namespace orrery::starpu

int starpu_data_interface_get_next_id() { return next_interface_id++; }

void starpu_data_register_ops(starpu_data_interface_ops* ops) {
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  if (ops->interfaceid == STARPU_UNKNOWN_INTERFACE_ID)
    ops->interfaceid = static_cast<starpu_data_interface_id>(starpu_data_interface_get_next_id());
}

void starpu_data_register(starpu_data_handle_t* handle, int home_node, void* description,
                          starpu_data_interface_ops* ops) {
  guarded([&] {
    Registry& all = registry();
    if (handle == nullptr || ops == nullptr)
      fail("starpu_data_register needs a place for the handle, and an interface");
    if (home_node != -1) check_node(home_node);
    starpu_data_register_ops(ops);
    auto fresh = std::make_unique<Handle>(*ops, home_node, description);
    const std::scoped_lock lock{all.mutex};
    *handle = &enrol(std::move(fresh));
  });
}

void starpu_data_register_same(starpu_data_handle_t* handle, starpu_data_handle_t model) {
  starpu_data_register(handle, -1, checked(model).description().data(), &model->ops());
}

void starpu_data_ptr_register(starpu_data_handle_t handle, unsigned node) {
  guarded([&] {
    check_node(node);
    const std::scoped_lock lock{registry().mutex};
    orrery::core::Datum& datum = datum_of(handle);
    if (datum.guest_layout) fail("starpu_data_ptr_register: the handle is shared with the C++ API");
    if (node == STARPU_MAIN_RAM) {
      if (handle->is_allocated_on_host() || !is_free(*handle, true) ||
          session().residency().is_spilled(datum))
        fail("starpu_data_ptr_register: the handle is in use, or has a buffer in main memory already");
      handle->lend_home();
      datum.borrowed = true;
    } else {
      if (handle->external_replica)
        fail("starpu_data_ptr_register: a handle takes one buffer outside main memory");
      handle->external_replica = ExternalReplica{node, ExternalReplica::Newer::runtime};
      handle->reserve_interface(node);
    }
    review_dropping(*handle);
  });
}

void starpu_data_unregister(starpu_data_handle_t handle) {
  guarded([&] {
    // If it is the last one to data of the C++ API, its drop must be here, where it can wait.
    const auto reference = checked(handle).reference;
    wait_after(submit_end(handle, true), "starpu_data_unregister");
  });
}

void starpu_data_unregister_no_coherency(starpu_data_handle_t handle) {
  guarded([&] {
    const auto reference = checked(handle).reference;
    const Ticket last = submit_end(handle, false);
    if (!must_not_block()) wait_after(last, "starpu_data_unregister_no_coherency");
  });
}

void starpu_data_unregister_submit(starpu_data_handle_t handle) {
  guarded([&] { submit_end(handle, false); });
}

void starpu_data_invalidate(starpu_data_handle_t handle) {
  guarded([&] { wait_after(submit_invalidation(handle, true), "starpu_data_invalidate"); });
}

void starpu_data_invalidate_submit(starpu_data_handle_t handle) {
  guarded([&] { submit_invalidation(handle, true); });
}

void starpu_data_deinitialize(starpu_data_handle_t handle) {
  guarded([&] { wait_after(submit_invalidation(handle, false), "starpu_data_deinitialize"); });
}

void starpu_data_deinitialize_submit(starpu_data_handle_t handle) {
  guarded([&] { submit_invalidation(handle, false); });
}

void starpu_data_set_default_sequential_consistency_flag(unsigned flag) { default_is_sequential = flag != 0; }

unsigned starpu_data_get_default_sequential_consistency_flag() { return default_is_sequential ? 1 : 0; }
