// The way from a front end to the engine: straight there, or through the distributor.

#include <fmt/format.h>

#include <algorithm>

#include "blas/threads.hpp"
#include "engine/handles.hpp"
#include "open_sessions.hpp"
#include "scheduling/eligibility.hpp"
#include "session.hpp"

namespace orrery::api {

core::Datum& Session::checked(core::Datum* datum) const {
  if (datum == nullptr) throw UsageError{"the handle is empty"};
  if (datum->engine != engine_.get()) throw UsageError{"the handle belongs to another runtime"};
  return *datum;
}

void Session::check_rank(int rank) const {
  if (rank < 0 || rank >= ranks())
    throw UsageError{fmt::format("there is no rank {} among {}", rank, ranks())};
}

void Session::check_collective(std::string_view call) const { engine_->waits().refuse_inside_task(call); }

std::optional<int> Session::owner(const core::Datum& datum) const {
  if (!datum.has_owner) return std::nullopt;
  return distributor_ ? mpi::directory_entry_of(datum)->owner : 0;
}

int Session::rank_for(const detail::Task& task) const {
  return distributor_ ? mpi::Distributor::choose_rank(task) : 0;
}

std::shared_ptr<core::Datum> Session::create(std::unique_ptr<detail::Layout> layout,
                                             const Placement& placement, std::source_location site) {
  const std::size_t bytes = layout->bytes();
  if (placement.owner) check_rank(*placement.owner);
  std::unique_ptr<mpi::DirectoryEntry> directory_entry;
  if (distributor_ && placement.owner) {
    const auto collection =
        placement.collection ? static_cast<std::uint64_t>(*placement.collection) : new_collection();
    directory_entry =
        distributor_->make_directory_entry({collection, placement.index}, *placement.owner, bytes);
    directory_entry->has_copies_in_programs_memory = layout->borrowed() && !placement.only_owner_lends;
    if (placement.only_owner_lends) directory_entry->lender = placement.owner;
    directory_entry->has_one_size = layout->variable_shape().empty();
  }
  const core::DataName name{site, directory_entry ? directory_entry->id.collection : 0, placement.index};
  auto datum =
      core::make_datum(engine_, std::move(layout), placement.host_home, name, std::move(directory_entry));
  datum->has_owner = placement.owner.has_value();
  datum->is_lent_elsewhere = datum->has_owner && placement.only_owner_lends && !datum->borrowed;
  return datum;
}

std::shared_ptr<core::Datum> Session::create(std::unique_ptr<detail::Layout> layout,
                                             std::optional<int> owner) {
  return create(std::move(layout), Placement{.owner = owner}, {});
}

void Session::destroy(core::Datum& datum) { core::delete_datum(datum, false); }

detail::Task Session::placed(detail::Task task) {
  if (task.options.worker) core::refuse(task, "cannot name a worker and leave its rank open");
  check_collective("submitting a task for any rank");
  task.options.rank = 0;
  if (distributor_) distributor_->place(task);
  return task;
}

std::vector<double> Session::speeds(const detail::Task& task) {
  for (const core::Access& access : task.accesses) checked(access.datum);
  engine_->waits().refuse_inside_task("speeds()");
  return mpi::Snapshot{engine_->cost_model(), position_.host, progress_engine_.get()}.speeds(task);
}

bool Session::spans_ranks(const detail::Task& task) const {
  const auto is_distributed = [](const core::Access& access) { return access.datum->has_owner; };
  return distributor_ && std::ranges::any_of(task.accesses, is_distributed);
}

void Session::note_new_kernel(std::atomic<std::uintptr_t>& seen, std::uintptr_t key) {
  if (!has_submitted_.load(std::memory_order_relaxed) && !has_submitted_.exchange(true))
    watch_exit(machine_.workers.size() + 1);
  if (engine_->must_not_block()) return;
  devices::BlasThreads::find_libraries();
  seen.store(key, std::memory_order_relaxed);
}

void Session::submit(const detail::Task& task, bool waits_for_room) {
  if (progress_context_->is_abandoned()) progress_context_->refuse_if_abandoned();
  const auto key =
      reinterpret_cast<std::uintptr_t>(task.kernel) + reinterpret_cast<std::uintptr_t>(task.name);
  if (auto& seen = kernels_seen_[key % kernels_seen_.size()]; seen.load(std::memory_order_relaxed) != key)
    note_new_kernel(seen, key);
  bool is_plain = true;
  bool is_distributed = false;
  for (const core::Access& access : task.accesses) {
    is_distributed |= checked(access.datum).has_owner;
    is_plain &= !core::TaskExpander::concerns(access);
  }
  if (task.options.rank == any_rank) return submit(placed(task));
  if (task.options.rank) check_rank(*task.options.rank);
  if (is_distributed) check_collective("submitting a task on distributed data");
  if (waits_for_room) engine_->waits().for_room();
  if (is_plain) return static_cast<void>(route(task));

  // A refusal must come before anything is derived.
  if (!spans_ranks(task) && task.options.rank.value_or(rank()) == rank()) engine_->check(task);
  engine_->expander().submit(task);
}

bool Session::route(const detail::Task& task) {
  if (spans_ranks(task)) {
    const bool runs_here = distributor_->submit(task);
    if (progress_engine_->needs_caller()) progress_engine_->step();
    return runs_here;
  }
  if (task.options.rank.value_or(rank()) != rank()) return false;
  engine_->submit(task);
  return true;
}

void Session::set_skipping(bool may_skip) {
  if (progress_context_->is_abandoned()) return;
  engine_->expander().set_skipping(may_skip);
  if (!distributor_) return;
  may_skip ? distributor_->enter_skipping() : distributor_->leave_skipping();
}

void Session::discard(core::Datum& datum, std::source_location site) {
  distributor_&& datum.has_owner ? distributor_->discard(datum, site) : free_contents(datum, site);
}

void Session::free_contents(core::Datum& datum, std::source_location site) {
  if (distributor_ && datum.has_owner) return distributor_->free_contents(datum, site);
  core::Submission submission{*engine_};
  core::add_discard(submission, datum, site);
}

void Session::drop_copies(core::Datum& datum, std::source_location site) {
  if (distributor_ && datum.has_owner) distributor_->drop_copies(datum, site);
}

}  // namespace orrery::api
