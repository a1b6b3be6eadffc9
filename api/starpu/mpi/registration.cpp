#include "mpi/registration.hpp"

#include <fmt/format.h>

#include "data/handle.hpp"
#include "mpi/forms.hpp"
#include "mpi/world.hpp"

namespace orrery::starpu {
namespace {

Registration& registration_of(starpu_data_handle_t handle) {
  if (handle == nullptr) throw UsageError{"a null handle cannot be given a rank or a tag"};
  std::unique_ptr<core::Extension>& extension = datum_of(handle).extension;
  if (!extension) extension = std::make_unique<Registration>(handle);
  return static_cast<Registration&>(*extension);
}

}  // namespace

Registration::Registration(starpu_data_handle_t registered)
    : DirectoryEntry{{}, 0, no_rank, starpu_data_get_size(registered), nullptr}, handle{registered} {}

void Registration::bind(World& ranks, const Communicator& within) {
  const mpi::HandleId new_id = within.id(Communicator::Use::handles, tag);
  const int new_owner = within.peer(given_rank);
  comm = within.comm;
  if (listed_in == ranks.handles && id == new_id && owner == new_owner) return;

  const core::Submission lock{ranks.engine};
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
}

void Registration::prepare_to_travel(World& ranks, std::string_view call) {
  if (tag == no_tag) {
    throw UsageError{fmt::format(
        "{} must move a handle of rank {} that has no tag: call starpu_mpi_data_register", call, given_rank)};
  }
  if (std::exchange(has_travelled, true)) return;
  const core::Submission lock{ranks.engine};
  listed_in->travelled.insert(this);
}

void Registration::flush(core::Submission& submission) {
  drop_copy(submission, datum_of(handle), {});
  forget_copies();
}

void Registration::flush_overlapping(World& ranks) const {
  for (starpu_data_handle_t other : overlapping(handle)) {
    Registration* stale = registration_if_any(other);
    if (stale == nullptr || !stale->has_travelled) continue;
    core::Submission submission{ranks.engine};
    stale->flush(submission);
  }
}

bool Registration::holds_owners_value() const {
  return has_copy || outdated_receive == datum_of(handle).order.writer.serial;
}

bool Registration::is_at(int peer) const {
  if (peer == rank) return is_here();
  const auto found = peers.find(peer);
  return found != peers.end() && found->second.holds;
}

void Registration::on_drop(core::Submission& submission, core::Datum& datum) {
  if (!listed_in) return;
  listed_in->travelled.erase(this);
  listed_in->being_reduced.erase(this);
  DirectoryEntry::on_drop(submission, datum);
}

std::optional<core::NodeRef> Registration::free_contents(core::Submission& submission, core::Datum& datum,
                                                         std::source_location /*site*/) {
  outdated_receive = datum.order.writer.serial;
  return drop_contents(submission, handle);
}

Registration* registration_if_any(starpu_data_handle_t handle) {
  return handle != nullptr ? static_cast<Registration*>(datum_of(handle).extension.get()) : nullptr;
}

Registration& owned(starpu_data_handle_t handle, std::string_view call) {
  Registration* found = registration_if_any(handle);
  if (found != nullptr && found->given_rank != Registration::no_rank) return *found;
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
    if (std::exchange(registration.given_rank, rank) == rank || !registration.listed_in) return;
    // The program has moved the contents itself, so they stay where they are.
    const orrery::core::Submission lock{instance().engine()};
    registration.forget_copies();
  });
}

void starpu_mpi_data_set_tag(starpu_data_handle_t handle, starpu_mpi_tag_t tag) {
  guarded([&] { registration_of(handle).tag = tag; });
}

int starpu_mpi_data_get_rank(starpu_data_handle_t handle) {
  const Registration* registration = registration_if_any(handle);
  return registration != nullptr ? registration->given_rank : Registration::no_rank;
}

starpu_mpi_tag_t starpu_mpi_data_get_tag(starpu_data_handle_t handle) {
  const Registration* registration = registration_if_any(handle);
  return registration != nullptr ? registration->tag : Registration::no_tag;
}
