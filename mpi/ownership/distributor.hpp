#pragma once

#include <map>
#include <memory>
#include <ranges>

#include "ownership/call_log.hpp"
#include "ownership/directory_entry.hpp"

namespace orrery::mpi {

/// A task runs on the rank that it names; else on the owner of the first distributed data that it writes;
/// else, if it writes rank-local data, on every rank; else on the owner of the first that it reads; else on
/// the owner of what it reduces into. A task that reduces into distributed data runs on one rank only.
Rank choose_rank(const detail::Task& task);

/// Derives this rank's sends, receives and discards from calls on distributed data. It reads and changes the
/// directory entries, and appends to `Steps`; it touches neither the graph nor the network. Every rank calls
/// it in one order, from one thread at a time.
class Distributor {
 public:
  Distributor(Rank rank, int ranks, RemoteCache::Limit cache_limit);

  const std::shared_ptr<CopyBounds>& bounds() const { return bounds_; }

  /// Notes a call that every rank makes, and gives it the signature by which the ranks compare it.
  Origin compared(const Origin& origin, Rank rank, std::span<const core::Access> accesses);
  /// Notes a call that ranks may skip, or of which they may know only their own operands.
  Origin uncompared(const Origin& origin);
  /// Inside such a scope, ranks may leave out calls, so the calls are not compared.
  void add_skipping_scopes(int scopes) { skipping_ += scopes; }
  bool is_skipping() const { return skipping_ != 0; }

  /// The task itself if it runs here, between `bring_inputs` and `publish_results`.
  void submit(Steps& steps, const TaskStep& step);
  /// Gives `runner` the current version of what it reads, and evicts copies to make room for that.
  void bring_inputs(Steps& steps, const Origin& origin, std::span<const core::Access> accesses, Rank runner);
  /// The owners get what `runner` has written, the runner keeps it, and all other copies are dropped.
  void publish_results(Steps& steps, const Origin& origin, std::span<const core::Access> accesses,
                       Rank runner);

  /// Gives the rank, or every rank, a copy that the cache leaves alone.
  void fetch(Steps& steps, const Origin& origin, core::Datum& datum, Rank rank);
  static void drop_copies(Steps& steps, core::Datum& datum, std::source_location site);
  void discard(Steps& steps, core::Datum& datum, std::source_location site) const;
  void migrate(Steps& steps, const Origin& origin, core::Datum& datum, Rank owner);
  /// Before a wait: sends borrowed data that has migrated back to the memory that it was borrowed from.
  void return_lent_data(Steps& steps);
  /// Likewise, for one datum that is about to be deleted.
  void return_for_good(Steps& steps, core::Datum& datum);

  void exchange(Steps& steps, const PartialResultStep& step);
  /// See `ReplicatedStep`. No rank may have had a copy before.
  void note_replicated(core::Datum& datum);

  /// What a stretch of calls has done here, apart from its steps and its changes to directory entries. If it
  /// has left those entries as it found them, then `repeat`, and `number` for each of its transfers, do all
  /// that making the calls again would.
  struct Trail {
    std::vector<CallLog::Call> calls;
    std::vector<RemoteCache::Use> uses;
    bool is_skipping;
  };
  void begin_trail();
  /// Nothing if the stretch cannot be repeated so.
  std::optional<Trail> end_trail();
  bool can_repeat(const Trail& trail) const;
  void repeat(const Trail& trail);
  /// Gives the transfer the next number of its handle, peer and direction.
  void number(TransferStep& step);

  /// What the ranks compare at a wait.
  struct Period {
    CallLog calls;
    /// A rank that skips too much shows in the sum of these. Tagged transfers do not count.
    std::int64_t sends_less_receives = 0;
  };
  const Period& period() const { return period_; }
  Period end_period();
  /// In words. Any thread may call it.
  std::string last_call() const;

 private:
  void make_room(Steps& steps, const Origin& origin, std::span<const core::Access> accesses, Rank runner);
  void evict(Steps& steps, const Origin& origin, RemoteCache::Pair pair, core::Datum& datum) const;
  /// The ranks that `rank` stands for.
  auto each(Rank rank) const {
    return (rank == every_rank ? std::views::iota(0, ranks_) : std::views::iota(int{rank}, rank + 1)) |
           std::views::transform([](int number) { return Rank{number}; });
  }
  void bring(Steps& steps, const Origin& origin, core::Datum& datum, Rank rank, bool is_asked_for);
  void publish(Steps& steps, const Origin& origin, core::Datum& datum, Rank writer);
  void return_to_lender(Steps& steps, core::Datum& datum);
  /// The transfer has the datum's name, and sends or receives what `access` reads or writes.
  void add_transfer(Steps& steps, const Origin& origin, core::Datum& datum, core::Access access, Rank peer,
                    std::optional<std::size_t> allowance = {});

  Rank rank_;
  int ranks_;
  std::shared_ptr<CopyBounds> bounds_;
  /// Borrowed data that its lender no longer owns.
  std::map<HandleId, core::Datum*> away_from_lender_;
  int skipping_ = 0;
  Period period_;
  std::uint64_t trail_start_ = 0;
  /// For the report of a stall, which comes long after they last changed.
  std::atomic<const char*> last_name_{nullptr};
  std::atomic<std::source_location> last_site_;
  const char* hashed_name_ = nullptr;
  core::Hash name_hash_;
};

}  // namespace orrery::mpi
