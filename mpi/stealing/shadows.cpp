#include "stealing/shadows.hpp"

#include <algorithm>

#include "engine/handles.hpp"
#include "stealing/protocol.hpp"

namespace orrery::mpi {
namespace {

/// Roughly in bytes. Values with a destructor may own any amount of memory, so they count as more. Most
/// often they hold handles to the operands.
constexpr std::size_t budget = 32 << 20;
constexpr std::size_t cost_of_a_shadow = 512;
constexpr std::size_t cost_of_owning_values = 32 << 10;

}  // namespace

Shadow::Shadow(const detail::Task& task, core::Places where)
    : outline{task},
      places{where},
      signature{signature_of(task)},
      cost{task.kernel->argument_bytes +
           (task.kernel->destroy_arguments != nullptr ? cost_of_owning_values : cost_of_a_shadow)},
      arguments_(task.kernel->argument_bytes / sizeof(core::ArgumentUnit) + 1) {
  operands.reserve(task.accesses.size());
  for (const core::Access& access : task.accesses) {
    core::Datum& datum = *access.datum;
    if (task.kernel->destroy_arguments != nullptr && !(datum.extension && datum.extension->is_copy()))
      cost += datum.layout->declared_bytes();
    operands.push_back({datum.layout->clone_shape(), core::identity_of(datum),
                        access.mode == core::Mode::reduce ? access.reducer : nullptr, datum.name});
  }
  if (task.model != nullptr) model_ = std::move(*task.model);
  task.kernel->move_arguments(task.arguments, arguments_.data());
  outline.arguments = arguments_.data();
  outline.model = &model_;
  outline.accesses = {};
  outline.stealable = nullptr;
}

Shadow::~Shadow() {
  if (outline.kernel->destroy_arguments != nullptr) outline.kernel->destroy_arguments(arguments_.data());
}

void Shadows::add(std::uint64_t number, std::unique_ptr<Shadow> shadow) {
  const std::size_t cost = shadow->cost;
  std::vector<Entry> evicted;
  const std::scoped_lock lock{mutex_};
  entries_.push_back({number, std::move(shadow), cost});
  for (cost_ += cost; cost_ > budget; entries_.pop_front())
    cost_ -= evicted.emplace_back(std::move(entries_.front())).cost;
}

void Shadows::clear() {
  std::deque<Entry> all;
  const std::scoped_lock lock{mutex_};
  all.swap(entries_);
  cost_ = 0;
}

std::unique_ptr<Shadow> Shadows::take(std::uint64_t number) {
  const std::scoped_lock lock{mutex_};
  const auto found = std::ranges::lower_bound(entries_, number, {}, &Entry::number);
  return found != entries_.end() && found->number == number ? std::move(found->shadow) : nullptr;
}

std::pair<std::uint64_t, std::uint64_t> Shadows::range() const {
  const std::scoped_lock lock{mutex_};
  if (entries_.empty()) return {};
  return {entries_.front().number, entries_.back().number + 1};
}

}  // namespace orrery::mpi
