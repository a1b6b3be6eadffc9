// The runtime's handles: making them, moving them between ranks, and the program's own access.

#include <orrery/runtime.hpp>

#include "blas/threads.hpp"
#include "flow/collective_calls.hpp"
#include "flow/local_calls.hpp"
#include "flow/references.hpp"
#include "session.hpp"

namespace orrery {
namespace {

using detail::Mode;

/// Checks a use by this rank alone, and waits for room.
std::shared_ptr<core::HostAcquire> acquire_alone(api::Session& session, api::Acquire request) {
  api::TaskFlow& flow = *session.flow();
  api::check_alone(flow, request.access, request.site);
  session.waits().for_room();
  const Mode mode = request.access.mode;
  const std::source_location site = request.site;
  api::ForeignData* foreign = api::foreign_data_of(*request.access.datum);
  if (foreign != nullptr) foreign->before_use(mode, std::nullopt, site);
  auto hold = api::acquire(flow, std::move(request));
  if (foreign != nullptr && includes(mode, Mode::write)) foreign->after_write(false, site);
  return hold;
}

/// A hint is dropped if this rank does not have the data as it is now. Foreign data has its own hints.
bool is_worth_a_hint(const api::Session& session, core::Datum* datum) {
  const mpi::DirectoryEntry* entry = mpi::directory_entry_of(session.flow()->checked(datum));
  session.waits().for_room();
  return !datum->is_foreign && (entry == nullptr || entry->is_here()) &&
         session.flow()->is_possible_alone({datum, Mode::read});
}

}  // namespace

Collection Runtime::new_collection() {
  // The library that makes it may have been opened since the start, and have brought a BLAS.
  if (!session_->progress_context().driver().inside_step()) devices::BlasThreads::find_libraries();
  return Collection{session_->flow()->data().new_collection()};
}

std::shared_ptr<core::Datum> Runtime::make_datum(std::unique_ptr<detail::Layout> layout,
                                                 const Placement& placement, Site site) {
  const std::shared_ptr<api::TaskFlow>& flow = session_->flow();
  return api::count_references(flow, flow->data().create(std::move(layout), placement, site));
}

Runtime::Grant Runtime::hold_for(const char* call, const AnyHandle& handle, Mode mode, Site site) {
  session_->waits().refuse_inside_task("waiting for data");
  const auto hold = acquire_alone(*session_, {{handle.datum_.get(), mode}, site, call});
  core::HostAcquire::await(hold, "an access to data");
  return {hold, hold->binding()};
}

void Runtime::hold_on_host(const AnyHandle& handle, Mode mode, Site site,
                           std::function<void(Grant)> callback) {
  auto on_granted = [callback = std::move(callback)](const std::shared_ptr<core::HostAcquire>& hold) {
    if (!hold->failure()) callback({hold, hold->binding()});
  };
  acquire_alone(*session_, {{handle.datum_.get(), mode}, site, nullptr, std::move(on_granted)});
}

Acquired<PackedView> Runtime::read_packed(const AnyHandle& handle, Site site) {
  auto [hold, binding] = hold_for(nullptr, handle, Mode::read, site);
  return {handle, std::move(hold), PackedView{binding}};
}

void Runtime::read_packed(const AnyHandle& handle, std::function<void(Acquired<PackedView>)> callback,
                          Site site) {
  hold_on_host(handle, Mode::read, site, [callback = std::move(callback)](Grant grant) {
    callback({{}, std::move(grant.hold), PackedView{grant.binding}});
  });
}

void Runtime::overwrite_packed(const AnyHandle& handle, std::string_view shape,
                               const std::function<void(std::span<std::byte>)>& fill, Site site) {
  detail::TypedLayout& layout = handle.layout();
  const bool is_variable = !layout.variable_shape().empty();
  detail::require(
      is_variable ? shape.size() == layout.variable_shape().size() : shape == layout.encoded_shape(),
      "the data cannot take this shape");
  auto [hold, binding] = hold_for(nullptr, handle, Mode::write, site);
  if (is_variable) binding.packed = layout.reshape_as(shape);
  std::vector<std::byte> room;
  std::byte* const in_place = layout.address_if_packed(binding);
  std::byte* const packed = in_place != nullptr ? in_place : detail::zeroed_block(room, layout.bytes());
  fill({packed, layout.bytes()});
  if (packed != in_place) layout.copy({binding.layout, packed}, binding);
}

void Runtime::prefetch(const AnyHandle& handle, std::optional<int> worker, Site site) {
  if (is_worth_a_hint(*session_, handle.datum_.get()))
    api::prefetch(*session_->flow(), *handle.datum_, worker, site);
}

void Runtime::will_not_use(const AnyHandle& handle, Site site) {
  if (is_worth_a_hint(*session_, handle.datum_.get()))
    api::set_aside(*session_->flow(), *handle.datum_, site);
}

void Runtime::discard(const AnyHandle& handle, Site site) {
  api::discard(*session_->flow(), handle.datum_.get(), site);
}

void Runtime::fetch(const AnyHandle& handle, int rank, Site site) {
  api::fetch(*session_->flow(), handle.datum_.get(), session_->flow()->data().checked_rank(rank), site);
}

void Runtime::broadcast(const AnyHandle& handle, Site site) {
  api::fetch(*session_->flow(), handle.datum_.get(), mpi::every_rank, site);
}

void Runtime::drop_copies(const AnyHandle& handle, Site site) {
  api::drop_copies(*session_->flow(), handle.datum_.get(), site);
}

void Runtime::migrate(const AnyHandle& handle, int owner, Site site) {
  api::migrate(*session_->flow(), handle.datum_.get(), session_->flow()->data().checked_rank(owner), site);
}

}  // namespace orrery
