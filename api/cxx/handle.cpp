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

std::vector<std::pair<AnyHandle, Cut>> AnyHandle::split_untyped(const Split& how) const {
  std::vector<std::pair<AnyHandle, Cut>> parts;
  for (auto& [part, cut] : api::split(datum_, how))
    parts.emplace_back(AnyHandle{}, cut).first.datum_ = std::move(part);
  return parts;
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
