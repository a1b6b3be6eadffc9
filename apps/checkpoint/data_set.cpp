#include <fmt/format.h>

#include <optional>

#include <orrery/data_set.hpp>

namespace orrery {

bool DataSet::Entry::belongs_to(const Runtime& runtime) const {
  return handle.owner().value_or(runtime.rank()) == runtime.rank();
}

DataSet& DataSet::add(Entry entry) {
  if (!entry.handle) throw UsageError{fmt::format("the handle for '{}' is empty", entry.name)};
  if (!names_.insert(entry.name).second)
    throw UsageError{fmt::format("the set has data named '{}' already", entry.name)};
  entries_.push_back(std::move(entry));
  return *this;
}

DataSet DataSet::expanded() const {
  DataSet set = *this;
  set.matrices_.clear();
  for (const auto& add_tiles : matrices_) add_tiles(set);
  return set;
}

Milestone::Milestone(Runtime& runtime, const DataSet& data, Runtime::Site site)
    : runtime_{&runtime}, token_{runtime.create<Nothing>({}, {}, site)} {
  // The token is held until the last of these callbacks is gone, which it is whether or not it was called.
  const auto held = std::make_shared<std::optional<Acquired<Nothing::View>>>();
  runtime.write(token_, [held](Acquired<Nothing::View> token) { held->emplace(std::move(token)); }, site);
  const DataSet all = data.expanded();
  for (const DataSet::Entry& entry : all.entries()) {
    if (entry.belongs_to(runtime)) runtime.read_packed(entry.handle, [held](const auto& /*data*/) {}, site);
  }
}

}  // namespace orrery
