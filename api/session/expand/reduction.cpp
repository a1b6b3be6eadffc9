#include "expand/reduction.hpp"

#include <array>

#include "data/datum.hpp"

namespace orrery::api {

Datum& Reduction::next_accumulator(const Cause& cause, const Datum& target, std::optional<int> rank) {
  auto& [accumulators, tasks] = by_rank_[rank];
  const std::size_t lane = tasks++ % cause.data.ranks.widest;
  if (lane == accumulators.size()) {
    accumulators.push_back(&cause.data.create_like(target, rank));
    auto clear = [reducer = reducer_](const detail::Binding* operands) {
      reducer->set_identity(operands[0]);
    };
    cause.batch.add_task("start of a reduction", clear, std::array{Access{accumulators.back(), Mode::write}},
                         site_);
  }
  return *accumulators[lane];
}

void Reduction::merge_into(const Cause& cause, Datum& target) const {
  Accumulators of_ranks;
  for (const auto& [rank, lanes] : by_rank_) {
    merge(cause, lanes.accumulators);
    of_ranks.push_back(lanes.accumulators.front());
  }
  merge(cause, of_ranks);
  combine(cause, *of_ranks.front(), target);
}

void Reduction::delete_accumulators(Batch& batch) const {
  for (const auto& [rank, lanes] : by_rank_) {
    for (Datum* accumulator : lanes.accumulators) batch.add_deletion(*accumulator);
  }
}

void Reduction::merge(const Cause& cause, const Accumulators& accumulators) const {
  for (std::size_t step = 1; step < accumulators.size(); step *= 2) {
    for (std::size_t into = 0; into + step < accumulators.size(); into += 2 * step) {
      combine(cause, *accumulators[into + step], *accumulators[into]);
    }
  }
}

void Reduction::combine(const Cause& cause, Datum& from, Datum& into) const {
  auto work = [reducer = reducer_, &into](const detail::Binding* operands) {
    if (into.is_write_protected) return;
    if (!into.written) reducer->set_identity(operands[1]);
    reducer->combine(operands[0], operands[1]);
  };
  const std::array accesses{Access{&from, Mode::read}, Access{&into, Mode::update}};
  // A reduction into foreign data is this rank's own affair, whoever owns that data.
  cause.batch.add_task("merge of a reduction", work, accesses, site_).is_local = into.is_foreign;
}

}  // namespace orrery::api
