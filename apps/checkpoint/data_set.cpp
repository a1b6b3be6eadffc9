#include <fmt/format.h>

#include <optional>

#include <orrery/data_set.hpp>

namespace orrery {
namespace {

bool belongs_to(const Runtime& runtime, const AnyHandle& handle) {
  return handle.owner().value_or(runtime.rank()) == runtime.rank();
}

std::vector<AnyHandle> handles_of(const DataSet& data) {
  std::vector<AnyHandle> handles;
  handles.reserve(data.entries().size());
  for (const DataSet::Entry& entry : data.entries()) handles.push_back(entry.handle);
  return handles;
}

}  // namespace

bool DataSet::Entry::belongs_to(const Runtime& runtime) const { return orrery::belongs_to(runtime, handle); }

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
    : Milestone{runtime, handles_of(data.expanded()), site} {}

Milestone::Milestone(Runtime& runtime, const std::vector<AnyHandle>& handles, Runtime::Site site)
    : runtime_{&runtime}, token_{runtime.create<Nothing>({}, {}, site)} {
  // The token is held until the last of these callbacks is gone, which it is whether or not it was called.
  const auto held = std::make_shared<std::optional<Acquired<Nothing::View>>>();
  runtime.write(token_, [held](Acquired<Nothing::View> token) { held->emplace(std::move(token)); }, site);
  for (const AnyHandle& handle : handles) {
    if (belongs_to(runtime, handle)) runtime.read_packed(handle, [held](const auto& /*data*/) {}, site);
  }
}

}  // namespace orrery
