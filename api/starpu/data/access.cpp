#include "data/access.hpp"

#include "flow/collective_calls.hpp"

namespace orrery::starpu {
namespace {

using Newer = ExternalReplica::Newer;

void load(Handle& handle, Site site) {
  submit_on_host("load", strictly(handle, Mode::write), site,
                 [&handle, node = handle.external_replica->node](const detail::Binding*) {
                   copy_between(handle.ops(), handle.interface_on(node), node,
                                handle.interface_on(STARPU_MAIN_RAM), STARPU_MAIN_RAM);
                 });
}

/// Returns whether the handle had contents.
bool prepare_slowly(Handle& handle, int mode, Rights wanted, Site site) {
  const std::scoped_lock lock{registry().mutex};
  if (handle.has_stand_in && wanted == Rights::write) invalidate(handle, false);
  const bool only_reads = wanted == Rights::read;
  const bool initialises = (mode & STARPU_R) != 0 && (mode & STARPU_REDUX) == 0 && !handle.is_initialised &&
                           handle.methods.initialise != nullptr;
  if (initialises) wanted = Rights::write;
  const bool follows_plans = (mode & STARPU_NOPLAN) == 0;
  if (follows_plans) make_usable(handle, wanted, (mode & (STARPU_R | STARPU_REDUX)) != 0, site);
  if (initialises) submit_initialisation(handle, site);

  const bool had_contents = initialises || handle.is_initialised;
  if (wanted == Rights::write) handle.is_initialised = true;
  if (wanted == Rights::write) handle.has_outdated_copy = false;
  if (initialises) handle.has_stand_in = only_reads;
  if (follows_plans && handle.is_initialised) handle.ready = only_reads ? Rights::read : wanted;
  return had_contents;
}

/// Whether this rank owns a distributed handle that the C++ API uses, and so may have sent copies that the
/// program does not know of.
bool is_shared_from_here(const core::Datum& datum) {
  return datum.guest_layout && flow().distributor() != nullptr &&
         api::DataFactory::owner(datum) == session().rank();
}

}  // namespace

void make_usable(Handle& handle, Rights wanted, bool needs_contents, Site site, const Plan* kept) {
  if (handle.part_of != nullptr) open_plan(*handle.part_of, wanted, site);
  for (Plan& plan : handle.plans) {
    if (&plan != kept) close_plan(plan, wanted == Rights::write ? Rights::none : Rights::read, site);
  }
  if (wanted == Rights::write) handle.has_stand_in = handle.has_outdated_copy = false;
  if (!handle.external_replica) return;
  Newer& newer = handle.external_replica->newer;
  if (needs_contents && newer == Newer::external_replica) {
    load(handle, site);
    newer = Newer::neither;
  }
  if (wanted == Rights::write) newer = Newer::runtime;
}

Ticket invalidate(Handle& handle, bool frees) {
  make_usable(handle, Rights::write, false, {});
  handle.ready = Rights::none;
  handle.is_initialised = handle.is_guest;  // The C++ API may write it without a word.
  if (handle.external_replica) handle.external_replica->newer = Newer::neither;
  return run_on_host("invalidation", strictly(handle, frees ? Mode::discard : Mode::fence), {},
                     [](auto operands) { operands[0].datum->written = false; });
}

void update_external_replica(Handle& handle, Site site) {
  if (!handle.external_replica || handle.external_replica->newer != Newer::runtime) return;
  make_usable(handle, Rights::read, true, site);
  submit_on_host("store", strictly(handle, Mode::peek), site,
                 [&handle, node = handle.external_replica->node](const detail::Binding*) {
                   if (!handle.datum()->written) return;
                   copy_between(handle.ops(), handle.interface_on(STARPU_MAIN_RAM), STARPU_MAIN_RAM,
                                handle.interface_on(node), node);
                 });
  handle.external_replica->newer = Newer::neither;
  handle.ready = Rights::none;
}

void yield_to_external_replica(Handle& handle, Site site) {
  make_usable(handle, Rights::write, false, site);
  if (handle.external_replica) handle.external_replica->newer = Newer::external_replica;
  handle.is_initialised = true;
  handle.ready = Rights::none;
}

Access prepare_access(starpu_data_handle_t handle, starpu_data_access_mode mode, bool sequential, Site site,
                      bool is_collective) {
  Handle& data = checked(handle);
  const bool is_in_place =
      (mode & STARPU_MPI_REDUX) != 0 ||
      ((mode & STARPU_REDUX) != 0 && (!reduces_on_host(data) || (data.is_guest && data.datum()->has_owner)));
  const int bits = is_in_place ? STARPU_RW | STARPU_COMMUTE : mode;
  Access access{.datum = data.datum(), .mode = static_cast<Mode>(bits & STARPU_RW)};
  if (!sequential || !data.is_sequential.load(std::memory_order_relaxed))
    access.order = detail::Ordering::none;

  if ((bits & STARPU_SCRATCH) != 0) return {.datum = access.datum, .mode = Mode::scratch};
  if (data.is_guest ||
      (includes(access.mode, Mode::write) && !is_collective && is_shared_from_here(*access.datum)))
    api::check_alone(flow(), {access.datum, (bits & STARPU_REDUX) != 0 ? Mode::read_write : access.mode},
                     site);
  if ((bits & STARPU_REDUX) != 0)
    access = {.datum = access.datum, .mode = Mode::reduce, .reducer = &reducer_for(data)};
  if (access.mode == Mode::none) return access;

  const Rights wanted = access.mode == Mode::read ? Rights::read : Rights::write;
  // Whether data of the C++ API has contents is not known before the task runs.
  const bool commutes =
      (bits & STARPU_COMMUTE) != 0 && includes(access.mode, data.is_guest ? Mode::read_write : Mode::write);
  const bool has_contents =
      data.ready.load(std::memory_order_acquire) >= wanted ||
      prepare_slowly(data, commutes && data.is_initialised ? bits | STARPU_R : bits, wanted, site);
  // Commuting tasks read what the others wrote, so the very first write goes before them all.
  if (commutes && (has_contents || access.mode == Mode::read_write)) access.mode = Mode::commute;
  return access;
}

void* interface_for(detail::Binding operand, unsigned node) {
  Handle& handle = *handle_of(operand);
  return node == STARPU_MAIN_RAM ? handle.interface_on(node) : handle.bind_on_device(node, operand.packed);
}

void adopt_changes_of_kernel(std::span<const core::Operand> operands, unsigned node) {
  for (const core::Operand& operand : operands) {
    if (operand.writes() && !operand.stays_on_host) handle_of(*operand.datum)->adopt_changes(node);
  }
}

starpu_data_handle_t handle_of(detail::Binding operand) {
  return static_cast<Handle*>(operand.layout->as(detail::FrontEnd::starpu));
}

starpu_data_handle_t handle_of(const core::Datum& datum) { return handle_of({datum.layout.get(), nullptr}); }

std::vector<starpu_data_handle_t> overlapping(starpu_data_handle_t handle) {
  std::vector<Handle*> found;
  if (handle->may_be_dropped) return found;
  const auto add = [&](Handle& relative) { found.push_back(&relative); };
  const std::scoped_lock lock{registry().mutex};
  const Plan* own = nullptr;
  for (Handle* level = handle; level != nullptr; level = own != nullptr ? own->parent : nullptr) {
    if (level != handle) add(*level);
    for (const Plan& plan : level->plans) {
      if (&plan == own) continue;
      for (Handle* child : plan.children) for_subtree(*child, add);
    }
    own = level->part_of;
  }
  return found;
}

core::Datum& datum_of(starpu_data_handle_t handle) { return *checked(handle).datum(); }

bool is_initialised(starpu_data_handle_t handle) { return checked(handle).is_initialised; }

bool is_built_in(starpu_data_handle_t handle) { return checked(handle).is_built_in(); }

bool give_up_contents(starpu_data_handle_t handle) {
  // The next write then takes the slow way, which clears the flag.
  handle->ready = Rights::none;
  const bool may_be_dropped = handle->may_be_dropped;
  handle->has_outdated_copy = !may_be_dropped;
  if (may_be_dropped) handle->is_initialised = false;
  return may_be_dropped;
}

bool has_outdated_copy(starpu_data_handle_t handle) { return handle->has_outdated_copy; }

bool is_guest(starpu_data_handle_t handle) { return handle != nullptr && handle->is_guest; }

void prepare_shared_use(starpu_data_handle_t handle, Mode mode, Site site) {
  if (mode == Mode::discard) {
    const std::scoped_lock lock{registry().mutex};
    invalidate(*handle, false);
    return;
  }
  const Mode bits = mode == Mode::reduce ? Mode::read_write : mode;
  prepare_access(handle, static_cast<starpu_data_access_mode>(static_cast<int>(bits) & STARPU_RW), true, site,
                 true);
}

void review_dropping(Handle& handle) {
  handle.may_be_dropped = !handle.is_guest && handle.home_node < 0 && handle.home() != Handle::Home::lent &&
                          handle.part_of == nullptr && handle.plans.empty() && !handle.external_replica;
}

}  // namespace orrery::starpu
