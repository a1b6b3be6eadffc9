#include "ownership/copy_budget.hpp"

#include <algorithm>

namespace orrery::mpi {
namespace {

constexpr std::size_t lookahead = 3;
constexpr std::size_t smallest_budget = 8 << 20;

}  // namespace

std::vector<core::NodeRef> CopyBudget::admit(std::size_t bytes) {
  const std::size_t held = held_ += bytes;
  peak_ = std::max(peak_, held);
  const std::size_t budget = std::min(limit_, std::max(smallest_budget, lookahead * peak_));
  std::vector<core::NodeRef> after;
  while (held + dropped_bytes_ > budget && !dropped_.empty()) after.push_back(pop_oldest());
  return after;
}

void CopyBudget::release(std::size_t bytes, core::NodeRef discard) {
  forget(bytes);
  while (!dropped_.empty() && !dropped_.front().discard.unfinished()) pop_oldest();
  dropped_.push_back({bytes, discard});
  dropped_bytes_ += bytes;
}

core::NodeRef CopyBudget::pop_oldest() {
  const Dropped oldest = dropped_.front();
  dropped_.pop_front();
  dropped_bytes_ -= oldest.bytes;
  return oldest.discard;
}

}  // namespace orrery::mpi
