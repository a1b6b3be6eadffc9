#include "memory/residents.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace orrery::core {

void Residents::add(Datum& datum, std::byte* block) {
  Replica& fresh = replica(datum);
  fresh = {.block = block, .pins = fresh.pins, .last_used = ++uses_, .slot = residents_.size()};
  residents_.push_back(&datum);
  used_ += datum.bytes;
}

void Residents::remove(Datum& datum) {
  Replica& gone = replica(datum);
  used_ -= datum.bytes;
  replica(*residents_.back()).slot = gone.slot;
  residents_[gone.slot] = residents_.back();
  residents_.pop_back();
  gone = {.pins = gone.pins};
}

std::vector<Datum*> Residents::rank_victims(std::size_t bytes,
                                            const std::function<bool(Datum&)>& is_dirty) const {
  struct Candidate {
    std::tuple<std::uint64_t, bool, std::uint64_t> worth_keeping;
    Datum* datum;
  };
  std::vector<Candidate> candidates;
  for (Datum* datum : residents_) {
    if (replica(*datum).pins != 0) continue;
    const auto& uses = datum->copies.coming_uses;
    const std::uint64_t nearness =
        uses.empty() ? 0 : std::numeric_limits<std::uint64_t>::max() - uses.front();
    candidates.push_back({{nearness, is_dirty(*datum), replica(*datum).last_used}, datum});
  }
  std::ranges::make_heap(candidates, std::greater{}, &Candidate::worth_keeping);

  std::vector<Datum*> victims;
  for (std::size_t chosen = 0; chosen < bytes && !candidates.empty(); candidates.pop_back()) {
    std::ranges::pop_heap(candidates, std::greater{}, &Candidate::worth_keeping);
    victims.push_back(candidates.back().datum);
    chosen += victims.back()->bytes;
  }
  return victims;
}

}  // namespace orrery::core
