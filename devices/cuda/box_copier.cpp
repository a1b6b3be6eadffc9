#include "cuda/box_copier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include <orrery/error.hpp>

#include "cuda/stream.hpp"

/// The build makes it from box_kernel.cu.
extern "C" [[gnu::weak,
             gnu::visibility("hidden")]] const unsigned char orrery_box_kernel[];  // NOLINT(*-avoid-c-arrays)

namespace orrery::devices {
namespace {

using core::StridedCopy;

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
ORRERY_CUDA_FUNCTION("cuda", 1, cuLaunchKernel);
ORRERY_CUDA_FUNCTION("cuda", 1, cuModuleGetFunction);
ORRERY_CUDA_FUNCTION("cuda", 1, cuModuleLoadData);
ORRERY_CUDA_FUNCTION("cuda", 1, cuModuleUnload);
// NOLINTEND(readability-identifier-naming)

void check_driver(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw Error{fmt::format("{} failed with code {}", call, static_cast<int>(result))};
}

RowCopy::Operation operation_of(const StridedCopy& copy, std::size_t unit) {
  switch (copy.summed) {
    using enum RowCopy::Operation;
    case detail::Number::float32: return add_float32;
    case detail::Number::float64: return add_float64;
    case detail::Number::integer32: return add_integer32;
    case detail::Number::integer64: return add_integer64;
    default: return static_cast<RowCopy::Operation>(std::countr_zero(unit));
  }
}

void copy_across(cudaStream_t stream, const StridedCopy& copy) {
  if (copy.bytes() == copy.row_bytes)
    return check(cudaMemcpyAsync(copy.to, copy.from, copy.row_bytes, cudaMemcpyDefault, stream),
                 "cudaMemcpyAsync");
  const auto pitched = [&](const std::byte* first, StridedCopy::Pitch pitch) {
    return cudaPitchedPtr{const_cast<std::byte*>(first), pitch.row, pitch.row, pitch.plane / pitch.row};
  };
  const cudaMemcpy3DParms parameters{.srcPtr = pitched(copy.from, copy.from_pitch),
                                     .dstPtr = pitched(copy.to, copy.to_pitch),
                                     .extent = {copy.row_bytes, copy.rows, copy.planes},
                                     .kind = cudaMemcpyDefault};
  check(cudaMemcpy3DAsync(&parameters, stream), "cudaMemcpy3DAsync");
}

}  // namespace

BoxCopier::~BoxCopier() {
  if (module_ != nullptr) cuModuleUnload(module_);
}

bool BoxCopier::has_kernel() { return static_cast<const void*>(orrery_box_kernel) != nullptr; }

void BoxCopier::enqueue(cudaStream_t stream, std::span<const StridedCopy> copies) {
  count_ = 0;
  for (const StridedCopy& copy : copies) {
    if (copy.from == nullptr && !has_kernel()) {
      check(cudaMemsetAsync(copy.to, 0, copy.row_bytes, stream), "cudaMemsetAsync");
    } else if (copy.route != StridedCopy::Route::within) {
      copy_across(stream, copy);
    } else {
      const std::size_t unit = copy.unit(16);
      gathered_.copies[count_] = {reinterpret_cast<char*>(copy.to),
                                  reinterpret_cast<const char*>(copy.from),
                                  copy.row_bytes / unit,
                                  copy.rows,
                                  copy.planes,
                                  copy.to_pitch.row,
                                  copy.to_pitch.plane,
                                  copy.from_pitch.row,
                                  copy.from_pitch.plane,
                                  operation_of(copy, unit)};
      if (++count_ == RowCopies::most) launch(stream);
    }
  }
  if (count_ != 0) launch(stream);
}

void BoxCopier::launch(cudaStream_t stream) {
  if (module_ == nullptr) check_driver(cuModuleLoadData(&module_, orrery_box_kernel), "cuModuleLoadData");
  if (kernel_ == nullptr)
    check_driver(cuModuleGetFunction(&kernel_, module_, "orrery_copy_boxes"), "cuModuleGetFunction");
  constexpr unsigned threads = 256;
  constexpr std::uint64_t most_blocks = 4096;
  std::uint64_t units = 0;
  for (const RowCopy& copy : std::span{gathered_.copies, count_})
    units = std::max(units, copy.units * copy.rows * copy.planes);
  const auto blocks = static_cast<unsigned>(std::min((units + threads - 1) / threads, most_blocks));
  void* parameter = &gathered_;
  check_driver(cuLaunchKernel(kernel_, blocks, std::exchange(count_, 0), 1U, threads, 1U, 1U, 0U, stream,
                              &parameter, nullptr),
               "cuLaunchKernel");
}

}  // namespace orrery::devices
