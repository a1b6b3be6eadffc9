// The way from a front end to the engine: straight there, or through the distributor.

#include <fmt/format.h>

#include <algorithm>

#include "engine/eligibility.hpp"
#include "engine/handles.hpp"
#include "open_sessions.hpp"
#include "session.hpp"

namespace orrery::api {
namespace {

bool is_distributed(const core::Access& access) { return access.datum->annex != nullptr; }

}  // namespace

core::Datum& Session::checked(core::Datum* datum) const {
  if (datum == nullptr) throw UsageError{"the handle is empty"};
  if (datum->engine != engine_.get()) throw UsageError{"the handle belongs to another runtime"};
  return *datum;
}

void Session::check_rank(int rank) const {
  if (rank < 0 || rank >= ranks())
    throw UsageError{fmt::format("there is no rank {} among {}", rank, ranks())};
}

std::optional<int> Session::owner(const core::Datum& datum) const {
  const mpi::Ledger* ledger = mpi::ledger_of(datum);
  return ledger != nullptr && !keeps_tasks_local_ ? std::optional{ledger->owner} : std::nullopt;
}

std::shared_ptr<core::Datum> Session::create(std::unique_ptr<detail::Layout> layout,
                                             const Placement& placement, std::source_location site) {
  const std::size_t bytes = layout->bytes();
  if (placement.owner) check_rank(*placement.owner);
  std::unique_ptr<mpi::Ledger> ledger;
  if (distributor_ && placement.owner) {
    const auto collection =
        placement.collection ? static_cast<std::uint64_t>(*placement.collection) : new_collection();
    ledger = distributor_->make_ledger({collection, placement.index}, *placement.owner, bytes);
    ledger->has_copies_in_programs_memory = layout->borrowed() && !placement.only_owner_lends;
    ledger->has_one_size = layout->variable_shape().empty();
  }
  const core::DataName name{site, ledger ? ledger->id.collection : 0, placement.index};
  return core::make_datum(engine_, std::move(layout), placement.host_home, name, std::move(ledger));
}

std::shared_ptr<core::Datum> Session::create(std::unique_ptr<detail::Layout> layout,
                                             std::optional<int> owner) {
  return create(std::move(layout), Placement{.owner = owner}, {});
}

detail::Task Session::placed(detail::Task task) {
  if (task.options.worker) core::refuse(task, "cannot name a worker and leave its rank open");
  task.options.rank = 0;
  if (!distributor_) return task;
  engine_->waits().refuse_inside_task("submitting a task for any rank");
  distributor_->place(task);
  return task;
}

std::vector<double> Session::speeds(const detail::Task& task) {
  for (const core::Access& access : task.accesses) checked(access.datum);
  engine_->waits().refuse_inside_task("speeds()");
  return mpi::Snapshot{engine_->forecast(), position_.host, messenger_.get()}.speeds(task);
}

bool Session::spans_ranks(const detail::Task& task) const {
  return distributor_ && !keeps_tasks_local_ && std::ranges::any_of(task.accesses, is_distributed);
}

void Session::submit(const detail::Task& task, bool waits_for_room) {
  if (lobby_->is_abandoned()) lobby_->refuse_if_abandoned();
  if (!has_submitted_.load(std::memory_order_relaxed) && !has_submitted_.exchange(true)) watch_exit();
  bool is_plain = true;
  for (const core::Access& access : task.accesses) {
    checked(access.datum);
    is_plain &= !core::Composer::concerns(access);
  }
  if (task.options.rank == any_rank) return submit(placed(task));
  if (task.options.rank) check_rank(*task.options.rank);
  const bool is_local = !spans_ranks(task);
  if (!is_local) engine_->waits().refuse_inside_task("submitting a task on distributed data");
  if (waits_for_room) engine_->waits().for_room();
  if (is_plain) return static_cast<void>(route(task));

  // A refusal must come before anything is derived.
  if (is_local && task.options.rank.value_or(rank()) == rank()) engine_->check(task);
  engine_->composer().submit(task);
}

bool Session::route(const detail::Task& task) {
  if (spans_ranks(task)) {
    const bool runs_here = distributor_->submit(task);
    if (messenger_->needs_caller()) messenger_->step();
    return runs_here;
  }
  if (task.options.rank.value_or(rank()) != rank()) return false;
  engine_->submit(task);
  return true;
}

void Session::set_skipping(bool may_skip) {
  if (!distributor_ || lobby_->is_abandoned()) return;
  engine_->composer().set_skipping(may_skip);
  may_skip ? distributor_->enter_skipping() : distributor_->leave_skipping();
}

void Session::discard(core::Datum& datum, std::source_location site) {
  if (owner(datum)) return distributor_->discard(datum, site);
  core::Submission submission{*engine_};
  core::add_discard(submission, datum, site);
}

void Session::drop_copies(core::Datum& datum, std::source_location site) {
  if (owner(datum)) distributor_->drop_copies(datum, site);
}

}  // namespace orrery::api
