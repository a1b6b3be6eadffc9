// The runtime's handles: making them, moving them between ranks, and the program's own access.

#include <fmt/format.h>

#include <orrery/runtime.hpp>

#include "blas/threads.hpp"
#include "engine/handles.hpp"
#include "engine/host_acquire.hpp"
#include "session.hpp"
#include "support/messages.hpp"

namespace orrery {
namespace {

using detail::Mode;

/// A single rank has no directory entry. It remarks this of a broadcast, whose copies would be on the other
/// ranks until the data is next written or they are dropped.
struct BroadcastVersion {
  std::uint64_t writer;
};

void remark_copies(core::Datum& datum, bool are_everywhere) {
  if (!datum.has_owner) return;
  const core::Submission lock{*datum.engine};
  datum.remark = are_everywhere ? std::any{BroadcastVersion{datum.order.writer.serial}} : std::any{};
}

bool has_the_only_copy(const core::Datum& datum) {
  if (const mpi::DirectoryEntry* directory_entry = mpi::directory_entry_of(datum))
    return directory_entry->is_only_here();
  if (!datum.has_owner) return true;
  const core::Submission lock{*datum.engine};
  const auto* broadcast = std::any_cast<BroadcastVersion>(&datum.remark);
  return broadcast == nullptr || broadcast->writer != datum.order.writer.serial ||
         datum.order.readers_commute;
}

/// Checks a collective call on a handle, and waits for room.
core::Datum& admit(const api::Session& session, core::Datum* datum) {
  if (session.checked(datum).has_owner) session.check_collective("moving distributed data");
  session.engine()->waits().for_room();
  return *datum;
}

/// Admits the call, and brings parts and reductions up to date for it. Returns null if no data can move.
mpi::Distributor* prepare(const api::Session& session, core::Access access, std::source_location site) {
  const bool is_distributed = admit(session, access.datum).has_owner;
  if (access.mode != Mode::none) session.engine()->expander().prepare(access, site);
  return is_distributed ? session.distributor() : nullptr;
}

/// Waits for room. Throws UsageError unless this rank may make the access without the others.
core::TaskExpander::Lock prepare_alone(const api::Session& session, core::Access access,
                                       std::source_location site) {
  const bool writes = includes(access.mode, Mode::write);
  const core::Datum& datum = session.checked(access.datum);
  if (writes && !has_the_only_copy(datum)) {
    throw UsageError{fmt::format("only its owner, rank {}, may write {} itself, and only after drop_copies()",
                                 session.owner(datum).value_or(0), datum.name.text())};
  }
  if (const mpi::DirectoryEntry* directory_entry = mpi::directory_entry_of(datum);
      directory_entry != nullptr && !directory_entry->is_here()) {
    throw UsageError{
        fmt::format("{} is on rank {}; to read it at {}, every rank must first fetch() it to rank {}",
                    datum.name.text(), directory_entry->owner, core::place_in_source(site), session.rank())};
  }
  session.engine()->waits().for_room();
  auto lock = session.engine()->expander().prepare_alone(access, site);
  if (!lock) {
    throw UsageError{
        writes ? "distributed data that is split, or is being reduced into, can be written only by tasks"
               : "parts or reductions of this data may be on other ranks; fetch() it first"};
  }
  return std::move(*lock);
}

/// A hint is dropped if this rank does not have the data as it is now.
bool is_worth_a_hint(const api::Session& session, core::Datum* datum, std::source_location site) {
  const mpi::DirectoryEntry* directory_entry = mpi::directory_entry_of(session.checked(datum));
  session.engine()->waits().for_room();
  return (directory_entry == nullptr || directory_entry->is_here()) &&
         session.engine()->expander().prepare_alone({datum, Mode::read}, site).has_value();
}

}  // namespace

Collection Runtime::new_collection() {
  // The library that makes it may have been opened since the start, and have brought a BLAS.
  if (!session_->engine()->progress_context().driver().inside_step()) devices::BlasThreads::find_libraries();
  return Collection{session_->new_collection()};
}

std::shared_ptr<core::Datum> Runtime::make_datum(std::unique_ptr<detail::Layout> layout,
                                                 const Placement& placement, Site site) {
  return session_->create(std::move(layout), placement, site);
}

Runtime::Grant Runtime::hold_for(const char* call, const AnyHandle& handle, Mode mode, Site site) {
  const core::Access access{handle.datum_.get(), mode};
  session_->engine()->waits().refuse_inside_task("waiting for data");
  std::shared_ptr<core::HostAcquire> hold;
  {
    const core::TaskExpander::Lock lock = prepare_alone(*session_, access, site);
    core::Submission submission{*session_->engine()};
    hold = core::HostAcquire::enter(submission, {access, site, {}, call});
  }
  core::HostAcquire::await(hold, "an access to data");
  return {hold, hold->binding()};
}

void Runtime::hold_on_host(const AnyHandle& handle, Mode mode, Site site,
                           std::function<void(Grant)> callback) {
  const core::Access access{handle.datum_.get(), mode};
  const core::TaskExpander::Lock lock = prepare_alone(*session_, access, site);
  core::Submission submission{*session_->engine()};
  core::HostAcquire::request(
      submission, {access, site},
      [callback = std::move(callback)](const std::shared_ptr<core::HostAcquire>& hold) {
        callback({hold, hold->binding()});
      });
}

void Runtime::prefetch(const AnyHandle& handle, std::optional<int> worker, Site site) {
  if (is_worth_a_hint(*session_, handle.datum_.get(), site))
    core::prefetch(*session_->engine(), *handle.datum_, worker, site);
}

void Runtime::will_not_use(const AnyHandle& handle, Site site) {
  if (is_worth_a_hint(*session_, handle.datum_.get(), site))
    core::set_aside(*session_->engine(), *handle.datum_, site);
}

void Runtime::discard(const AnyHandle& handle, Site site) {
  core::Datum& datum = admit(*session_, handle.datum_.get());
  const core::TaskExpander::Lock lock = session_->engine()->expander().prepare({&datum, Mode::discard}, site);
  session_->discard(datum, site);
}

void Runtime::fetch(const AnyHandle& handle, int rank, Site site) {
  session_->check_rank(rank);
  if (auto* distributor = prepare(*session_, {handle.datum_.get(), Mode::read}, site))
    distributor->fetch(*handle.datum_, rank, site);
}

void Runtime::broadcast(const AnyHandle& handle, Site site) {
  if (auto* distributor = prepare(*session_, {handle.datum_.get(), Mode::read}, site)) {
    distributor->fetch(*handle.datum_, mpi::Distributor::every_rank, site);
  } else {
    remark_copies(*handle.datum_, true);
  }
}

void Runtime::drop_copies(const AnyHandle& handle, Site site) {
  if (auto* distributor = prepare(*session_, {handle.datum_.get(), Mode::none}, site)) {
    distributor->drop_copies(*handle.datum_, site);
  } else {
    remark_copies(*handle.datum_, false);
  }
}

void Runtime::migrate(const AnyHandle& handle, int owner, Site site) {
  session_->check_rank(owner);
  if (auto* distributor = prepare(*session_, {handle.datum_.get(), Mode::none}, site))
    distributor->migrate(*handle.datum_, owner, site);
}

}  // namespace orrery
