#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

#include "copy_budget.hpp"
#include "data/datum.hpp"
#include "transfer.hpp"

namespace orrery::mpi {

/// What one rank knows of a distributed handle. It changes only at submission, by rules that both ends of a
/// transfer apply alike, so they agree with no message.
struct Ledger final : core::Annex {
  struct Peer {
    /// On the owner: that rank has the current version.
    bool holds = false;
    std::uint32_t sent = 0;
    std::uint32_t received = 0;
  };

  Ledger(HandleId handle, int this_rank, int first_owner, std::size_t size,
         std::shared_ptr<CopyBudget> shared_budget)
      : id{handle}, rank{this_rank}, owner{first_owner}, bytes{size}, budget{std::move(shared_budget)} {}
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger() override {
    if (has_copy) budget->forget(bytes);
  }

  bool is_here() const { return rank == owner || has_copy; }
  /// Whether this rank has the only copy, so that it may write it without telling the others.
  bool is_only_here() const {
    return rank == owner && std::ranges::none_of(peers, [](const auto& peer) { return peer.second.holds; });
  }

  HandleId id;
  int rank;
  int owner;
  std::size_t bytes;
  /// Off the owner: this rank has the current version.
  bool has_copy = false;
  /// Made on first use.
  std::map<int, Peer> peers;
  std::shared_ptr<CopyBudget> budget;
};

/// Null for a rank-local handle.
inline Ledger* ledger_of(const core::Datum& datum) { return static_cast<Ledger*>(datum.annex.get()); }

}  // namespace orrery::mpi
