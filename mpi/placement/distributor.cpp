#include "placement/distributor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/handles.hpp"
#include "placement/verdict.hpp"
#include "support/messages.hpp"

namespace orrery::mpi {
namespace {

using core::Access;
using core::Datum;
using core::Mode;

std::uint64_t signature_of(const char* name, int rank, std::span<const Access> accesses) {
  core::Hash signature;
  signature.add(name).add(rank);
  for (const Access& access : accesses) {
    if (const DirectoryEntry* directory_entry = directory_entry_of(*access.datum))
      signature.add(directory_entry->id.collection)
          .add(directory_entry->id.index)
          .add(directory_entry->owner)
          .add(static_cast<unsigned>(access.mode));
  }
  return signature.value();
}

}  // namespace

Distributor::Distributor(core::Engine& engine, ProgressEngine& progress_engine,
                         const Transport::Position& position, RemoteCache::Limit cache_limit, bool is_quiet)
    : engine_{engine},
      progress_engine_{progress_engine},
      rank_{position.rank},
      ranks_{position.ranks},
      host_{position.host},
      placer_{{engine.cost_model(), host_, &progress_engine}},
      bounds_{std::make_shared<CopyBounds>(CopyBudget{cache_limit.bytes}, RemoteCache{cache_limit, ranks_})},
      lone_writes_{rank_, ranks_, is_quiet} {}

Distributor::~Distributor() {
  const core::Submission lock{engine_};
  for (const auto& [id, datum] : away_from_lender_) directory_entry_of(*datum)->before_drop = nullptr;
}

std::unique_ptr<DirectoryEntry> Distributor::make_directory_entry(HandleId id, int owner,
                                                                  std::size_t bytes) const {
  return std::make_unique<DirectoryEntry>(id, rank_, owner, bytes, bounds_);
}

int Distributor::choose_rank(const detail::Task& task) {
  if (task.options.rank) return *task.options.rank;
  std::optional<int> of_input;
  std::optional<int> of_reduction;
  bool writes_local = false;
  for (const Access& access : task.accesses) {
    if (access.mode == Mode::scratch) continue;
    const bool writes = includes(access.mode, Mode::write);
    if (const DirectoryEntry* directory_entry = directory_entry_of(*access.datum)) {
      if (writes) return directory_entry->owner;
      auto& first = access.mode == Mode::reduce ? of_reduction : of_input;
      if (!first) first = directory_entry->owner;
    } else {
      writes_local |= writes || access.mode == Mode::reduce;
    }
  }
  if (of_reduction) return of_input.value_or(*of_reduction);
  return writes_local ? every_rank : of_input.value_or(every_rank);
}

void Distributor::place(detail::Task& task) {
  task.options.rank.reset();
  placer_.place(task, choose_rank(task));
  calls_.add(task.name, task.site, choose_rank(task), {}, signature_of(task.name, choose_rank(task), {}));
}

Distributor::Cause Distributor::begin_call(core::Submission& submission, const char* name,
                                           std::source_location site, int rank,
                                           std::span<const Access> accesses) {
  const std::uint64_t signature = signature_of(name, rank, accesses);
  if (skipping_ == 0) calls_.add(name, site, rank, accesses, signature);
  note_call(name, site);
  return {submission, name, site, 0, signature};
}

void Distributor::note_call(const char* name, std::source_location site) {
  last_name_.store(name, std::memory_order_relaxed);
  last_site_.store(site, std::memory_order_relaxed);
}

std::string Distributor::last_call() const {
  const char* name = last_name_.load(std::memory_order_relaxed);
  if (name == nullptr) return "no call on distributed data";
  const std::source_location site = last_site_.load(std::memory_order_relaxed);
  return site.line() != 0 ? fmt::format("'{}' ({})", name, core::place_in_source(site))
                          : fmt::format("'{}'", name);
}

core::FailurePtr Distributor::end_period(const core::Failures::Report& report) {
  {
    const core::Submission lock{engine_};
    bounds_->budget.restart();
  }
  // First, so that ranks that have disagreed start afresh.
  const bool has_placed = placer_.restart();
  const CallLog calls = std::exchange(calls_, {});
  core::FailurePtr failure =
      agree_on_outcome(progress_engine_, rank_, {report, calls, std::exchange(sends_less_receives_, 0)});
  if (has_placed) placer_ = Placer{{engine_.cost_model(), host_, &progress_engine_}};
  const core::FailurePtr deadlock = progress_engine_.deadlock();
  return deadlock ? deadlock : failure;
}

void Distributor::make_room(const Cause& cause, std::span<const Access> accesses, int runner) {
  for (const Access& access : accesses) {
    const DirectoryEntry* directory_entry = directory_entry_of(*access.datum);
    if (directory_entry == nullptr || directory_entry->has_copies_in_programs_memory) continue;
    const std::size_t cost = bounds_->cache.cost(directory_entry->bytes, directory_entry->has_one_size);
    if (cost == 0) continue;
    const int owner = directory_entry->owner;
    for (const int reader : each(runner == every_rank && owner != rank_ ? rank_ : runner)) {
      if (reader != owner && (reader == rank_ || owner == rank_))
        bounds_->cache.touch({owner, reader}, directory_entry->id, cost, *access.datum);
    }
  }
  bounds_->cache.trim([&](RemoteCache::Pair pair, Datum& datum) { evict(cause, pair, datum); });
}

void Distributor::evict(const Cause& cause, RemoteCache::Pair pair, Datum& datum) const {
  DirectoryEntry& directory_entry = *directory_entry_of(datum);
  if (directory_entry.owner != pair.owner) return;
  if (rank_ == pair.owner) {
    DirectoryEntry::Peer& peer = directory_entry.peers[pair.reader];
    peer.holds &= peer.keeps;
  } else if (!directory_entry.keeps_copy) {
    directory_entry.awaits_task ? directory_entry.forget_copies()
                                : directory_entry.drop_copy(cause.submission, datum, cause.site);
  }
}

void Distributor::bring_inputs(const Cause& cause, std::span<const Access> accesses, int runner) {
  make_room(cause, accesses, runner);
  for (const Access& access : accesses) {
    if (directory_entry_of(*access.datum) != nullptr && includes(access.mode, Mode::read))
      bring(cause, *access.datum, runner, false);
  }
  for (const Access& access : accesses) {
    // A result for another rank takes room here, as a copy from there does.
    DirectoryEntry* directory_entry = directory_entry_of(*access.datum);
    if (runner != rank_ || directory_entry == nullptr || directory_entry->is_here() ||
        !includes(access.mode, Mode::write))
      continue;
    directory_entry->has_copy = true;
    if (const auto after = bounds_->budget.admit(directory_entry->bytes); !after.empty())
      core::add_discard(cause.submission, *access.datum, cause.site, after);
  }
}

void Distributor::publish_results(const Cause& cause, std::span<const Access> accesses, int runner) {
  for (auto access = accesses.begin(); access != accesses.end(); ++access) {
    const auto writes_same = [&](const Access& other) {
      return other.datum == access->datum && includes(other.mode, Mode::write);
    };
    const bool is_first_write = std::find_if(accesses.begin(), access + 1, writes_same) == access;
    if (directory_entry_of(*access->datum) != nullptr && is_first_write)
      publish(cause, *access->datum, runner);
  }
}

bool Distributor::submit(const detail::Task& task) {
  const int runner = choose_rank(task);
  const bool runs_here = runner == rank_ || runner == every_rank;
  // The other ranks cannot know that this one refuses the task, so it becomes a failed one.
  std::exception_ptr refusal;
  core::Places places = 0;
  try {
    if (runs_here) places = engine_.check(task);
  } catch (...) {
    refusal = std::current_exception();
  }

  core::Submission submission{engine_};
  Cause cause = begin_call(submission, task.name, task.site, runner, task.accesses);
  cause.priority = task.options.priority;
  if (skipping_ == 0) lone_writes_.review(task, runner);

  bring_inputs(cause, task.accesses, runner);
  if (refusal) {
    submission.add_failed(task, refusal);
  } else if (runs_here) {
    submission.add(task, places);
  }
  publish_results(cause, task.accesses, runner);
  return runs_here;
}

void Distributor::fetch(Datum& datum, int rank, std::source_location site) {
  core::Submission submission{engine_};
  bring(begin_call(submission, "fetch", site, rank, std::array{Access{&datum, Mode::read}}), datum, rank,
        true);
}

void Distributor::drop_copies(Datum& datum, std::source_location site) {
  core::Submission submission{engine_};
  drop(begin_call(submission, "drop_copies", site, every_rank, std::array{Access{&datum, Mode::none}}),
       datum);
}

void Distributor::discard(Datum& datum, std::source_location site) {
  core::Submission submission{engine_};
  discard(begin_call(submission, "discard", site, every_rank, std::array{Access{&datum, Mode::discard}}),
          datum);
}

void Distributor::free_contents(Datum& datum, std::source_location site) {
  core::Submission submission{engine_};
  discard({submission, "discard", site, 0, 0}, datum);
}

void Distributor::discard(const Cause& cause, Datum& datum) const {
  drop(cause, datum);
  if (rank_ == directory_entry_of(datum)->owner) core::add_discard(cause.submission, datum, cause.site);
}

void Distributor::migrate(Datum& datum, int owner, std::source_location site) {
  core::Submission submission{engine_};
  move(begin_call(submission, "migrate", site, owner, std::array{Access{&datum, Mode::read}}), datum, owner);

  DirectoryEntry& entry = *directory_entry_of(datum);
  if (entry.lender.value_or(owner) == owner) {
    entry.before_drop = nullptr;
    away_from_lender_.erase(entry.id);
    return;
  }
  away_from_lender_[entry.id] = &datum;
  entry.before_drop = [this](core::Submission& last, Datum& dropped) {
    return_to_lender(last, dropped);
    away_from_lender_.erase(directory_entry_of(dropped)->id);
  };
}

void Distributor::return_lent_data() {
  core::Submission submission{engine_};
  for (const auto& [id, datum] : away_from_lender_) return_to_lender(submission, *datum);
}

void Distributor::return_to_lender(core::Submission& submission, Datum& datum) {
  if (const std::optional<int> lender = directory_entry_of(datum)->lender)
    bring({submission, "return of borrowed data", datum.name.made_at, 0, 0}, datum, *lender, true);
}

void Distributor::move(const Cause& cause, Datum& datum, int owner) {
  DirectoryEntry& directory_entry = *directory_entry_of(datum);
  if (owner == directory_entry.owner) return;
  bring(cause, datum, owner, false);
  if (rank_ == owner) {
    directory_entry.has_copy = false;
    bounds_->budget.forget(directory_entry.bytes);
  }
  // The new owner does not know who holds copies, so nobody keeps one.
  if (rank_ == directory_entry.owner) directory_entry.free_contents(cause.submission, datum, cause.site);
  drop(cause, datum);
  directory_entry.owner = owner;
}

/// Gives a rank the current version, unless it has it.
core::NodeRef Distributor::bring(const Cause& cause, Datum& datum, int rank, bool is_asked_for) {
  core::NodeRef last;
  DirectoryEntry& directory_entry = *directory_entry_of(datum);
  if (rank_ == directory_entry.owner) {
    for (const int peer : each(rank)) {
      if (peer == rank_) continue;
      directory_entry.peers[peer].keeps |= is_asked_for;
      if (!std::exchange(directory_entry.peers[peer].holds, true)) last = add_send(cause, datum, peer);
    }
  } else if (rank == rank_ || rank == every_rank) {
    directory_entry.keeps_copy |= is_asked_for;
    if (!std::exchange(directory_entry.has_copy, true))
      last = add_receive(cause, datum, directory_entry.owner, bounds_->budget.admit(directory_entry.bytes));
  }
  return last;
}

/// After a write: the owner gets the new version, the writer keeps it, and all other copies are stale.
void Distributor::publish(const Cause& cause, Datum& datum, int writer) {
  DirectoryEntry& directory_entry = *directory_entry_of(datum);
  if (rank_ == writer && rank_ != directory_entry.owner) {
    directory_entry.keeps_copy = false;
    add_send(cause, datum, directory_entry.owner);
    return;
  }
  drop(cause, datum);
  if (rank_ == directory_entry.owner && rank_ != writer) {
    directory_entry.peers[writer].holds = true;
    add_receive(cause, datum, writer, {});
  }
}

void Distributor::drop(const Cause& cause, Datum& datum) {
  DirectoryEntry& directory_entry = *directory_entry_of(datum);
  for (auto& [rank, peer] : directory_entry.peers) peer.holds = peer.keeps = false;
  directory_entry.drop_copy(cause.submission, datum, cause.site);
}

core::NodeRef Distributor::add_send(const Cause& cause, Datum& datum, int peer) {
  return add_transfer(cause, {&datum, Mode::read}, peer, {});
}

core::NodeRef Distributor::add_receive(const Cause& cause, Datum& datum, int peer,
                                       std::span<const core::NodeRef> after) {
  return add_transfer(cause, {&datum, Mode::write}, peer, after);
}

core::NodeRef Distributor::add_transfer(const Cause& cause, const Access& access, int peer,
                                        std::span<const core::NodeRef> after) {
  DirectoryEntry& directory_entry = *directory_entry_of(*access.datum);
  const bool sends = access.mode == Mode::read;
  sends_less_receives_ += sends ? 1 : -1;
  const auto add = [&](std::uint32_t number, std::span<const core::NodeRef> predecessors) {
    return cause.submission.add_with({sends ? &progress_engine_.send() : &progress_engine_.receive(),
                                      cause.name,
                                      cause.site,
                                      {&access, 1},
                                      cause.priority,
                                      predecessors,
                                      sends ? awaited_by_send : awaited_by_receive},
                                     Transfer{{directory_entry.id, number, peer},
                                              cause.signature,
                                              access.datum->name.made_at,
                                              directory_entry.form});
  };
  if (!directory_entry.id.is_tagged()) {
    TransferCounts& counts = directory_entry.peers[peer].counts;
    return add(sends ? counts.sent++ : counts.received++, after);
  }
  core::NodeRef& latest = tag_order_.latest(directory_entry.id, peer, sends);
  if (!latest.unfinished()) return latest = add(0, after);
  std::vector predecessors(after.begin(), after.end());
  predecessors.push_back(latest);
  return latest = add(0, predecessors);
}

}  // namespace orrery::mpi
