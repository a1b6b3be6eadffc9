#pragma once

#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include "engine/submission.hpp"
#include "ledger.hpp"
#include "messenger.hpp"
#include "placer.hpp"

namespace orrery::mpi {

/// Chooses the rank of each task on distributed data, and derives this rank's sends and receives from it.
/// Every rank calls it in one order, from one thread at a time. No call waits.
class Distributor {
 public:
  /// As a destination.
  static constexpr int every_rank = -1;

  /// Collective.
  Distributor(core::Engine& engine, Messenger& messenger, const Transport::Position& position);

  std::unique_ptr<Ledger> make_ledger(HandleId id, int owner, std::size_t bytes) const;

  /// A task runs on the rank that it names; else on the owner of the first distributed data that it writes;
  /// else, if it writes rank-local data, on every rank; else on the owner of the first that it reads; else on
  /// the owner of what it reduces into. A task that reduces into distributed data runs on one rank only.
  static int choose_rank(const detail::Task& task);
  /// Gives the task the rank that the models choose. No rank may skip the call. Throws UsageError if no rank
  /// can run the task.
  void place(detail::Task& task);
  const Snapshot& snapshot() const { return placer_.snapshot(); }
  /// Forgets the load of the tasks placed so far, and returns whether there were any.
  bool restart_placer() { return placer_.restart(); }
  /// Collective.
  void renew_snapshot() { placer_ = Placer{{engine_.forecast(), host_, &messenger_}}; }
  /// Returns whether the task runs on this rank.
  bool submit(const detail::Task& task);
  void discard(core::Datum& datum, std::source_location site);
  void fetch(core::Datum& datum, int rank, std::source_location site);
  void drop_copies(core::Datum& datum, std::source_location site);
  void migrate(core::Datum& datum, int owner, std::source_location site);

  /// Inside such a scope, ranks may leave out calls, so the calls are not compared.
  void enter_skipping() { ++skipping_; }
  void leave_skipping() { --skipping_; }
  /// A digest of the calls since the last time, which must be the same on all ranks.
  std::uint64_t take_digest();

 private:
  /// The call that the transfers being added are for.
  struct Cause {
    core::Submission& submission;
    const char* name;
    std::source_location site;
    int priority;
    std::uint64_t signature;
  };

  std::uint64_t sign(const char* name, int rank, std::span<const core::Access> accesses);
  void bring(const Cause& cause, core::Datum& datum, int rank);
  void publish(const Cause& cause, core::Datum& datum, int writer);
  void drop(const Cause& cause, core::Datum& datum) const;
  void add_send(const Cause& cause, core::Datum& datum, int peer);
  void add_receive(const Cause& cause, core::Datum& datum, int peer, std::span<const core::NodeRef> after);

  core::Engine& engine_;
  Messenger& messenger_;
  int rank_;
  int ranks_;
  int host_;
  Placer placer_;
  std::shared_ptr<CopyBudget> budget_ = std::make_shared<CopyBudget>();
  int skipping_ = 0;
  core::Hash digest_;
};

}  // namespace orrery::mpi
