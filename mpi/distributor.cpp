#include "distributor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/handles.hpp"

namespace orrery::mpi {
namespace {

using core::Access;
using core::Datum;
using core::Mode;

std::string describe(const core::Node& node, std::string_view what) {
  const TransferKey& key = node.arguments_as<Transfer>().key;
  return fmt::format("rank {} to {} handle {}.{}", key.peer, what, key.handle.collection, key.handle.index);
}

}  // namespace

Distributor::Distributor(core::Engine& engine, Messenger& messenger, const Transport::Position& position)
    : engine_{engine},
      messenger_{messenger},
      rank_{position.rank},
      ranks_{position.ranks},
      host_{position.host},
      placer_{{engine.forecast(), host_, &messenger}} {
  messenger.attach(engine);
}

std::unique_ptr<Ledger> Distributor::make_ledger(HandleId id, int owner, std::size_t bytes) const {
  return std::make_unique<Ledger>(id, rank_, owner, bytes, budget_);
}

int Distributor::choose_rank(const detail::Task& task) {
  if (task.options.rank) return *task.options.rank;
  std::optional<int> of_input;
  std::optional<int> of_reduction;
  bool writes_local = false;
  for (const Access& access : task.accesses) {
    if (access.mode == Mode::scratch) continue;
    const bool writes = includes(access.mode, Mode::write);
    if (const Ledger* ledger = ledger_of(*access.datum)) {
      if (writes) return ledger->owner;
      auto& first = access.mode == Mode::reduce ? of_reduction : of_input;
      if (!first) first = ledger->owner;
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
  digest_.add(task.name).add(choose_rank(task));
}

std::uint64_t Distributor::sign(const char* name, int rank, std::span<const Access> accesses) {
  core::Hash signature;
  signature.add(name).add(rank);
  for (const auto& [datum, mode, reducer] : accesses) {
    if (const Ledger* ledger = ledger_of(*datum)) {
      signature.add(ledger->id.collection)
          .add(ledger->id.index)
          .add(ledger->owner)
          .add(static_cast<unsigned>(mode));
    }
  }
  if (skipping_ == 0) digest_.add(signature.value());
  return signature.value();
}

std::uint64_t Distributor::take_digest() {
  budget_->restart();
  return std::exchange(digest_, {}).value();
}

bool Distributor::submit(const detail::Task& task) {
  const int runner = choose_rank(task);
  const std::uint64_t signature = sign(task.name, runner, task.accesses);

  core::Submission submission{engine_};
  const Cause cause{submission, task.name, task.site, task.options.priority, signature};
  for (const auto& [datum, mode, reducer] : task.accesses) {
    if (ledger_of(*datum) != nullptr && includes(mode, Mode::read)) bring(cause, *datum, runner);
  }
  const bool runs_here = runner == rank_ || runner == every_rank;
  if (runs_here) {
    try {
      submission.add(task, engine_.check(task));
    } catch (...) {
      // The other ranks cannot know that this one refuses the task, so it becomes a failed one.
      submission.add_failed(task, std::current_exception());
    }
  }
  for (auto access = task.accesses.begin(); access != task.accesses.end(); ++access) {
    const auto writes_same = [&](const Access& other) {
      return other.datum == access->datum && includes(other.mode, Mode::write);
    };
    const bool is_first_write = std::find_if(task.accesses.begin(), access + 1, writes_same) == access;
    if (ledger_of(*access->datum) != nullptr && is_first_write) publish(cause, *access->datum, runner);
  }
  return runs_here;
}

void Distributor::fetch(Datum& datum, int rank, std::source_location site) {
  const std::uint64_t signature = sign("fetch", rank, std::array{Access{&datum, Mode::read}});
  core::Submission submission{engine_};
  bring({submission, "fetch", site, 0, signature}, datum, rank);
}

void Distributor::drop_copies(Datum& datum, std::source_location site) {
  const std::uint64_t signature = sign("drop_copies", 0, std::array{Access{&datum, Mode::none}});
  core::Submission submission{engine_};
  drop({submission, "drop_copies", site, 0, signature}, datum);
}

void Distributor::discard(Datum& datum, std::source_location site) {
  const std::uint64_t signature = sign("discard", 0, std::array{Access{&datum, Mode::discard}});
  core::Submission submission{engine_};
  drop({submission, "discard", site, 0, signature}, datum);
  if (rank_ == ledger_of(datum)->owner) core::add_discard(submission, datum, site);
}

void Distributor::migrate(Datum& datum, int owner, std::source_location site) {
  const std::uint64_t signature = sign("migrate", owner, std::array{Access{&datum, Mode::read}});
  Ledger& ledger = *ledger_of(datum);
  if (owner == ledger.owner) return;
  core::Submission submission{engine_};
  const Cause cause{submission, "migrate", site, 0, signature};
  bring(cause, datum, owner);
  if (rank_ == owner) {
    ledger.has_copy = false;
    budget_->forget(ledger.bytes);
  }
  // The new owner does not know who holds copies, so nobody keeps one.
  if (rank_ == ledger.owner) core::add_discard(submission, datum, site);
  drop(cause, datum);
  ledger.owner = owner;
}

/// Gives a rank the current version, unless it has it.
void Distributor::bring(const Cause& cause, Datum& datum, int rank) {
  Ledger& ledger = *ledger_of(datum);
  if (rank_ == ledger.owner) {
    const auto [first, last] = rank == every_rank ? std::pair{0, ranks_ - 1} : std::pair{rank, rank};
    for (int peer = first; peer <= last; ++peer) {
      if (peer != rank_ && !std::exchange(ledger.peers[peer].holds, true)) add_send(cause, datum, peer);
    }
  } else if ((rank == rank_ || rank == every_rank) && !std::exchange(ledger.has_copy, true)) {
    add_receive(cause, datum, ledger.owner, budget_->admit(ledger.bytes));
  }
}

/// After a write: the owner gets the new version, the writer keeps it, and all other copies are stale.
void Distributor::publish(const Cause& cause, Datum& datum, int writer) {
  Ledger& ledger = *ledger_of(datum);
  if (rank_ == writer && rank_ != ledger.owner) {
    if (!std::exchange(ledger.has_copy, true)) budget_->admit(ledger.bytes);
    return add_send(cause, datum, ledger.owner);
  }
  drop(cause, datum);
  if (rank_ == ledger.owner && rank_ != writer) {
    ledger.peers[writer].holds = true;
    add_receive(cause, datum, writer, {});
  }
}

void Distributor::drop(const Cause& cause, Datum& datum) const {
  Ledger& ledger = *ledger_of(datum);
  for (auto& [rank, peer] : ledger.peers) peer.holds = false;
  if (std::exchange(ledger.has_copy, false)) {
    budget_->release(ledger.bytes, core::add_discard(cause.submission, datum, cause.site));
  }
}

void Distributor::add_send(const Cause& cause, Datum& datum, int peer) {
  Ledger& ledger = *ledger_of(datum);
  const std::array access{Access{&datum, Mode::read}};
  cause.submission.add_with({&messenger_.send(),
                             cause.name,
                             cause.site,
                             access,
                             cause.priority,
                             {},
                             [](const core::Node& node) { return describe(node, "receive"); }},
                            Transfer{{ledger.id, ledger.peers[peer].sent++, peer}, cause.signature});
}

void Distributor::add_receive(const Cause& cause, Datum& datum, int peer,
                              std::span<const core::NodeRef> after) {
  Ledger& ledger = *ledger_of(datum);
  const std::array access{Access{&datum, Mode::write}};
  cause.submission.add_with({&messenger_.receive(), cause.name, cause.site, access, cause.priority, after,
                             [](const core::Node& node) { return describe(node, "send"); }},
                            Transfer{{ledger.id, ledger.peers[peer].received++, peer}, cause.signature});
}

}  // namespace orrery::mpi
