#pragma once

#include <cstddef>
#include <cstdint>

#include <orrery/layout.hpp>

namespace orrery::core {

class Device;

/// Rows of bytes that an accelerator copies, adds or sets to zero. No size is 0.
struct StridedCopy {
  /// The distances in bytes between rows and between planes. Rows do not overlap, and the second distance is
  /// a multiple of the first.
  struct Pitch {
    std::size_t row = 0;
    std::size_t plane = 0;
  };
  enum class Route : std::uint8_t { within, from_host, to_host, from_peer };

  std::byte* to;
  /// Null stands for zeros.
  const std::byte* from;
  std::size_t row_bytes;
  std::size_t rows = 1;
  std::size_t planes = 1;
  Pitch to_pitch{row_bytes, row_bytes};
  Pitch from_pitch{row_bytes, row_bytes};
  /// If set, the entries are added to those that are there. Sums and zeros stay `within` the accelerator.
  detail::Number summed = detail::Number::none;
  Route route = Route::within;
  /// For `Route::from_peer`: a device that this one `reaches`.
  const Device* peer = nullptr;

  std::size_t bytes() const { return row_bytes * rows * planes; }
  /// The bytes that can be handled at a time: a summand, or else the largest power of two up to `most` that
  /// divides all addresses and sizes.
  std::size_t unit(std::size_t most) const {
    using enum detail::Number;
    if (summed != none) return summed == float32 || summed == integer32 ? 4 : 8;
    const std::size_t bits = most | reinterpret_cast<std::uintptr_t>(to) |
                             reinterpret_cast<std::uintptr_t>(from) | row_bytes | to_pitch.row |
                             from_pitch.row;
    return bits & -bits;
  }
};

}  // namespace orrery::core
