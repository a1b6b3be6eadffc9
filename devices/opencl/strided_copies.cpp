// How an OpenCL device copies and sums boxes.

#include <fmt/format.h>

#include <array>
#include <bit>

#include "opencl/opencl_device.hpp"

namespace orrery::devices::opencl {
namespace {

using core::StridedCopy;

constexpr std::string_view box_source = R"(
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define AT(base, offset, row, plane) \
  ((__global T*)(base + offset + get_global_id(1) * row + get_global_id(2) * plane))[get_global_id(0)]
__kernel void copy_rows(__global char* to, long to_offset, ulong to_row, ulong to_plane,
                        __global char* from, long from_offset, ulong from_row, ulong from_plane) {
  AT(to, to_offset, to_row, to_plane) ASSIGN AT(from, from_offset, from_row, from_plane);
})";

const char* type_of(const StridedCopy& copy, std::size_t unit) {
  if (copy.summed == detail::Number::float32) return "float";
  if (copy.summed == detail::Number::float64) return "double";
  return std::array{"uchar", "ushort", "uint", "ulong"}.at(std::countr_zero(unit));
}

}  // namespace

core::Event OpenClDevice::copy_strided(int stream, std::span<const core::Event> after,
                                       std::span<const StridedCopy> copies) {
  Queue& own = queues_[stream];
  launching_ = stream;
  operands_ = {};
  return {stream, own.enqueue([&] {
            for (const core::Event event : after) own.wait_for(queues_[event.stream], event.ticket);
            for (const StridedCopy& copy : copies)
              copy.route == StridedCopy::Route::within ? copy_within(copy) : copy_across(copy);
          })};
}

void OpenClDevice::copy_within(const StridedCopy& copy) {
  if (copy.from == nullptr) {
    static constexpr std::byte zero{};
    const auto [buffer, offset] = location_of(copy.to);
    cl_event event = nullptr;
    check(clEnqueueFillBuffer(queue(), buffer, &zero, 1, offset, copy.row_bytes, 0, nullptr, &event),
          "clEnqueueFillBuffer");
    return queues_[launching_].watch(event);
  }
  const std::size_t unit = copy.unit(8);
  const std::string options = fmt::format("-D T={} -D ASSIGN={}", type_of(copy, unit),
                                          copy.summed != detail::Number::none ? "+=" : "=");
  kernel(box_source, "copy_rows", options)
      .launch({copy.row_bytes / unit, copy.rows, copy.planes}, copy.to, cl_ulong{copy.to_pitch.row},
              cl_ulong{copy.to_pitch.plane}, copy.from, cl_ulong{copy.from_pitch.row},
              cl_ulong{copy.from_pitch.plane});
}

void OpenClDevice::copy_across(const StridedCopy& copy) {
  using Origin = std::array<std::size_t, 3>;
  const Origin start{};
  const Origin region{copy.row_bytes, copy.rows, copy.planes};
  const auto [to_row, to_plane] = copy.to_pitch;
  const auto [from_row, from_plane] = copy.from_pitch;
  cl_event event = nullptr;
  if (copy.route == StridedCopy::Route::to_host) {
    const auto [buffer, offset] = location_of(copy.from);
    check(
        clEnqueueReadBufferRect(queue(), buffer, CL_FALSE, Origin{offset}.data(), start.data(), region.data(),
                                from_row, from_plane, to_row, to_plane, copy.to, 0, nullptr, &event),
        "clEnqueueReadBufferRect");
  } else if (const auto [buffer, offset] = location_of(copy.to);
             copy.route == StridedCopy::Route::from_host) {
    check(clEnqueueWriteBufferRect(queue(), buffer, CL_FALSE, Origin{offset}.data(), start.data(),
                                   region.data(), to_row, to_plane, from_row, from_plane, copy.from, 0,
                                   nullptr, &event),
          "clEnqueueWriteBufferRect");
  } else {
    const OpenClLocation origin = static_cast<const OpenClDevice*>(copy.peer)->location_of(copy.from);
    check(clEnqueueCopyBufferRect(queue(), origin.buffer, buffer, Origin{origin.offset}.data(),
                                  Origin{offset}.data(), region.data(), from_row, from_plane, to_row,
                                  to_plane, 0, nullptr, &event),
          "clEnqueueCopyBufferRect");
  }
  queues_[launching_].watch(event);
}

}  // namespace orrery::devices::opencl
