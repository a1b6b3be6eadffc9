#include <fmt/format.h>

#include <orrery/error.hpp>
#include <orrery/handle.hpp>

#include "ledger.hpp"

namespace orrery {
namespace {

const core::Datum& datum_of(const std::shared_ptr<core::Datum>& datum) {
  if (!datum) throw UsageError{"the handle is empty"};
  return *datum;
}

}  // namespace

std::size_t detail::array_bytes(std::size_t element, std::initializer_list<std::int64_t> extents) {
  auto bytes = static_cast<std::int64_t>(element);
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) {
      throw UsageError{fmt::format("there can be no data of size {}", fmt::join(extents, " x "))};
    }
  }
  return static_cast<std::size_t>(bytes);
}

std::optional<int> AnyHandle::owner() const {
  const mpi::Ledger* ledger = mpi::ledger_of(datum_of(datum_));
  return ledger != nullptr ? std::optional{ledger->owner} : std::nullopt;
}

bool AnyHandle::is_here() const {
  const mpi::Ledger* ledger = mpi::ledger_of(datum_of(datum_));
  return ledger == nullptr || ledger->is_here();
}

const detail::Layout& AnyHandle::layout() const { return *datum_of(datum_).layout; }

}  // namespace orrery
