#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>

#include "opencl/calls.hpp"

namespace orrery::devices::opencl {

/// An in-order command queue whose operations are numbered by ticket.
class Queue {
 public:
  Queue(cl_context context, cl_device_id device);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  /// Waits for all that is enqueued.
  ~Queue();

  cl_command_queue get() const { return queue_.get(); }

  /// Makes one operation of all that `work` enqueues, and flushes it. If `work` throws, that is its fault.
  std::uint64_t enqueue(const std::function<void()>& work);
  /// Within `work`: takes over a command's event, since a failure need not show in the commands behind it.
  void watch(cl_event event);
  /// Within `work`: makes later work on this queue wait for an operation of another.
  void wait_for(const Queue& other, std::uint64_t ticket);

  bool happened(std::uint64_t ticket);
  bool has_fault(std::uint64_t ticket) const { return faults_.contains(ticket); }
  std::exception_ptr take_fault(std::uint64_t ticket);

 private:
  struct Command {
    std::uint64_t ticket;
    Owned<cl_event> event;
  };

  Owned<cl_command_queue> queue_;
  std::uint64_t newest_ticket_ = 0;
  /// The watched commands that have not been seen to end, oldest first.
  std::deque<Command> pending_;
  std::map<std::uint64_t, std::exception_ptr> faults_;
};

}  // namespace orrery::devices::opencl
