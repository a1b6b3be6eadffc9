#include "opencl/opencl_device.hpp"

#include <algorithm>
#include <utility>

#include <orrery/error.hpp>

#include "kernel_calls.hpp"
#include "opencl/launch.hpp"

namespace orrery::devices::opencl {

using core::Event;

OpenClDevice::OpenClDevice(std::shared_ptr<_cl_context> context, cl_device_id device, int compute_queues,
                           core::Hardware hardware)
    : context_{std::move(context)},
      id_{device},
      hardware_{std::move(hardware)},
      buffers_{context_.get(), device},
      programs_{context_.get(), device} {
  for (int stream = 0; stream < core::first_compute_stream + compute_queues; ++stream) {
    queues_.emplace_back(context_.get(), device);
  }
}

OpenClLocation OpenClDevice::location_of(const void* address) const {
  if (const auto location = buffers_.find(address)) return *location;
  throw Error{"a pointer is not into any operand on the device"};
}

void OpenClDevice::write(Queue& queue, void* device, const void* host, std::size_t bytes) {
  const auto [buffer, offset] = location_of(device);
  cl_event event = nullptr;
  check(clEnqueueWriteBuffer(queue.get(), buffer, CL_FALSE, offset, bytes, host, 0, nullptr, &event),
        "clEnqueueWriteBuffer");
  queue.watch(event);
}

void OpenClDevice::read(Queue& queue, void* host, const void* device, std::size_t bytes) {
  const auto [buffer, offset] = location_of(device);
  cl_event event = nullptr;
  check(clEnqueueReadBuffer(queue.get(), buffer, CL_FALSE, offset, bytes, host, 0, nullptr, &event),
        "clEnqueueReadBuffer");
  queue.watch(event);
}

Event OpenClDevice::upload(std::byte* device, const std::byte* host, std::size_t bytes) {
  Queue& uploads = queues_[core::upload_stream];
  return {core::upload_stream, uploads.enqueue([&] { write(uploads, device, host, bytes); })};
}

Event OpenClDevice::download(std::byte* host, const std::byte* device, std::size_t bytes) {
  Queue& downloads = queues_[core::download_stream];
  return {core::download_stream, downloads.enqueue([&] { read(downloads, host, device, bytes); })};
}

bool OpenClDevice::reaches(const core::Device& source) const {
  const auto* other = dynamic_cast<const OpenClDevice*>(&source);
  return other != nullptr && other->context_ == context_;
}

Event OpenClDevice::copy_from(std::byte* device, const core::Device& source, const std::byte* from,
                              std::size_t bytes) {
  Queue& uploads = queues_[core::upload_stream];
  const auto copy = [&] {
    const OpenClLocation origin = static_cast<const OpenClDevice&>(source).location_of(from);
    const OpenClLocation target = location_of(device);
    cl_event event = nullptr;
    check(clEnqueueCopyBuffer(uploads.get(), origin.buffer, target.buffer, origin.offset, target.offset,
                              bytes, 0, nullptr, &event),
          "clEnqueueCopyBuffer");
    uploads.watch(event);
  };
  return {core::upload_stream, uploads.enqueue(copy)};
}

core::Launch OpenClDevice::launch(int stream, std::span<const Event> after, core::Tasks tasks,
                                  const Worker& worker, std::span<const detail::Binding> operands) {
  Queue& own = queues_[stream];
  launching_ = stream;
  is_synchronous_ = false;
  operands_ = operands;
  const std::uint64_t ticket = own.enqueue([&] {
    for (const Event event : after) own.wait_for(queues_[event.stream], event.ticket);
    call_kernel(tasks, worker, static_cast<OpenClContext*>(this), operands.data());
    if (int* word = statuses_.lent()) read(own, word, device_words_[word], sizeof *word);
  });
  return {{stream, ticket}, statuses_.close({stream, ticket}) || own.has_fault(ticket), is_synchronous_};
}

void OpenClDevice::synchronize() {
  is_synchronous_ = true;
  check(clFinish(queue()), "clFinish");
}

std::exception_ptr OpenClDevice::fault(Event event) {
  return statuses_.settle(event, queues_[event.stream].take_fault(event.ticket));
}

OpenClLocation OpenClDevice::locate(const void* pointer) const {
  if (pointer == nullptr) return {};
  // An operand that has no buffer is empty.
  const auto starts_there = [pointer](const detail::Binding& operand) { return operand.packed == pointer; };
  if (std::ranges::any_of(operands_, starts_there)) return buffers_.find(pointer).value_or(OpenClLocation{});
  return location_of(pointer);
}

int* OpenClDevice::status_word(std::function<void(int)> explain) {
  static constexpr int zero = 0;
  const bool is_first_call = statuses_.lent() == nullptr;
  std::byte*& on_device = device_words_[statuses_.lend(std::move(explain))];
  if (on_device == nullptr) on_device = buffers_.allocate(sizeof zero);
  if (on_device == nullptr) throw Error{"the device has no room for a status word"};
  if (is_first_call) write(queues_[launching_], on_device, &zero, sizeof zero);
  return reinterpret_cast<int*>(on_device);
}

const detail::BuiltKernel& OpenClDevice::build(std::string_view source, std::string_view name,
                                               std::string_view options) {
  return programs_.kernel(source, name, options);
}

void OpenClDevice::enqueue(const detail::BuiltKernel& built, const OpenClRange& global,
                           const OpenClRange* local, Arguments arguments) {
  if (auto event = opencl::launch(*this, built, global, local, arguments))
    queues_[launching_].watch(event.release());
}

}  // namespace orrery::devices::opencl
