#include "mpi/registration.hpp"

#include <fmt/format.h>

#include "mpi/reduction.hpp"
#include "mpi/world.hpp"

namespace orrery::starpu {
namespace {

Registration& registration_of(starpu_data_handle_t handle) {
  if (handle == nullptr) throw UsageError{"a null handle cannot be given a rank or a tag"};
  if (is_guest(handle)) throw UsageError{"data of the C++ API has the owner that its Placement gives it"};
  std::unique_ptr<core::Extension>& extension = datum_of(handle).extension;
  if (!extension) extension = std::make_unique<Registration>(handle);
  return static_cast<Registration&>(*extension);
}

}  // namespace

Registration::Registration(starpu_data_handle_t registered)
    : DirectoryEntry{{}, mpi::Rank{0}, mpi::Rank{no_rank}, starpu_data_get_size(registered), nullptr},
      handle{registered} {}

void Registration::bind(World& ranks, const Communicator& within) {
  const mpi::HandleId new_id = within.id(Communicator::Use::handles, tag);
  const mpi::Rank new_owner = within.peer(given_rank);
  comm = within.comm;
  if (listed_in == ranks.handles && id == new_id && owner == new_owner) return;

  ranks.flow.distribute([&](mpi::Steps& /*steps*/) {
    // Copies belong to the handle, whichever communicator has brought them.
    if (listed_in != ranks.handles || id.index != tag || owner != new_owner) forget_copies();
    id = new_id;
    owner = new_owner;
    if (listed_in == ranks.handles) return;
    listed_in = ranks.handles;
    bounds = ranks.distributor.bounds();
    rank = ranks.me;
    has_travelled = false;
    form = form_for(handle);
    has_one_size = is_built_in(handle);
    datum_of(handle).has_owner = true;
  });
}

void Registration::share() {
  if (given_rank < 0) return;
  const Communicator& within = world().communicators[comm];
  if (within.number >= Introductions::first_own_number || !is_caching()) {
    throw UsageError{
        "a distributed handle can be shared with the C++ API only if it is registered on the communicator of "
        "starpu_mpi_init, and the cache of StarPU-MPI is on"};
  }
  bind(world(), within);
}

void Registration::before_use(core::Mode mode, mpi::Rank user, std::source_location site) {
  end_reduction(world(), *this, 0);
  prepare_to_travel(world(), "a call of the C++ API");
  const bool is_used_here = user == rank || user == mpi::every_rank;
  if (is_used_here && !is_here()) prepare_shared_use(handle, core::Mode::write, site);  // For the receive.
  if (is_used_here || rank == owner) prepare_shared_use(handle, mode, site);
}

void Registration::after_write() { flush_overlapping(world()); }

void Registration::prepare_to_travel(World& ranks, std::string_view call) {
  if (tag == no_tag) {
    throw UsageError{fmt::format(
        "{} must move a handle of rank {} that has no tag: call starpu_mpi_data_register", call, given_rank)};
  }
  if (std::exchange(has_travelled, true)) return;
  ranks.flow.distribute([this](mpi::Steps& /*steps*/) { listed_in->travelled.insert(this); });
}

void Registration::flush(mpi::Steps& steps) {
  drop_copy(steps, datum_of(handle), {});
  forget_copies();
}

void Registration::flush_overlapping(World& ranks) const {
  for (starpu_data_handle_t other : overlapping(handle)) {
    Registration* stale = registration_if_any(other);
    if (stale == nullptr || !stale->has_travelled) continue;
    ranks.flow.distribute([&](mpi::Steps& steps) { stale->flush(steps); });
  }
}

bool Registration::holds_owners_value() const { return has_copy || has_outdated_copy(handle); }

bool Registration::is_at(mpi::Rank peer) const {
  if (peer == rank) return is_here();
  const auto found = peers.find(peer);
  return found != peers.end() && found->second.holds;
}

void Registration::on_drop(mpi::Steps& steps, core::Datum& datum) {
  listed_in->travelled.erase(this);
  listed_in->being_reduced.erase(this);
  DirectoryEntry::on_drop(steps, datum);
}

Registration* registration_if_any(starpu_data_handle_t handle) {
  return handle != nullptr && !is_guest(handle) ? static_cast<Registration*>(datum_of(handle).extension.get())
                                                : nullptr;
}

Registration& owned(starpu_data_handle_t handle, std::string_view call) {
  Registration* found = registration_if_any(handle);
  if (found != nullptr && found->given_rank != Registration::no_rank) return *found;
  if (is_guest(handle))
    throw UsageError{fmt::format("{} uses data of the C++ API: move it with that API", call)};
  throw UsageError{fmt::format(
      "{} uses {}", call,
      handle == nullptr ? "a null handle" : "a handle with no owner: call starpu_mpi_data_register first")};
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_mpi_data_register_comm(starpu_data_handle_t handle, starpu_mpi_tag_t tag, int rank,
                                   MPI_Comm comm) {
  if (tag != Registration::no_tag) starpu_mpi_data_set_tag(handle, tag);
  if (rank != Registration::no_rank) starpu_mpi_data_set_rank_comm(handle, rank, comm);
}

void starpu_mpi_data_set_rank_comm(starpu_data_handle_t handle, int rank, MPI_Comm comm) {
  guarded([&] {
    Registration& registration = registration_of(handle);
    registration.comm = comm;
    // The program has moved the contents itself, so they stay where they are.
    if (std::exchange(registration.given_rank, rank) != rank && registration.listed_in)
      flow().distribute([&](auto& /*steps*/) { registration.forget_copies(); });
    if (datum_of(handle).guest_layout) registration.share();
  });
}

void starpu_mpi_data_set_tag(starpu_data_handle_t handle, starpu_mpi_tag_t tag) {
  guarded([&] {
    registration_of(handle).tag = tag;
    if (datum_of(handle).guest_layout) registration_of(handle).share();
  });
}

int starpu_mpi_data_get_rank(starpu_data_handle_t handle) {
  if (is_guest(handle))
    return orrery::api::DataFactory::owner(datum_of(handle)).value_or(STARPU_MPI_PER_NODE);
  const Registration* registration = registration_if_any(handle);
  return registration != nullptr ? registration->given_rank : Registration::no_rank;
}

starpu_mpi_tag_t starpu_mpi_data_get_tag(starpu_data_handle_t handle) {
  const Registration* registration = registration_if_any(handle);
  return registration != nullptr ? registration->tag : Registration::no_tag;
}
