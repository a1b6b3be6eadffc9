#include "expand/reduction.hpp"

#include <algorithm>
#include <array>

#include "data/datum.hpp"

namespace orrery::api {

Datum& Reduction::new_accumulator(const Cause& cause, const Datum& target, std::optional<int> rank) const {
  Datum& fresh = cause.data.create_like(target, rank);
  if (reducer_->summed != detail::Number::none && !fresh.is_foreign && fresh.bytes != 0) {
    fresh.written = fresh.is_blank = rank.value_or(cause.data.ranks.own) == cause.data.ranks.own;
  } else {
    auto clear = [reducer = reducer_](const detail::Binding* operands) {
      reducer->set_identity(operands[0]);
    };
    cause.batch.add_task("start of a reduction", clear, std::array{Access{&fresh, Mode::write}}, site_);
  }
  return fresh;
}

Datum& Reduction::next_accumulator(const Cause& cause, const Datum& target, std::optional<int> rank) {
  if (reducer_->is_reproducible)
    return *partials_.emplace_back(Partial{&new_accumulator(cause, target, rank), 1}).datum;
  auto& [accumulators, tasks] = by_rank_[rank];
  const std::size_t lane = tasks++ % cause.data.ranks.widest;
  if (lane == accumulators.size()) accumulators.push_back(&new_accumulator(cause, target, rank));
  return *accumulators[lane];
}

void Reduction::merge_pairs(const Cause& cause) {
  const Cause anywhere{cause.batch, cause.data, site_, 0, ~core::Places{0}};
  const auto first_pair = [this] { return std::ranges::adjacent_find(partials_, {}, &Partial::tasks); };
  for (auto older = first_pair(); older != partials_.end(); older = first_pair()) {
    merge(anywhere, *older[1].datum, *older->datum, *reducer_);
    cause.batch.expanded.emplace_back(mpi::DropCopiesStep{older[1].datum, site_});
    cause.batch.add_deletion(*older[1].datum);
    older->tasks *= 2;
    partials_.erase(older + 1);
  }
}

void Reduction::merge_into(const Cause& cause, Datum& target) const {
  // The partial results may stay wherever they are.
  const Cause anywhere{cause.batch, cause.data, site_, 0, ~core::Places{0}};
  Accumulators of_ranks;
  for (const auto& [rank, lanes] : by_rank_) {
    merge_all(anywhere, lanes.accumulators);
    of_ranks.push_back(lanes.accumulators.front());
  }
  for (const Partial& partial : partials_) of_ranks.push_back(partial.datum);
  merge_all(anywhere, of_ranks);
  merge({cause.batch, cause.data, site_, 0, cause.users}, *of_ranks.front(), target, *reducer_);
}

void Reduction::delete_accumulators(Batch& batch) const {
  for (const Partial& partial : partials_) batch.add_deletion(*partial.datum);
  for (const auto& [rank, lanes] : by_rank_) {
    for (Datum* accumulator : lanes.accumulators) batch.add_deletion(*accumulator);
  }
}

void Reduction::merge_all(const Cause& cause, const Accumulators& accumulators) const {
  for (std::size_t step = 1; step < accumulators.size(); step *= 2) {
    for (std::size_t into = 0; into + step < accumulators.size(); into += 2 * step) {
      merge(cause, *accumulators[into + step], *accumulators[into], *reducer_);
    }
  }
}

}  // namespace orrery::api
