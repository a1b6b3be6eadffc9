#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <set>

#include "expand/task_expander.hpp"
#include "flow/committer.hpp"
#include "ownership/distributor.hpp"
#include "ownership/lone_writes.hpp"

namespace orrery::api {

/// Names something that has been submitted, so that later calls can follow it or wait for it. Front ends only
/// pass it on. The default one has always finished.
using Ticket = core::NodeRef;

/// The layout of foreign data is also this. Its front end may have work of its own to submit around a use
/// through the C++ API.
class ForeignData {
 public:
  /// `user` is where the data is wanted, and may be `every_rank`. It is empty in a call of this rank alone.
  virtual void before_use(Mode mode, std::optional<mpi::Rank> user, std::source_location site) = 0;
  virtual void after_write(bool is_collective, std::source_location site) = 0;

 protected:
  ~ForeignData() = default;
};

/// The one way from a call to the graph. A call is expanded into plain tasks, those are distributed, and the
/// resulting `Batch` is committed under the submission lock. A local task on plain data goes straight to that
/// lock. Handles share the flow, so it may outlive its session. Any thread may call it.
class TaskFlow : public std::enable_shared_from_this<TaskFlow> {
 public:
  explicit TaskFlow(core::EngineParts parts) : engine_{std::move(parts)} {}

  core::Engine& engine() { return engine_; }
  DataFactory& data() { return data_; }
  /// Null on a single rank.
  mpi::Distributor* distributor() const { return distributor_; }

  /// The handles whose last drop has to wait, because they borrow the program's memory.
  std::atomic<std::size_t> borrowed_handles{0};

  /// While nothing is submitted. The arguments must live until the next call, or until `close`.
  void set_cluster(DataFactory::Ranks ranks, mpi::Distributor* distributor,
                   mpi::ProgressEngine* progress_engine, bool is_quiet = true);
  /// The runtime has ended. Handles may still be dropped.
  void close();

  /// Throws UsageError unless the datum is one of this flow's.
  Datum& checked(Datum* datum) const {
    if (datum == nullptr || datum->engine != &engine_ || datum->is_dropped) refuse(datum);
    return *datum;
  }
  [[noreturn]] static void refuse(const Datum* datum);
  /// Throws UsageError if the datum's owner dates from before the session joined or left its cluster.
  void check_owner(const Datum& datum) const;

  /// Throws UsageError. The task's rank is not `any_rank`.
  void submit(const detail::Task& task, bool waits_for_room) {
    bool is_plain = !task.options.rank;
    bool has_owners = false;
    for (const Access& access : task.accesses) {
      // StarPU lets the tasks that an unregistration waits for submit more on the same data.
      const Datum& datum = task.is_local ? *access.datum : checked(access.datum);
      // On a single rank an owner changes nothing, unless it dates from a time with more.
      const bool is_distributed = datum.has_owner && (distributor_ != nullptr || datum.extension);
      is_plain &= !TaskExpander::concerns(access) && (task.is_local || !(is_distributed || datum.is_foreign));
      has_owners |= datum.has_owner;
    }
    if (has_owners && !task.is_local) data_.check_collective("submitting a task on distributed data");
    if (waits_for_room) engine_.waits().for_room();
    is_plain ? engine_.submit(task) : submit_batch(task);
  }
  /// It is shown this rank's steps for a call, under the flow's lock, just before they are committed.
  using Observer = std::function<void(const mpi::Steps&)>;
  /// As `submit`, for a task that has been submitted before.
  void submit_observed(const detail::Task& task, const Observer& observer) {
    engine_.waits().for_room();
    submit_batch(task, observer);
  }
  /// Each rises with some kind of change to the flow.
  struct Counts {
    std::uint64_t batches;
    std::uint64_t collections;
    std::uint64_t unsettlings;
  };
  /// Calls `look` under the flow's lock.
  Counts inspect(const std::function<void(Counts)>& look);
  /// In one batch, whose number `holds` is told: calls `commit` if `holds` returns true.
  bool commit_planned(const std::function<bool(std::uint64_t batches)>& holds,
                      const std::function<void(Committer&, core::Submission&)>& commit);
  std::uint64_t planned_replays() const { return planned_replays_; }

  /// See `core::add_deletion`. The result is empty if the deletion of distributed data has to wait.
  Ticket submit_deletion(Datum& datum, bool keeps_contents, std::atomic<bool>* done = nullptr);
  /// For a new datum, with the block that the program has on one of this rank's accelerators. Throws
  /// UsageError.
  void borrow_from_device(Datum& datum, std::byte* block);
  /// Once all tasks have finished: starts to bring such data back there. Returns false if it all is.
  bool return_to_devices();
  /// For rank-local tasks: `fill` has the expander and the batch to itself, and what it leaves there is
  /// committed.
  void expand_together(const std::function<void(TaskExpander&, Batch&)>& fill);
  /// See `TaskExpander::split`.
  Partition& split(Datum& parent, const Split& how);
  Partition* split_as_lately(Datum& parent);
  bool is_split_across_ranks(const Datum& datum);
  void release(Partition& partition);

  /// A call that moves data between ranks. It first brings `uses` up to date with their parts and reductions.
  /// `add` may then change directory entries, and append steps. Returns the last node, if there is one.
  Ticket distribute(const auto& add, std::span<const Access> uses = {}, std::source_location site = {},
                    bool is_for_every_rank = false) {
    return distribute_erased(std::cref(add), uses, site, is_for_every_rank);
  }
  /// Likewise for a call of this rank alone, whose nodes `add` makes.
  Ticket commit_alone(std::span<const Access> uses, std::source_location site, const auto& add) {
    if (std::ranges::any_of(uses, TaskExpander::concerns)) return expand_alone(uses, site, std::cref(add));
    core::Submission submission{engine_};
    return add(submission);
  }
  /// See `TaskExpander::is_possible_alone`.
  bool is_possible_alone(Access access);

  /// Submits what a wait needs: merges, rejoins, and the return of borrowed data.
  void prepare_wait();
  bool has_unsettled();
  void add_skipping_scopes(int scopes);

 private:
  using Mutex = core::DeferringMutex<core::SpinLock>;

  void submit_batch(const detail::Task& given, const Observer& observer = {});
  Ticket distribute_erased(const std::function<void(mpi::Steps&)>& add, std::span<const Access> uses,
                           std::source_location site, bool is_for_every_rank);
  Ticket expand_alone(std::span<const Access> uses, std::source_location site,
                      const std::function<Ticket(core::Submission&)>& add);
  /// Locks, lets `fill` add to the batch, and commits it, followed by any `finish`.
  template <class Finish = std::nullptr_t>
  Ticket run(const auto& fill, const Finish& finish = nullptr);
  void add_return_to_device(Datum& datum);
  /// Empties `Batch::expanded` into `Batch::steps`.
  void distribute_expanded();

  core::Engine engine_;
  DataFactory data_{engine_};
  /// Guards what follows, and the directory entries. The nodes that become ready meanwhile start when it is
  /// released, so all that the program's code does under it is to describe the shape of data.
  Mutex mutex_;
  Batch batch_;
  std::uint64_t batches_ = 0;
  std::atomic<std::uint64_t> planned_replays_{0};
  TaskExpander expander_{batch_, data_};
  mpi::Distributor* distributor_ = nullptr;
  mpi::LoneWrites lone_writes_{0, 1, true};
  std::set<Datum*> lent_by_devices_;
  Committer committer_{engine_};
};

/// Null unless the data is foreign.
inline ForeignData* foreign_data_of(const Datum& datum) {
  return datum.is_foreign ? dynamic_cast<ForeignData*>(datum.layout.get()) : nullptr;
}

/// For `Task::weighed_operand`: the operand whose owner has decided where the task runs, as in
/// `mpi::choose_rank`. Any operand of a local task counts as owned.
std::uint8_t weighed_operand(const detail::Task& task);

}  // namespace orrery::api
