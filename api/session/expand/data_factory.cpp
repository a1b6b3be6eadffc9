#include "expand/data_factory.hpp"

#include <fmt/format.h>

#include "engine/handles.hpp"

namespace orrery::api {

core::Datum& DataFactory::create(std::unique_ptr<detail::Layout> layout, const Placement& placement,
                                 std::source_location site) {
  const std::size_t bytes = layout->bytes();
  const auto owner = placement.owner ? std::optional{checked_rank(*placement.owner)} : std::nullopt;
  std::unique_ptr<mpi::DirectoryEntry> entry;
  if (ranks.bounds && owner) {
    const mpi::HandleId id{
        placement.collection ? static_cast<std::uint64_t>(*placement.collection) : new_collection(),
        placement.index};
    entry = std::make_unique<mpi::DirectoryEntry>(id, ranks.own, *owner, bytes, ranks.bounds);
    entry->has_copies_in_programs_memory = layout->borrowed() && !placement.only_owner_lends;
    if (placement.only_owner_lends) entry->lender = owner;
    entry->has_one_size = layout->variable_shape().empty();
  }
  const bool is_for_neighbours = entry && entry->has_one_size && !layout->borrowed();
  const core::DataName name{site, entry ? entry->id.collection : 0, placement.index};
  core::Datum& datum =
      core::new_datum(engine_, std::move(layout), placement.host_home, name, std::move(entry));
  datum.has_owner = owner.has_value();
  datum.is_for_neighbours = is_for_neighbours && !datum.is_foreign;
  datum.is_lent_elsewhere = datum.has_owner && placement.only_owner_lends && !datum.borrowed;
  return datum;
}

core::Datum& DataFactory::create_like(const core::Datum& model, std::optional<int> owner,
                                      const detail::Extents* extents) {
  if (extents != nullptr) return create(model.layout->clone_shape(*extents), {.owner = owner}, {});
  core::Datum& datum = create(model.layout->clone_shape(), {.owner = owner}, {});
  if (model.guest_layout) datum.set_guest_layout(model.guest_layout->clone_shape());
  return datum;
}

std::optional<int> DataFactory::owner(const core::Datum& datum) {
  if (const mpi::DirectoryEntry* entry = mpi::directory_entry_of(datum)) return entry->owner;
  return datum.has_owner ? std::optional{0} : std::nullopt;
}

mpi::Rank DataFactory::checked_rank(int rank) const {
  if (rank < 0 || rank >= ranks.count)
    throw UsageError{fmt::format("there is no rank {} among {}", rank, ranks.count)};
  return mpi::Rank{rank};
}

}  // namespace orrery::api
