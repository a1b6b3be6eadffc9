#include "opencl/queue.hpp"

#include <algorithm>

#include <orrery/error.hpp>

namespace orrery::devices::opencl {

Queue::Queue(cl_context context, cl_device_id device)
    : queue_{create("clCreateCommandQueue", clCreateCommandQueue, context, device, 0)} {}

Queue::~Queue() { clFinish(get()); }

std::uint64_t Queue::enqueue(const std::function<void()>& work) {
  const std::uint64_t ticket = ++newest_ticket_;
  const auto attempt = [&](const auto& step) {
    try {
      step();
      return true;
    } catch (...) {
      faults_.emplace(ticket, std::current_exception());
      return false;
    }
  };
  attempt(work);
  const bool is_marked = attempt([&] {
    cl_event end = nullptr;
    check(clEnqueueMarkerWithWaitList(get(), 0, nullptr, &end), "clEnqueueMarkerWithWaitList");
    watch(end);
    check(clFlush(get()), "clFlush");
  });
  // Otherwise the operands could be reused while commands still work on them.
  if (!is_marked) clFinish(get());
  return ticket;
}

void Queue::watch(cl_event event) { pending_.push_back({newest_ticket_, Owned<cl_event>{event}}); }

void Queue::wait_for(const Queue& other, std::uint64_t ticket) {
  const auto later = std::ranges::upper_bound(other.pending_, ticket, {}, &Command::ticket);
  if (&other == this || later == other.pending_.begin()) return;
  cl_event last = std::prev(later)->event.get();
  cl_event barrier = nullptr;
  check(clEnqueueBarrierWithWaitList(get(), 1, &last, &barrier), "clEnqueueBarrierWithWaitList");
  watch(barrier);
}

bool Queue::happened(std::uint64_t ticket) {
  for (; !pending_.empty() && pending_.front().ticket <= ticket; pending_.pop_front()) {
    const Command& command = pending_.front();
    cl_int status = CL_COMPLETE;
    const cl_int result = clGetEventInfo(command.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                         sizeof status, &status, nullptr);
    if (result != CL_SUCCESS) status = result;
    if (status > CL_COMPLETE) return false;
    if (status == CL_COMPLETE) continue;
    faults_.emplace(command.ticket,
                    std::make_exception_ptr(Error{"a command failed on the device: " + describe(status)}));
  }
  return true;
}

std::exception_ptr Queue::take_fault(std::uint64_t ticket) {
  const auto entry = faults_.extract(ticket);
  return entry ? entry.mapped() : nullptr;
}

}  // namespace orrery::devices::opencl
