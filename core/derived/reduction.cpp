#include "derived/reduction.hpp"

#include <array>

#include "data/datum.hpp"
#include "derived/housekeeping.hpp"

namespace orrery::core {

Datum& Reduction::next_accumulator(Router& router, const Datum& target, std::optional<int> rank) {
  auto& [accumulators, tasks] = by_rank_[rank];
  const std::size_t lane = tasks++ % router.widest_rank();
  if (lane == accumulators.size()) {
    accumulators.push_back(router.create(target.layout->clone_shape(), rank));
    auto clear = [reducer = reducer_](const detail::Binding* operands) {
      reducer->set_identity(operands[0]);
    };
    router.route(housekeeping("start of a reduction", clear,
                              std::array{Access{accumulators.back().get(), Mode::write}}, site_));
  }
  return *accumulators[lane];
}

void Reduction::merge_into(Router& router, Datum& target) {
  Accumulators of_ranks;
  for (const auto& [rank, lanes] : by_rank_) {
    merge(router, lanes.accumulators);
    of_ranks.push_back(lanes.accumulators.front());
  }
  merge(router, of_ranks);
  combine(router, *of_ranks.front(), target);
}

void Reduction::merge(Router& router, const Accumulators& accumulators) const {
  for (std::size_t step = 1; step < accumulators.size(); step *= 2) {
    for (std::size_t into = 0; into + step < accumulators.size(); into += 2 * step) {
      combine(router, *accumulators[into + step], *accumulators[into]);
    }
  }
}

void Reduction::combine(Router& router, Datum& from, Datum& into) const {
  auto work = [reducer = reducer_, &into](const detail::Binding* operands) {
    if (into.is_write_protected) return;
    if (!into.written) reducer->set_identity(operands[1]);
    reducer->combine(operands[0], operands[1]);
  };
  router.route(housekeeping("merge of a reduction", work,
                            std::array{Access{&from, Mode::read}, Access{&into, Mode::update}}, site_));
}

}  // namespace orrery::core
