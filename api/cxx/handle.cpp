#include <fmt/format.h>

#include <orrery/error.hpp>
#include <orrery/handle.hpp>

#include "engine/host_acquire.hpp"
#include "flow/references.hpp"

namespace orrery {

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

std::vector<AnyPart> AnyHandle::as_handles(api::Parts parts) {
  std::vector<AnyPart> handles;
  handles.reserve(parts.size());
  for (auto& [part, cuts] : parts)
    handles.emplace_back(AnyPart{{}, std::move(cuts)}).handle.datum_ = std::move(part);
  return handles;
}

std::vector<AnyPart> AnyHandle::split_untyped(const Split& how) const {
  return as_handles(api::split(datum_, how));
}

std::vector<AnyPart> AnyHandle::latest_parts() const { return as_handles(api::split_as_lately(datum_)); }

bool AnyHandle::is_part() const {
  const api::Member* member = api::member_if_any(api::referent(datum_));
  return member != nullptr && member->partition != nullptr;
}

bool AnyHandle::is_split_across_ranks() const { return api::is_split_across_ranks(datum_); }

std::vector<std::int64_t> AnyHandle::dense_extents() const {
  const detail::Extents extents = layout().is_dense() ? layout().extents() : detail::Extents{};
  return {extents.begin(), extents.end()};
}

std::optional<int> AnyHandle::owner() const { return api::owner_of(datum_); }

bool AnyHandle::is_here() const {
  const mpi::DirectoryEntry* entry = mpi::directory_entry_of(api::referent(datum_));
  return entry == nullptr || entry->is_here();
}

detail::TypedLayout& AnyHandle::layout() const {
  return detail::TypedLayout::of(*api::referent(datum_).layout);
}

std::span<const std::byte> PackedView::bytes(std::vector<std::byte>& room) const {
  const detail::TypedLayout& layout = detail::TypedLayout::of(*binding_.layout);
  if (const std::byte* in_place = layout.address_if_packed(binding_)) return {in_place, layout.bytes()};
  std::byte* packed = detail::zeroed_block(room, layout.bytes());
  layout.copy(binding_, {binding_.layout, packed});
  return {packed, layout.bytes()};
}

std::string PackedView::shape() const { return detail::TypedLayout::of(*binding_.layout).encoded_shape(); }

bool AnyHandle::accepts(std::string_view shape, std::size_t bytes) const {
  return layout().accepts(shape, bytes);
}

std::byte* detail::zeroed_block(std::vector<std::byte>& room, std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  room.assign(bytes + alignment, std::byte{});
  return room.data() + -reinterpret_cast<std::uintptr_t>(room.data()) % alignment;
}

}  // namespace orrery
