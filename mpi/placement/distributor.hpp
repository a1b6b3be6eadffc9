#pragma once

#include <ranges>

#include <map>
#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include "diagnosis/call_log.hpp"
#include "diagnosis/lone_writes.hpp"
#include "engine/submission.hpp"
#include "ownership/directory_entry.hpp"
#include "placement/placer.hpp"
#include "progress/progress_engine.hpp"
#include "transfer/tag_order.hpp"

namespace orrery::mpi {

/// Chooses the rank of each task on distributed data, and derives this rank's sends and receives from it.
/// Every rank calls it in one order, from one thread at a time. No call waits.
class Distributor {
 public:
  /// As a destination.
  static constexpr int every_rank = -1;

  /// Collective.
  Distributor(core::Engine& engine, ProgressEngine& progress_engine, const Transport::Position& position,
              RemoteCache::Limit cache_limit, bool is_quiet);

  Distributor(const Distributor&) = delete;
  Distributor& operator=(const Distributor&) = delete;
  ~Distributor();

  std::unique_ptr<DirectoryEntry> make_directory_entry(HandleId id, int owner, std::size_t bytes) const;

  /// A task runs on the rank that it names; else on the owner of the first distributed data that it writes;
  /// else, if it writes rank-local data, on every rank; else on the owner of the first that it reads; else on
  /// the owner of what it reduces into. A task that reduces into distributed data runs on one rank only.
  static int choose_rank(const detail::Task& task);
  /// Gives the task the rank that the models choose. No rank may skip the call. Throws UsageError if no rank
  /// can run the task.
  void place(detail::Task& task);
  const Snapshot& snapshot() const { return placer_.snapshot(); }
  /// Returns whether the task runs on this rank.
  bool submit(const detail::Task& task);
  void discard(core::Datum& datum, std::source_location site);
  /// As `discard`, but not among the calls that ranks compare, so those that have dropped the datum omit it.
  void free_contents(core::Datum& datum, std::source_location site);
  void fetch(core::Datum& datum, int rank, std::source_location site);
  void drop_copies(core::Datum& datum, std::source_location site);
  void migrate(core::Datum& datum, int owner, std::source_location site);
  /// Before a wait: sends borrowed data that has migrated back to the memory that it was borrowed from.
  void return_lent_data();

  /// A task that the front end submits by itself, on `rank` alone, between `begin` and `end`. Ranks may skip
  /// it, or know only the operands that they supply.
  struct Exchange {
    const char* name;
    std::source_location site;
    int priority;
    int rank;
    /// Those on distributed data.
    std::span<const core::Access> accesses;
    /// Whether the rank keeps what it has read. It never keeps what it has written.
    bool keeps_inputs;
  };
  /// For one access, so that ranks agree on what the cache evicts however they group a task's operands.
  void begin(const Exchange& exchange);
  void end(const Exchange& exchange);
  /// As `fetch`, for its one access. Returns the last transfer that it has added on this rank, if any.
  core::NodeRef fetch(const Exchange& exchange);
  /// As `migrate`, for its one access.
  void migrate(const Exchange& exchange);

  const std::shared_ptr<CopyBounds>& bounds() const { return bounds_; }

  /// Inside such a scope, ranks may leave out calls, so the calls are not compared.
  void enter_skipping() { ++skipping_; }
  void leave_skipping() { --skipping_; }
  /// Collective, once this rank's nodes have finished: see `agree_on_outcome`.
  core::FailurePtr end_period(const core::Failures::Report& report);
  /// Of the calls since the last wait, which all ranks must have made alike.
  std::uint64_t calls_digest() const { return calls_.digest(); }
  /// In words. Any thread may call it.
  std::string last_call() const;

 private:
  /// The call that the transfers being added are for.
  struct Cause {
    core::Submission& submission;
    const char* name;
    std::source_location site;
    int priority;
    std::uint64_t signature;
  };

  Cause begin_call(core::Submission& submission, const char* name, std::source_location site, int rank,
                   std::span<const core::Access> accesses);
  Cause begin_call(core::Submission& submission, const Exchange& exchange);
  void note_call(const char* name, std::source_location site);
  void bring_inputs(const Cause& cause, std::span<const core::Access> accesses, int runner);
  void publish_results(const Cause& cause, std::span<const core::Access> accesses, int runner);
  void move(const Cause& cause, core::Datum& datum, int owner);
  void return_to_lender(core::Submission& submission, core::Datum& datum);
  void make_room(const Cause& cause, std::span<const core::Access> accesses, int runner);
  void evict(const Cause& cause, RemoteCache::Pair pair, core::Datum& datum) const;
  /// The ranks that `rank` stands for.
  auto each(int rank) const {
    return rank == every_rank ? std::views::iota(0, ranks_) : std::views::iota(rank, rank + 1);
  }
  core::NodeRef bring(const Cause& cause, core::Datum& datum, int rank, bool is_asked_for);
  void publish(const Cause& cause, core::Datum& datum, int writer);
  void discard(const Cause& cause, core::Datum& datum) const;
  static void drop(const Cause& cause, core::Datum& datum);
  core::NodeRef add_send(const Cause& cause, core::Datum& datum, int peer);
  core::NodeRef add_receive(const Cause& cause, core::Datum& datum, int peer,
                            std::span<const core::NodeRef> after);
  core::NodeRef add_transfer(const Cause& cause, const core::Access& access, int peer,
                             std::span<const core::NodeRef> after);

  core::Engine& engine_;
  ProgressEngine& progress_engine_;
  int rank_;
  int ranks_;
  int host_;
  Placer placer_;
  std::shared_ptr<CopyBounds> bounds_;
  /// Borrowed data that its lender no longer owns. Guarded by the submission lock.
  std::map<HandleId, core::Datum*> away_from_lender_;
  TagOrder tag_order_;
  int skipping_ = 0;
  CallLog calls_;
  LoneWrites lone_writes_;
  std::int64_t sends_less_receives_ = 0;
  /// For the report of a stall, which comes long after they last changed.
  std::atomic<const char*> last_name_{nullptr};
  std::atomic<std::source_location> last_site_;
};

}  // namespace orrery::mpi
