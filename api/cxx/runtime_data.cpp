// The runtime's handles: making them, moving them between ranks, and the program's own access.

#include <fmt/format.h>

#include <orrery/runtime.hpp>

#include "engine/handles.hpp"
#include "session.hpp"

namespace orrery {
namespace {

/// Null if the data is rank-local.
mpi::Distributor* distributor_for(const api::Session& session, core::Datum* datum) {
  if (session.checked(datum).annex == nullptr) return nullptr;
  session.engine()->waits().refuse_inside_task("moving distributed data");
  return session.distributor();
}

}  // namespace

void Runtime::check_leading_dimension(std::int64_t rows, std::int64_t ld) {
  if (ld < rows)
    throw UsageError{fmt::format("a matrix of {} rows cannot have a leading dimension of {}", rows, ld)};
}

Collection Runtime::new_collection() { return Collection{session_->new_collection()}; }

std::shared_ptr<core::Datum> Runtime::make_datum(std::unique_ptr<detail::Layout> layout,
                                                 const Placement& placement) {
  const std::size_t bytes = layout->bytes();
  std::unique_ptr<mpi::Ledger> ledger;
  if (placement.owner) session_->checked_rank(*placement.owner);
  if (const mpi::Distributor* distributor = session_->distributor();
      distributor != nullptr && placement.owner) {
    const Collection collection = placement.collection ? *placement.collection : new_collection();
    ledger = distributor->make_ledger({static_cast<std::uint64_t>(collection), placement.index},
                                      *placement.owner, bytes);
  }
  return core::make_datum(session_->engine(), std::move(layout), placement.host_home, std::move(ledger));
}

std::pair<std::shared_ptr<core::Hold>, detail::Binding> Runtime::hold_on_host(const AnyHandle& handle,
                                                                              detail::Mode mode, Site site) {
  core::Datum& datum = session_->checked(handle.datum_.get());
  session_->engine()->waits().refuse_inside_task("waiting for data");
  if (const mpi::Ledger* ledger = mpi::ledger_of(datum)) {
    if (includes(mode, detail::Mode::write) && !ledger->is_only_here()) {
      throw UsageError{
          fmt::format("only its owner, rank {}, may write this data itself, and only after drop_copies()",
                      ledger->owner)};
    }
    if (!ledger->is_here()) {
      throw UsageError{
          fmt::format("this data is on rank {}; fetch() it to rank {} first", ledger->owner, rank())};
    }
  }
  auto hold = std::make_shared<core::Hold>(*session_->engine(), core::Access{&datum, mode}, site);
  return {std::move(hold), datum.on_host()};
}

void Runtime::fetch(const AnyHandle& handle, int rank, Site site) {
  session_->checked_rank(rank);
  if (auto* distributor = distributor_for(*session_, handle.datum_.get()))
    distributor->fetch(*handle.datum_, rank, site);
}

void Runtime::broadcast(const AnyHandle& handle, Site site) {
  if (auto* distributor = distributor_for(*session_, handle.datum_.get())) {
    distributor->fetch(*handle.datum_, mpi::Distributor::every_rank, site);
  }
}

void Runtime::drop_copies(const AnyHandle& handle, Site site) {
  if (auto* distributor = distributor_for(*session_, handle.datum_.get()))
    distributor->drop_copies(*handle.datum_, site);
}

void Runtime::migrate(const AnyHandle& handle, int owner, Site site) {
  session_->checked_rank(owner);
  if (auto* distributor = distributor_for(*session_, handle.datum_.get()))
    distributor->migrate(*handle.datum_, owner, site);
}

}  // namespace orrery
