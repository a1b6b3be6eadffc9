// The runtime's handles: making them, moving them between ranks, and the program's own access.

#include <orrery/runtime.hpp>

#include "blas/threads.hpp"
#include "flow/children.hpp"
#include "flow/collective_calls.hpp"
#include "flow/local_calls.hpp"
#include "flow/references.hpp"
#include "recording.hpp"

namespace orrery {
namespace {

using detail::Mode;

/// Checks a use by this rank alone, and waits for room.
std::shared_ptr<core::HostAcquire> acquire_alone(api::Session& session, api::Acquire request) {
  api::TaskFlow& flow = *session.flow();
  auto children = api::Children::of_caller(flow);
  if (const auto access =
          children ? children->redirect("an access", request.site, request.access) : std::nullopt) {
    request.access = *access;
    return api::acquire(flow, std::move(request));
  }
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

/// A hint is dropped if this rank does not have the data as it is now, or if a task gives it for its own
/// operand. Foreign data has its own hints.
bool is_worth_a_hint(const api::Session& session, core::Datum* datum) {
  const mpi::DirectoryEntry* entry = mpi::directory_entry_of(session.flow()->checked(datum));
  if (const auto children = api::Children::of_caller(*session.flow());
      children && children->belongs_to_parent(*datum))
    return false;
  session.waits().for_room();
  return !datum->is_foreign && (entry == nullptr || entry->is_here()) &&
         session.flow()->is_possible_alone({datum, Mode::read});
}

void fill_packed(const detail::TypedLayout& layout, detail::Binding binding,
                 const std::function<void(std::span<std::byte>)>& fill) {
  std::vector<std::byte> room;
  std::byte* const in_place = layout.address_if_packed(binding);
  std::byte* const packed = in_place != nullptr ? in_place : detail::zeroed_block(room, layout.bytes());
  fill({packed, layout.bytes()});
  if (packed != in_place) layout.copy({binding.layout, packed}, binding);
}

}  // namespace

Collection Runtime::new_collection() {
  refuse_while_recording("a new collection or TiledMatrix");
  // The library that makes it may have been opened since the start, and have brought a BLAS.
  if (!session_->progress_context().driver().inside_step()) devices::BlasThreads::find_libraries();
  return Collection{session_->flow()->data().new_collection()};
}

std::shared_ptr<core::Datum> Runtime::make_datum(std::unique_ptr<detail::Layout> layout,
                                                 const Placement& placement, Site site) {
  const std::shared_ptr<api::TaskFlow>& flow = session_->flow();
  // Ranks make the members of a collection at different moments, so that is no part of a recording.
  api::Recording* const calls = placement.collection ? nullptr : recording();
  if (calls != nullptr && (layout->borrowed() || placement.only_owner_lends))
    refuse_while_recording("borrowing");
  auto made = api::count_references(flow, flow->data().create(std::move(layout), placement, site));
  if (calls != nullptr) calls->add_discard(made, site);
  return made;
}

void Runtime::settle_on_device(const AnyHandle& handle, std::byte* block) {
  core::Datum& datum = *handle.datum_;
  datum.is_lent_by_device = true;
  if (handle.owner().value_or(rank()) != rank()) return;
  datum.written = datum.bytes == 0;
  if (datum.written) return;
  detail::require(block != nullptr,
                  "memory that is borrowed from a device must have an address, and no gaps");
  session_->flow()->borrow_from_device(datum, block);
}

void Runtime::call_and_record(const AnyHandle& handle,
                              std::function<void(api::Session&, core::Datum*)> call) {
  call(*session_, handle.datum_.get());
  if (api::Recording* calls = recording()) calls->add(handle.datum_, std::move(call));
}

Runtime::Grant Runtime::hold_for(const char* call, const AnyHandle& handle, Mode mode, Site site) {
  session_->waits().refuse_inside_task("waiting for data");
  refuse_while_recording("an access to data");
  const auto hold = acquire_alone(*session_, {{handle.datum_.get(), mode}, site, call});
  core::HostAcquire::await(hold, "an access to data");
  return {hold, hold->binding()};
}

void Runtime::hold_on_host(const AnyHandle& handle, Mode mode, Site site,
                           std::function<void(Grant)> callback) {
  refuse_while_recording("an access to data");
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
  detail::require(is_variable ? shape.size() == layout.variable_shape().size()
                              : shape.empty() || shape == layout.encoded_shape(),
                  "the data cannot take this shape");
  auto [hold, binding] = hold_for(nullptr, handle, Mode::write, site);
  if (is_variable) binding.packed = layout.reshape_as(shape);
  fill_packed(layout, binding, fill);
}

void Runtime::overwrite_packed_together(const AnyHandle& handle,
                                        const std::function<void(std::span<std::byte>)>& fill, Site site) {
  session_->waits().refuse_inside_task("waiting for data");
  refuse_while_recording("an access to data");
  detail::require(handle.is_split_across_ranks(), "the data is not split across ranks: use overwrite_packed");
  api::TaskFlow& flow = *session_->flow();
  api::announce_overwrite(flow, handle.datum_.get(), site);
  if (handle.owner().value_or(rank()) != rank()) return;
  const auto hold = api::acquire(flow, {{handle.datum_.get(), Mode::write}, site});
  core::HostAcquire::await(hold, "an access to data");
  fill_packed(handle.layout(), hold->binding(), fill);
}

std::vector<int> Runtime::dealt_owners(const AnyHandle& whole, const Split& how) const {
  const std::int64_t count = how.axes.empty() ? ranks() : api::count_parts(whole.datum_, how);
  std::vector<int> owners(count);
  for (std::int64_t part = 0; part < count; ++part) owners[part] = static_cast<int>(part * ranks() / count);
  return owners;
}

void Runtime::prefetch(const AnyHandle& handle, std::optional<int> worker, Site site) {
  call_and_record(handle, [=](api::Session& session, core::Datum* datum) {
    if (is_worth_a_hint(session, datum)) api::prefetch(*session.flow(), *datum, worker, site);
  });
}

void Runtime::will_not_use(const AnyHandle& handle, Site site) {
  call_and_record(handle, [=](api::Session& session, core::Datum* datum) {
    if (is_worth_a_hint(session, datum)) api::set_aside(*session.flow(), *datum, site);
  });
}

void Runtime::discard(const AnyHandle& handle, Site site) {
  api::discard(*session_->flow(), handle.datum_.get(), site);
  if (api::Recording* calls = recording()) calls->add_discard(handle.datum_, site);
}

void Runtime::fetch(const AnyHandle& handle, int rank, Site site) {
  call_and_record(handle, [=](api::Session& session, core::Datum* datum) {
    api::fetch(*session.flow(), datum, session.flow()->data().checked_rank(rank), site);
  });
}

void Runtime::broadcast(const AnyHandle& handle, Site site) {
  call_and_record(handle, [=](api::Session& session, core::Datum* datum) {
    api::fetch(*session.flow(), datum, mpi::every_rank, site);
  });
}

void Runtime::drop_copies(const AnyHandle& handle, Site site) {
  call_and_record(handle, [=](api::Session& session, core::Datum* datum) {
    api::drop_copies(*session.flow(), datum, site);
  });
}

void Runtime::migrate(const AnyHandle& handle, int owner, Site site) {
  call_and_record(handle, [=](api::Session& session, core::Datum* datum) {
    api::migrate(*session.flow(), datum, session.flow()->data().checked_rank(owner), site);
  });
}

Rebalancing Runtime::rebalance_sets(std::span<const HandleSet> sets, Site site) {
  refuse_while_recording("rebalance()");
  if (sets.empty()) return {};
  const auto& [handles, positions] = sets.front();
  const auto differs = [&](const auto& position) {
    return position.size() != sets.front().positions.front().size();
  };
  detail::require(
      positions.empty() || (positions.size() == handles.size() && std::ranges::none_of(positions, differs)),
      "rebalance() needs no positions, or one for each handle, all with the same number of axes");
  std::vector<std::vector<core::Datum*>> data;
  for (const HandleSet& set : sets) {
    std::vector<core::Datum*>& own = data.emplace_back();
    for (const AnyHandle& handle : set.handles) own.push_back(handle.datum_.get());
  }
  return session_->rebalance(data, positions, site);
}

}  // namespace orrery
