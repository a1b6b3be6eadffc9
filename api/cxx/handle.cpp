#include <fmt/format.h>

#include <orrery/error.hpp>
#include <orrery/handle.hpp>

#include "engine/host_acquire.hpp"
#include "ownership/directory_entry.hpp"

namespace orrery {
namespace {

core::Datum& datum_of(const std::shared_ptr<core::Datum>& datum) {
  if (!datum) throw UsageError{"the handle is empty"};
  return *datum;
}

}  // namespace

std::int64_t detail::product(std::span<const std::int64_t> extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) {
      throw UsageError{fmt::format("there can be no data of size {}", fmt::join(extents, " x "))};
    }
  }
  return count;
}

std::size_t Packer::advance(std::size_t element, std::int64_t count) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t largest = std::size_t{1} << 62;
  const std::size_t offset = (bytes_ + alignment - 1) / alignment * alignment;
  if (count < 0 || static_cast<std::size_t>(count) > (largest - offset) / element) {
    throw UsageError{fmt::format("there can be no data of {} elements", count)};
  }
  bytes_ = offset + element * count;
  return offset;
}

bool detail::is_awaited(const core::HostAcquire& hold) {
  return hold.node().node->successors.load() != nullptr;
}

void detail::require(bool condition, const char* complaint) {
  if (!condition) throw UsageError{complaint};
}

std::vector<std::pair<AnyHandle, Cut>> AnyHandle::split_untyped(const Split& how) const {
  core::Datum& parent = datum_of(datum_);
  std::vector<std::pair<AnyHandle, Cut>> parts;
  // A part counts as a reference to its split, and the split as one to its parent.
  const auto release = [handle = datum_](core::Partition* dropped) {
    if (!handle->engine->progress_context().is_abandoned()) handle->engine->expander().release(*dropped);
  };
  const std::shared_ptr<core::Partition> partition{&parent.engine->expander().split(parent, how), release};
  for (const core::Member& part : partition->parts)
    parts.emplace_back(AnyHandle{}, part.cut).first.datum_ = {partition, part.datum};
  return parts;
}

std::optional<int> AnyHandle::owner() const {
  const mpi::DirectoryEntry* directory_entry = mpi::directory_entry_of(datum_of(datum_));
  if (datum_->engine->ranks() == 1) return 0;
  return directory_entry != nullptr ? std::optional{directory_entry->owner} : std::nullopt;
}

bool AnyHandle::is_here() const {
  const mpi::DirectoryEntry* directory_entry = mpi::directory_entry_of(datum_of(datum_));
  return directory_entry == nullptr || directory_entry->is_here();
}

const detail::Layout& AnyHandle::layout() const { return *datum_of(datum_).layout; }

}  // namespace orrery
