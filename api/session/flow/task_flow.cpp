#include "flow/task_flow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/handles.hpp"
#include "scheduling/eligibility.hpp"
#include "support/assert.hpp"

namespace orrery::api {
namespace {

bool is_distributed(const detail::Task& task) {
  return !task.is_local &&
         std::ranges::any_of(task.accesses, [](const Access& one) { return one.datum->has_owner; });
}

}  // namespace

std::uint8_t weighed_operand(const detail::Task& task) {
  const auto find = [&](Mode wanted) {
    return std::ranges::find_if(task.accesses, [&](const Access& one) {
      return (task.is_local || one.datum->has_owner) && one.mode < Mode::scratch &&
             includes(one.mode, wanted);
    });
  };
  const auto decisive = find(Mode::write) != task.accesses.end() ? find(Mode::write) : find(Mode::read);
  const auto number = decisive - task.accesses.begin() + 1;
  return decisive != task.accesses.end() && number < core::Node::weighs_as_parent ? number : 0;
}

template <class Finish>
Ticket TaskFlow::run(const auto& fill, const Finish& finish) {
  const std::scoped_lock lock{mutex_};
  ORRERY_ASSERT(batch_.expanded.empty() && batch_.steps.empty());
  ++batches_;
  const std::unique_ptr<Batch, decltype([](Batch* batch) { batch->clear(); })> clearing{&batch_};
  std::exception_ptr refusal;
  try {
    fill();
  } catch (...) {
    // The partition trees already count on what has been derived so far, so that is committed all the same.
    refusal = std::current_exception();
  }
  distribute_expanded();
  ORRERY_ASSERT(batch_.expanded.empty());
  constexpr bool has_finish = !std::is_null_pointer_v<Finish>;
  if (!has_finish && !refusal && batch_.steps.empty()) return {};
  core::Submission submission{engine_};
  const Ticket last = committer_.commit(submission, batch_.steps);
  if (refusal) std::rethrow_exception(refusal);
  if constexpr (has_finish) return finish(submission, last);
  return last;
}

void TaskFlow::distribute_expanded() {
  mpi::Steps& steps = batch_.steps;
  const auto is_shared = [this](const Datum* datum) { return distributor_ != nullptr && datum->has_owner; };
  for (auto& step : batch_.expanded) {
    if (const auto* run = std::get_if<mpi::TaskStep>(&step)) {
      if (distributor_ != nullptr && is_distributed(*run->task)) {
        distributor_->submit(steps, *run);
      } else if (run->task->options.rank.value_or(data_.ranks.own) == data_.ranks.own) {
        steps.push_back(step);
      }
    } else if (const auto* discard = std::get_if<mpi::DiscardStep>(&step)) {
      is_shared(discard->datum) ? distributor_->discard(steps, *discard->datum, discard->site)
                                : steps.push_back(step);
    } else if (const auto* drop = std::get_if<mpi::DropCopiesStep>(&step)) {
      if (is_shared(drop->datum)) mpi::Distributor::drop_copies(steps, *drop->datum, drop->site);
    } else if (const auto* partial = std::get_if<mpi::PartialResultStep>(&step)) {
      distributor_->exchange(steps, *partial);
    } else if (const auto* replicated = std::get_if<mpi::ReplicatedStep>(&step)) {
      distributor_->note_replicated(*replicated->datum);
    } else {
      Datum& datum = *std::get<mpi::DeletionStep>(step).datum;
      if (is_shared(&datum)) distributor_->return_for_good(steps, datum);
      if (mpi::DirectoryEntry* entry = mpi::directory_entry_of(datum)) entry->on_drop(steps, datum);
      steps.push_back(step);
    }
  }
  batch_.expanded.clear();
}

void TaskFlow::set_cluster(DataFactory::Ranks ranks, mpi::Distributor* distributor,
                           mpi::ProgressEngine* progress_engine, bool is_quiet) {
  const std::scoped_lock lock{mutex_};
  lone_writes_ = {ranks.own, ranks.count, is_quiet};
  data_.ranks = std::move(ranks);
  distributor_ = distributor;
  committer_.progress_engine = progress_engine;
}

void TaskFlow::close() {
  run([this] {
    expander_.close();
    lent_by_devices_.clear();
    distributor_ = nullptr;
  });
}

void TaskFlow::refuse(const Datum* datum) {
  if (datum == nullptr) throw UsageError{"the handle is empty"};
  throw UsageError{datum->is_dropped ? "the handle's data has been unregistered"
                                     : "the handle belongs to another runtime"};
}

void TaskFlow::check_owner(const Datum& datum) const {
  const mpi::DirectoryEntry* entry = mpi::directory_entry_of(datum);
  if ((entry != nullptr ? entry->bounds.get() : nullptr) != data_.ranks.bounds.get())
    throw UsageError{
        fmt::format("{} was given its owner while the runtime had other ranks", datum.name.text())};
}

void TaskFlow::submit_batch(const detail::Task& given, const Observer& observer) {
  detail::Task task = given;
  mpi::Rank runner = task.options.rank ? data_.checked_rank(*task.options.rank) : mpi::every_rank;
  bool expands = false;
  std::size_t owned = 0;
  std::vector<Access> foreign;
  bool reduces_across_ranks = false;
  for (const Access& access : task.accesses) {
    expands |= TaskExpander::concerns(access);
    if (!task.is_local && access.datum->is_foreign && access.mode != Mode::scratch) foreign.push_back(access);
    if (task.is_local || !access.datum->has_owner) continue;
    ++owned;
    check_owner(*access.datum);
    reduces_across_ranks |= access.mode == Mode::reduce;
    if (access.mode == Mode::reduce && access.datum->is_foreign)
      core::refuse(task, "cannot reduce into a distributed StarPU handle: use STARPU_REDUX");
  }
  const bool spans_ranks = owned != 0 && distributor_ != nullptr;
  if (spans_ranks) runner = mpi::choose_rank(given);
  // The distributor need not choose again, and the accumulators that stand in for targets would give another
  // rank.
  if (reduces_across_ranks || (spans_ranks && !expands)) task.options.rank = spans_ranks ? int{runner} : 0;
  const bool runs_here = runner == data_.ranks.own || runner == mpi::every_rank;
  if (spans_ranks && runs_here && !given.options.rank) task.weighed_operand = weighed_operand(given);

  // The check may call the codelet's predicate, so it comes before the lock, and before anything is derived.
  mpi::TaskStep step{&task};
  try {
    if (runs_here) step.places = engine_.check(task);
  } catch (...) {
    if (!spans_ranks) throw;
    step.refusal = std::current_exception();
  }
  for (const Access& one : foreign) foreign_data_of(*one.datum)->before_use(one.mode, runner, task.site);

  if (spans_ranks || expands || observer) {
    std::vector<Access> accesses;
    if (expands) task.accesses = accesses = {given.accesses.begin(), given.accesses.end()};
    run(
        [&] {
          // Accumulators are rank-local, so the distributor would not compare their targets.
          if (reduces_across_ranks && spans_ranks)
            distributor_->compared({task.name, task.site}, runner, given.accesses);
          if (expands) {
            expander_.expand(step, accesses, runner);
          } else if (spans_ranks) {
            distributor_->submit(batch_.steps, step);
          } else if (runs_here) {
            batch_.steps.emplace_back(step);
          }
          if (!observer) return;
          distribute_expanded();
          observer(batch_.steps);
        },
        [&](core::Submission& /*submission*/, Ticket last) {
          if (spans_ranks && owned != given.accesses.size() && !distributor_->is_skipping())
            lone_writes_.review(given, runner);
          return last;
        });
    if (spans_ranks && committer_.progress_engine->needs_caller()) committer_.progress_engine->step();
  } else if (step.places) {
    core::Submission{engine_}.add(task, *step.places);
  }
  for (const Access& one : foreign) {
    if (includes(one.mode, Mode::write)) foreign_data_of(*one.datum)->after_write(true, task.site);
  }
}

Ticket TaskFlow::submit_deletion(Datum& datum, bool keeps_contents, std::atomic<bool>* done) {
  datum.is_dropped = true;
  if (datum.member == nullptr && !datum.extension && !datum.is_lent_by_device) {
    core::Submission submission{engine_};
    return core::add_deletion(submission, datum, keeps_contents, done);
  }
  return run([&] {
    if (datum.member != nullptr && !expander_.forget(datum, keeps_contents || datum.is_lent_by_device))
      return;
    if (lent_by_devices_.erase(&datum) != 0) add_return_to_device(datum);
    batch_.expanded.emplace_back(mpi::DeletionStep{&datum, keeps_contents, done});
  });
}

void TaskFlow::borrow_from_device(Datum& datum, std::byte* block) {
  std::deque<core::MemorySpace>& spaces = engine_.memories().spaces;
  const auto space =
      std::ranges::find_if(spaces, [&](const auto& one) { return one.device().takes_over(block); });
  if (space == spaces.end())
    throw UsageError{"the memory to borrow is not on a CUDA device that this rank drives"};
  core::Memories::settle_on(datum, core::DeviceId{static_cast<std::size_t>(space - spaces.begin())}, block);
  const std::scoped_lock lock{mutex_};
  lent_by_devices_.insert(&datum);
  ++borrowed_handles;
}

void TaskFlow::add_return_to_device(Datum& datum) {
  auto nothing = [](const detail::Binding*) {};
  detail::Task& task = batch_.add_task("return of borrowed data", nothing,
                                       std::array{Access{&datum, Mode::read}}, datum.name.made_at);
  task.role = detail::Role::hint;
  task.kinds = std::numeric_limits<detail::Kinds>::max();
  task.options.worker =
      static_cast<int>(engine_.cost_model().cpus() + datum.copies.home.value_or(core::DeviceId{}));
  task.is_local = true;
}

bool TaskFlow::return_to_devices() {
  bool returns = false;
  run([&] {
    for (Datum* datum : lent_by_devices_) {
      auto lock = engine_.memories().directory.lock();
      if (datum->copies.is_current(datum->copies.replicas[datum->copies.home.value_or(core::DeviceId{})]))
        continue;
      lock.unlock();
      add_return_to_device(*datum);
      returns = true;
    }
  });
  return returns;
}

void TaskFlow::expand_together(const std::function<void(TaskExpander&, Batch&)>& fill) {
  run([&] { fill(expander_, batch_); });
}

Partition& TaskFlow::split(Datum& parent, const Split& how) {
  Partition* partition = nullptr;
  run([&] { partition = &expander_.split(parent, how); });
  return *partition;
}

Partition* TaskFlow::split_as_lately(Datum& parent) {
  Partition* partition = nullptr;
  run([&] { partition = expander_.split_as_lately(parent); });
  return partition;
}

bool TaskFlow::is_split_across_ranks(const Datum& datum) {
  const std::scoped_lock lock{mutex_};
  return TaskExpander::is_split_across_ranks(datum);
}

void TaskFlow::release(Partition& partition) {
  run([&] { PartitionTree::release(batch_, partition); });
}

Ticket TaskFlow::distribute_erased(const std::function<void(mpi::Steps&)>& add, std::span<const Access> uses,
                                   std::source_location site, bool is_for_every_rank) {
  return run([&] {
    for (const Access& access : uses) expander_.prepare(access, site, is_for_every_rank);
    distribute_expanded();
    add(batch_.steps);
  });
}

TaskFlow::Counts TaskFlow::inspect(const std::function<void(Counts)>& look) {
  const std::scoped_lock lock{mutex_};
  const Counts counts{batches_, data_.collections(), expander_.unsettlings()};
  look(counts);
  return counts;
}

bool TaskFlow::commit_planned(const std::function<bool(std::uint64_t batches)>& holds,
                              const std::function<void(Committer&, core::Submission&)>& commit) {
  {
    const std::scoped_lock lock{mutex_};
    if (!holds(++batches_)) return false;
    ++planned_replays_;
    core::Submission submission{engine_};
    commit(committer_, submission);
  }
  if (distributor_ != nullptr && committer_.progress_engine->needs_caller())
    committer_.progress_engine->step();
  return true;
}

Ticket TaskFlow::expand_alone(std::span<const Access> uses, std::source_location site,
                              const std::function<Ticket(core::Submission&)>& add) {
  return run(
      [&] {
        for (const Access& access : uses) expander_.prepare_alone(access, site);
      },
      [&](core::Submission& submission, Ticket /*last*/) { return add(submission); });
}

bool TaskFlow::is_possible_alone(Access access) {
  if (!TaskExpander::concerns(access)) return true;
  const std::scoped_lock lock{mutex_};
  return TaskExpander::is_possible_alone(access);
}

void TaskFlow::prepare_wait() {
  run([this] {
    expander_.prepare_wait();
    distribute_expanded();
    if (distributor_ != nullptr) distributor_->return_lent_data(batch_.steps);
  });
}

bool TaskFlow::has_unsettled() {
  const std::scoped_lock lock{mutex_};
  return expander_.has_unsettled();
}

void TaskFlow::add_skipping_scopes(int scopes) {
  run([&] {
    expander_.add_skipping_scopes(scopes);
    distribute_expanded();
    if (distributor_ != nullptr) distributor_->add_skipping_scopes(scopes);
  });
}

}  // namespace orrery::api
