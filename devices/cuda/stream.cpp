#include "cuda/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include <orrery/error.hpp>

namespace orrery::devices {

void check(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the next kernel would be blamed too.
  throw Error{fmt::format("{} failed: {}", call, cudaGetErrorString(result))};
}

OnDevice::OnDevice(int ordinal) : ordinal_{ordinal} {
  cudaGetDevice(&previous_);
  if (previous_ != ordinal_) cudaSetDevice(ordinal_);
}

OnDevice::~OnDevice() {
  if (previous_ != ordinal_) cudaSetDevice(previous_);
}

void with_device(int ordinal, const std::function<void()>& action) {
  int current = 0;
  cudaGetDevice(&current);
  if (current == ordinal) return action();
  // To restore a device is to create its context. Device 0 is every thread's default, and may be another
  // rank's.
  if (current == 0) {
    return std::async(std::launch::async,
                      [&] {
                        cudaSetDevice(ordinal);
                        action();
                      })
        .get();
  }
  const OnDevice on{ordinal};
  action();
}

CudaStream::CudaStream() {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreate");
}

CudaStream::~CudaStream() {
  for (const Mark& mark : marks_) spare_.push_back(mark.event);
  for (cudaEvent_t event : spare_) {
    if (event != nullptr) cudaEventDestroy(event);
  }
  cudaStreamDestroy(stream_);
}

void CudaStream::mark() {
  if (is_marked(newest_)) return;
  const std::uint64_t marked = marks_.empty() ? happened_ : marks_.back().ticket;
  cudaEvent_t& event = marks_.emplace_back(Mark{newest_, nullptr}).event;
  try {
    if (spare_.empty()) {
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    } else {
      event = spare_.back();
      spare_.pop_back();
    }
    check(cudaEventRecord(event, stream_), "cudaEventRecord");
  } catch (...) {
    fail(marked, newest_, std::current_exception());
  }
}

void CudaStream::fail(std::uint64_t first, std::uint64_t last, const std::exception_ptr& fault) {
  while (first++ != last) faults_.emplace(first, fault);
}

void CudaStream::wait_for(CudaStream& other, std::uint64_t ticket) {
  if (&other == this || ticket <= other.happened_) return;
  if (!other.is_marked(ticket)) other.mark();
  cudaEvent_t event = std::ranges::lower_bound(other.marks_, ticket, {}, &Mark::ticket)->event;
  check(cudaStreamWaitEvent(stream_, event, 0), "cudaStreamWaitEvent");
}

bool CudaStream::happened(std::uint64_t ticket) {
  for (; happened_ < ticket; marks_.pop_front()) {
    auto [last, event] = marks_.front();
    const cudaError_t result = event != nullptr ? cudaEventQuery(event) : cudaSuccess;
    if (result == cudaErrorNotReady) return false;
    if (event != nullptr) spare_.push_back(event);
    if (result != cudaSuccess) {
      const Error error{fmt::format("the GPU reported: {}; the cause may be any work in flight",
                                    cudaGetErrorString(result))};
      fail(happened_, last, std::make_exception_ptr(error));
    }
    happened_ = last;
  }
  return true;
}

std::exception_ptr CudaStream::take_fault(std::uint64_t ticket) {
  const auto entry = faults_.extract(ticket);
  return entry ? entry.mapped() : nullptr;
}

}  // namespace orrery::devices
