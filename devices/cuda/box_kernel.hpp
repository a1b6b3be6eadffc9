// The parameters of the kernel in box_kernel.cu, which both compilers read.
#pragma once

#include <cstdint>

namespace orrery::devices {

/// A `core::StridedCopy` within the device.
struct RowCopy {
  enum class Operation : std::uint32_t {
    copy1,
    copy2,
    copy4,
    copy8,
    copy16,
    add_float32,
    add_float64,
    add_integer32,
    add_integer64
  };

  char* to;
  const char* from;
  /// The operation's units in a row.
  std::uint64_t units;
  std::uint64_t rows;
  std::uint64_t planes;
  std::uint64_t to_row;
  std::uint64_t to_plane;
  std::uint64_t from_row;
  std::uint64_t from_plane;
  Operation operation;
};

/// The grid has a row of blocks for each copy.
struct RowCopies {
  static constexpr unsigned most = 24;
  RowCopy copies[most];  // NOLINT(*-avoid-c-arrays): device code cannot call std::array's members.
};

}  // namespace orrery::devices
