#include "cuda/stream.hpp"

#include <fmt/format.h>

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
  spare_.insert(spare_.end(), pending_.begin(), pending_.end());
  for (cudaEvent_t event : spare_) {
    if (event != nullptr) cudaEventDestroy(event);
  }
  cudaStreamDestroy(stream_);
}

std::uint64_t CudaStream::enqueue(const std::function<void()>& work) {
  const std::uint64_t ticket = happened_ + pending_.size() + 1;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      faults_.emplace(ticket, std::current_exception());
    }
  };
  attempt(work);
  cudaEvent_t& event = pending_.emplace_back(nullptr);
  attempt([&] {
    if (spare_.empty()) {
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    } else {
      event = spare_.back();
      spare_.pop_back();
    }
    check(cudaEventRecord(event, stream_), "cudaEventRecord");
  });
  return ticket;
}

void CudaStream::wait_for(const CudaStream& other, std::uint64_t ticket) {
  if (&other == this || ticket <= other.happened_) return;
  check(cudaStreamWaitEvent(stream_, other.pending_[ticket - other.happened_ - 1], 0), "cudaStreamWaitEvent");
}

bool CudaStream::happened(std::uint64_t ticket) {
  for (; happened_ < ticket; ++happened_, pending_.pop_front()) {
    cudaEvent_t event = pending_.front();
    if (event == nullptr) continue;
    const cudaError_t result = cudaEventQuery(event);
    if (result == cudaErrorNotReady) return false;
    spare_.push_back(event);
    if (result == cudaSuccess) continue;
    const Error error{
        fmt::format("the GPU reported: {}; the cause may be any work in flight", cudaGetErrorString(result))};
    faults_.emplace(happened_ + 1, std::make_exception_ptr(error));
  }
  return true;
}

std::exception_ptr CudaStream::take_fault(std::uint64_t ticket) {
  const auto entry = faults_.extract(ticket);
  return entry ? entry.mapped() : nullptr;
}

}  // namespace orrery::devices
