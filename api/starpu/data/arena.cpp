#include "data/arena.hpp"

#include <utility>

#include "devices/accelerator.hpp"

namespace orrery::starpu {
namespace {

thread_local Arena* innermost = nullptr;

}  // namespace

Arena::Arena(Source source) : source_{std::move(source)}, outer_{std::exchange(innermost, this)} {}

Arena::~Arena() { innermost = outer_; }

Arena* Arena::current() { return innermost; }

std::uintptr_t Arena::take(std::size_t bytes) {
  // Interfaces take 0 for a failure, so an empty piece gets an address that is never used.
  if (bytes == 0 || !source_) return reinterpret_cast<std::uintptr_t>(this);
  const std::size_t offset = (used_ + piece_alignment - 1) / piece_alignment * piece_alignment;
  used_ = offset + bytes;
  return source_(offset, bytes);
}

void Arena::note_copy(std::uintptr_t from, std::uintptr_t to, std::size_t bytes, bool is_strided) {
  if (copies_.bytes == 0) copies_ = {from, to};
  copies_.is_one_run &=
      !is_strided && from == copies_.from + copies_.bytes && to == copies_.to + copies_.bytes;
  copies_.bytes += bytes;
}

}  // namespace orrery::starpu
