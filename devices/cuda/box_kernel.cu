// Copies and sums boxes within a device. It is built into a fat binary that the library carries, so that the
// library needs to link no part of CUDA.

#include "box_kernel.hpp"

using orrery::devices::RowCopies;
using orrery::devices::RowCopy;

namespace {

template <class T, bool Adds = false>
__device__ void copy_rows(const RowCopy& copy) {
  const std::uint64_t rows = copy.rows * copy.planes;
  const std::uint64_t step = std::uint64_t{gridDim.x} * blockDim.x;
  for (std::uint64_t at = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; at < rows * copy.units;
       at += step) {
    const std::uint64_t line = rows == 1 ? 0 : at / copy.units;
    const std::uint64_t plane = copy.planes == 1 ? 0 : line / copy.rows;
    const std::uint64_t row = line - plane * copy.rows;
    const std::uint64_t unit = at - line * copy.units;
    const T value =
        copy.from == nullptr
            ? T{}
            : reinterpret_cast<const T*>(copy.from + plane * copy.from_plane + row * copy.from_row)[unit];
    T& entry = reinterpret_cast<T*>(copy.to + plane * copy.to_plane + row * copy.to_row)[unit];
    if constexpr (Adds) {
      entry += value;
    } else {
      entry = value;
    }
  }
}

}  // namespace

extern "C" __global__ void orrery_copy_boxes(const RowCopies all) {
  const RowCopy copy = all.copies[blockIdx.y];
  switch (copy.operation) {
    case RowCopy::Operation::copy1: return copy_rows<std::uint8_t>(copy);
    case RowCopy::Operation::copy2: return copy_rows<std::uint16_t>(copy);
    case RowCopy::Operation::copy4: return copy_rows<std::uint32_t>(copy);
    case RowCopy::Operation::copy8: return copy_rows<std::uint64_t>(copy);
    case RowCopy::Operation::copy16: return copy_rows<uint4>(copy);
    case RowCopy::Operation::add_float32: return copy_rows<float, true>(copy);
    case RowCopy::Operation::add_float64: return copy_rows<double, true>(copy);
    case RowCopy::Operation::add_integer32: return copy_rows<std::uint32_t, true>(copy);
    case RowCopy::Operation::add_integer64: return copy_rows<std::uint64_t, true>(copy);
  }
}
