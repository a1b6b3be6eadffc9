#include "ownership/distributor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/messages.hpp"

namespace orrery::mpi {

using core::Access;
using core::Datum;
using core::Mode;

Rank choose_rank(const detail::Task& task) {
  if (task.options.rank) return Rank{*task.options.rank};
  std::optional<Rank> of_input;
  std::optional<Rank> of_reduction;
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

Distributor::Distributor(Rank rank, int ranks, RemoteCache::Limit cache_limit)
    : rank_{rank},
      ranks_{ranks},
      bounds_{std::make_shared<CopyBounds>(CopyBudget{cache_limit.bytes}, RemoteCache{cache_limit, ranks})} {}

Origin Distributor::compared(const Origin& origin, Rank rank, std::span<const Access> accesses) {
  if (std::exchange(hashed_name_, origin.name) != origin.name) name_hash_ = core::Hash{}.add(origin.name);
  core::Hash signature = core::Hash{name_hash_}.add(rank);
  for (const Access& access : accesses) {
    // A hash for each operand, so that the multiplications need not wait for each other.
    if (const DirectoryEntry* entry = directory_entry_of(*access.datum))
      signature.add(core::Hash{}
                        .add(entry->id.collection)
                        .add(entry->id.index)
                        .add(entry->owner * 256 + static_cast<int>(access.mode))
                        .value());
  }
  if (skipping_ == 0) period_.calls.add(origin.name, origin.site, rank, accesses, signature.value());
  uncompared(origin);
  return {origin.name, origin.site, origin.priority, signature.value()};
}

Origin Distributor::uncompared(const Origin& origin) {
  last_name_.store(origin.name, std::memory_order_relaxed);
  last_site_.store(origin.site, std::memory_order_relaxed);
  return origin;
}

std::string Distributor::last_call() const {
  const char* name = last_name_.load(std::memory_order_relaxed);
  if (name == nullptr) return "no call on distributed data";
  const std::source_location site = last_site_.load(std::memory_order_relaxed);
  return site.line() != 0 ? fmt::format("'{}' ({})", name, core::place_in_source(site))
                          : fmt::format("'{}'", name);
}

Distributor::Period Distributor::end_period() {
  bounds_->budget.restart();
  return std::exchange(period_, {});
}

void Distributor::submit(Steps& steps, const TaskStep& step) {
  const detail::Task& task = *step.task;
  const Rank runner = choose_rank(task);
  // Copies follow from calls that are compared, and the ranks that they do not concern leave them out.
  const Origin call{task.name, task.site, task.options.priority};
  const Origin origin = task.role == detail::Role::copy ? call : compared(call, runner, task.accesses);
  bring_inputs(steps, origin, task.accesses, runner);
  if (runner == rank_ || runner == every_rank) steps.emplace_back(step);
  publish_results(steps, origin, task.accesses, runner);
}

void Distributor::make_room(Steps& steps, const Origin& origin, std::span<const Access> accesses,
                            Rank runner) {
  for (const Access& access : accesses) {
    const DirectoryEntry* directory_entry = directory_entry_of(*access.datum);
    if (directory_entry == nullptr || directory_entry->has_copies_in_programs_memory) continue;
    const std::size_t cost = bounds_->cache.cost(directory_entry->bytes, directory_entry->has_one_size);
    if (cost == 0) continue;
    const Rank owner = directory_entry->owner;
    for (const Rank reader : each(runner == every_rank && owner != rank_ ? rank_ : runner)) {
      if (reader != owner && (reader == rank_ || owner == rank_))
        bounds_->cache.touch({owner, reader}, directory_entry->id, cost, *access.datum);
    }
  }
  bounds_->cache.trim([&](RemoteCache::Pair pair, Datum& datum) { evict(steps, origin, pair, datum); });
}

void Distributor::evict(Steps& steps, const Origin& origin, RemoteCache::Pair pair, Datum& datum) const {
  DirectoryEntry& directory_entry = *directory_entry_of(datum);
  if (directory_entry.owner != pair.owner) return;
  if (rank_ == pair.owner) {
    DirectoryEntry::Peer& peer = directory_entry.peers[pair.reader];
    peer.holds &= peer.keeps;
  } else if (!directory_entry.keeps_copy) {
    directory_entry.awaits_task ? directory_entry.forget_copies()
                                : directory_entry.drop_copy(steps, datum, origin.site);
  }
}

void Distributor::bring_inputs(Steps& steps, const Origin& origin, std::span<const Access> accesses,
                               Rank runner) {
  make_room(steps, origin, accesses, runner);
  for (const Access& access : accesses) {
    if (directory_entry_of(*access.datum) != nullptr && includes(access.mode, Mode::read))
      bring(steps, origin, *access.datum, runner, false);
  }
  for (const Access& access : accesses) {
    // A result for another rank takes room here, as a copy from there does.
    DirectoryEntry* directory_entry = directory_entry_of(*access.datum);
    if (runner != rank_ || directory_entry == nullptr || directory_entry->is_here() ||
        !includes(access.mode, Mode::write))
      continue;
    directory_entry->has_copy = true;
    steps.emplace_back(
        DiscardStep{access.datum, origin.site, std::nullopt, bounds_->budget.admit(directory_entry->bytes)});
  }
}

void Distributor::publish_results(Steps& steps, const Origin& origin, std::span<const Access> accesses,
                                  Rank runner) {
  for (auto access = accesses.begin(); access != accesses.end(); ++access) {
    const auto writes_same = [&](const Access& other) {
      return other.datum == access->datum && includes(other.mode, Mode::write);
    };
    const bool is_first_write = std::find_if(accesses.begin(), access + 1, writes_same) == access;
    if (directory_entry_of(*access->datum) != nullptr && is_first_write)
      publish(steps, origin, *access->datum, runner);
  }
}

void Distributor::fetch(Steps& steps, const Origin& origin, Datum& datum, Rank rank) {
  bring(steps, origin, datum, rank, true);
}

void Distributor::drop_copies(Steps& steps, Datum& datum, std::source_location site) {
  DirectoryEntry& entry = *directory_entry_of(datum);
  for (auto& [rank, peer] : entry.peers) peer.holds = peer.keeps = false;
  entry.drop_copy(steps, datum, site);
}

void Distributor::discard(Steps& steps, Datum& datum, std::source_location site) const {
  drop_copies(steps, datum, site);
  if (rank_ == directory_entry_of(datum)->owner) steps.emplace_back(DiscardStep{&datum, site});
}

void Distributor::migrate(Steps& steps, const Origin& origin, Datum& datum, Rank owner) {
  DirectoryEntry& entry = *directory_entry_of(datum);
  if (owner == entry.owner) return;
  bring(steps, origin, datum, owner, false);
  if (rank_ == owner) entry.forget_copies();
  // The new owner does not know who holds copies, so nobody keeps one.
  if (rank_ == entry.owner && entry.give_up_contents()) steps.emplace_back(DiscardStep{&datum, origin.site});
  drop_copies(steps, datum, origin.site);
  entry.owner = owner;
  if (entry.lender.value_or(owner) == owner) {
    away_from_lender_.erase(entry.id);
  } else {
    away_from_lender_[entry.id] = &datum;
  }
}

void Distributor::return_lent_data(Steps& steps) {
  for (const auto& [id, datum] : away_from_lender_) return_to_lender(steps, *datum);
}

void Distributor::return_for_good(Steps& steps, Datum& datum) {
  const DirectoryEntry* entry = directory_entry_of(datum);
  if (entry != nullptr && entry->lender && away_from_lender_.erase(entry->id) != 0)
    return_to_lender(steps, datum);
}

void Distributor::return_to_lender(Steps& steps, Datum& datum) {
  if (const std::optional<Rank> lender = directory_entry_of(datum)->lender)
    fetch(steps, {"return of borrowed data", datum.name.made_at}, datum, *lender);
}

/// Gives a rank the current version, unless it has it.
void Distributor::bring(Steps& steps, const Origin& origin, Datum& datum, Rank rank, bool is_asked_for) {
  DirectoryEntry& entry = *directory_entry_of(datum);
  if (rank_ == entry.owner) {
    for (const Rank peer : each(rank)) {
      if (peer == rank_) continue;
      entry.peers[peer].keeps |= is_asked_for;
      if (!std::exchange(entry.peers[peer].holds, true))
        add_transfer(steps, origin, datum, {&datum, Mode::read}, peer);
    }
  } else if (rank == rank_ || rank == every_rank) {
    entry.keeps_copy |= is_asked_for;
    if (!std::exchange(entry.has_copy, true))
      add_transfer(steps, origin, datum, {&datum, Mode::write}, entry.owner,
                   bounds_->budget.admit(entry.bytes));
  }
}

void Distributor::publish(Steps& steps, const Origin& origin, Datum& datum, Rank writer) {
  DirectoryEntry& entry = *directory_entry_of(datum);
  if (rank_ == writer && rank_ != entry.owner) {
    entry.keeps_copy = false;
    return add_transfer(steps, origin, datum, {&datum, Mode::read}, entry.owner);
  }
  drop_copies(steps, datum, origin.site);
  if (rank_ == entry.owner && rank_ != writer) {
    entry.peers[writer].holds = true;
    add_transfer(steps, origin, datum, {&datum, Mode::write}, writer);
  }
}

void Distributor::add_transfer(Steps& steps, const Origin& origin, Datum& datum, Access access, Rank peer,
                               std::optional<std::size_t> allowance) {
  DirectoryEntry& entry = *directory_entry_of(datum);
  std::uint32_t* count = nullptr;
  if (!entry.id.is_tagged()) {
    TransferCounts& counts = entry.peers[peer].counts;
    count = access.mode == Mode::read ? &counts.sent : &counts.received;
  }
  // In place, since copying what has just been stored stalls.
  auto& step = std::get<TransferStep>(steps.emplace_back(std::in_place_type<TransferStep>));
  step = {access,
          {{entry.id, 0, peer}, origin.signature, datum.name.made_at, entry.form},
          origin,
          allowance,
          count};
  number(step);
}

void Distributor::number(TransferStep& step) {
  if (step.count == nullptr) return;
  step.transfer.key.number = (*step.count)++;
  period_.sends_less_receives += step.access.mode == Mode::read ? 1 : -1;
}

void Distributor::exchange(Steps& steps, const PartialResultStep& step) {
  add_transfer(steps, {"merge of a reduction", step.site}, *step.target, step.access, step.peer);
}

void Distributor::note_replicated(Datum& datum) {
  DirectoryEntry& entry = *directory_entry_of(datum);
  if (rank_ != entry.owner) {
    entry.has_copy = true;
    bounds_->budget.admit(entry.bytes);
    return;
  }
  for (const Rank peer : each(every_rank)) entry.peers[peer].holds = peer != rank_;
}

void Distributor::begin_trail() {
  trail_start_ = period_.calls.count();
  bounds_->cache.begin_trail();
}

std::optional<Distributor::Trail> Distributor::end_trail() {
  auto calls = period_.calls.since(trail_start_);
  auto uses = bounds_->cache.end_trail();
  if (!calls || !uses) return std::nullopt;
  return Trail{std::move(*calls), std::move(*uses), is_skipping()};
}

bool Distributor::can_repeat(const Trail& trail) const {
  return trail.is_skipping == is_skipping() && bounds_->cache.has_all(trail.uses);
}

void Distributor::repeat(const Trail& trail) {
  period_.calls.repeat(trail.calls);
  bounds_->cache.repeat(trail.uses);
  if (!trail.calls.empty()) uncompared({trail.calls.back().name, trail.calls.back().site});
}

}  // namespace orrery::mpi
