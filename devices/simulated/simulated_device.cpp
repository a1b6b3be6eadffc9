#include "simulated/simulated_device.hpp"

#include <algorithm>
#include <ranges>

#include "node/node.hpp"

namespace orrery::devices {
namespace {

template <class T>
void add_row(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::span sums{reinterpret_cast<T*>(to), bytes / sizeof(T)};
  std::transform(sums.begin(), sums.end(), reinterpret_cast<const T*>(from), sums.begin(), std::plus{});
}

void apply_row(const core::StridedCopy& copy, std::byte* to, const std::byte* from) {
  switch (copy.summed) {
    using enum detail::Number;
    case float32: return add_row<float>(to, from, copy.row_bytes);
    case float64: return add_row<double>(to, from, copy.row_bytes);
    case integer32: return add_row<std::uint32_t>(to, from, copy.row_bytes);
    case integer64: return add_row<std::uint64_t>(to, from, copy.row_bytes);
    case none:
      from != nullptr ? std::copy_n(from, copy.row_bytes, to) : std::fill_n(to, copy.row_bytes, std::byte{});
  }
}

void apply_rows(const core::StridedCopy& copy) {
  for (std::size_t plane = 0; plane < copy.planes; ++plane) {
    for (std::size_t row = 0; row < copy.rows; ++row) {
      apply_row(copy, copy.to + plane * copy.to_pitch.plane + row * copy.to_pitch.row,
                copy.from + plane * copy.from_pitch.plane + row * copy.from_pitch.row);
    }
  }
}

}  // namespace

using core::Event;

SimulatedDevice::SimulatedDevice(const SimulatedSpec& spec, std::shared_ptr<core::Clock> clock)
    : spec_{spec},
      clock_{std::move(clock)},
      random_{spec.seed},
      streams_(core::first_compute_stream + spec.compute_streams) {}

std::byte* SimulatedDevice::allocate(std::size_t bytes) {
  if (bytes > spec_.hardware.worker.memory - allocated_) return nullptr;
  std::vector<std::byte> storage(spec_.is_hollow ? 1 : bytes, std::byte{0xff});
  std::byte* block = storage.data();
  blocks_.emplace(block, Block{std::move(storage), bytes});
  allocated_ += bytes;
  return block;
}

void SimulatedDevice::free(std::byte* block) { allocated_ -= blocks_.extract(block).mapped().bytes; }

Event SimulatedDevice::upload(std::byte* device, const std::byte* host, std::size_t bytes) {
  return copy(core::upload_stream, device, host, bytes);
}

Event SimulatedDevice::download(std::byte* host, const std::byte* device, std::size_t bytes) {
  return copy(core::download_stream, host, device, bytes);
}

bool SimulatedDevice::reaches(const core::Device& source) const {
  const auto* other = dynamic_cast<const SimulatedDevice*>(&source);
  return other != nullptr && spec_.fabric != 0 && other->spec_.fabric == spec_.fabric;
}

int SimulatedDevice::distance_to(const core::Device& source) const {
  return std::abs(static_cast<const SimulatedDevice&>(source).spec_.slot - spec_.slot);
}

Event SimulatedDevice::copy_from(std::byte* device, const core::Device& /*source*/, const std::byte* from,
                                 std::size_t bytes) {
  return copy(core::upload_stream, device, from, bytes);
}

Event SimulatedDevice::copy(int stream, std::byte* to, const std::byte* from, std::size_t bytes) {
  const double seconds =
      spec_.hardware.link_latency + static_cast<double>(bytes) / spec_.hardware.link_bytes_per_second;
  if (stream == spec_.broken_stream)
    return enqueue(stream, {}, seconds, [] { throw Error{"the link is broken"}; });
  return enqueue(stream, {}, seconds, [=] { std::copy_n(from, bytes, to); });
}

core::Launch SimulatedDevice::launch(int stream, std::span<const Event> after, core::Tasks tasks,
                                     const Worker& worker, std::span<const detail::Binding> operands) {
  // The streams split the device's rate between them.
  double alone = 0;
  for (const core::Node* task : tasks)
    alone += spec_.pace ? spec_.pace(*task) : task->flops / spec_.hardware.flops_per_second;
  const double seconds = spec_.hardware.task_latency + alone * spec_.compute_streams;
  // The tasks of a batch run last to first, so that one that depends on another gives a wrong answer.
  return {enqueue(stream, after, seconds,
                  [all = std::vector(tasks.begin(), tasks.end()), &worker,
                   bindings = std::vector(operands.begin(), operands.end())] {
                    const detail::Binding* own = bindings.data() + bindings.size();
                    for (const core::Node* task : std::views::reverse(all))
                      task->kernel->run(task->call(worker, nullptr, own -= task->operands.size()));
                  })};
}

Event SimulatedDevice::copy_strided(int stream, std::span<const Event> after,
                                    std::span<const core::StridedCopy> copies) {
  using enum core::StridedCopy::Route;
  const core::Hardware& rates = spec_.hardware;
  double seconds = rates.task_latency;
  bool is_broken = false;
  for (const core::StridedCopy& copy : copies) {
    seconds += static_cast<double>(copy.bytes()) /
               (copy.route == within ? rates.memory_bytes_per_second / 2 : rates.link_bytes_per_second);
    is_broken |= copy.route != within &&
                 spec_.broken_stream == (copy.route == to_host ? core::download_stream : core::upload_stream);
  }
  return enqueue(stream, after, seconds, [is_broken, reversed = std::vector(copies.rbegin(), copies.rend())] {
    if (is_broken) throw Error{"the link is broken"};
    std::ranges::for_each(reversed, apply_rows);
  });
}

std::shared_ptr<core::DeviceGraph> SimulatedDevice::capture(int /*stream*/,
                                                            const std::function<void()>& enqueue_all) {
  if (spec_.refuses_captures) return nullptr;
  capturing_ = std::make_shared<Graph>();
  enqueue_all();
  return std::move(capturing_);
}

Event SimulatedDevice::launch_graph(int stream, std::span<const Event> after,
                                    const std::shared_ptr<core::DeviceGraph>& graph) {
  const auto own = std::static_pointer_cast<const Graph>(graph);
  return enqueue(stream, after, own->seconds, [own] {
    for (const auto& effect : own->effects) effect();
  });
}

Event SimulatedDevice::enqueue(int stream, std::span<const Event> after, double seconds,
                               std::function<void()> effect) {
  if (capturing_) {
    capturing_->seconds += seconds;
    capturing_->effects.push_back(std::move(effect));
    return {};
  }
  Stream& own = streams_[stream];
  double start = std::max(clock_->now(), own.free_at);
  for (const Event event : after) {
    const auto& ends = streams_[event.stream].ends;
    if (const auto found = ends.find(event.ticket); found != ends.end())
      start = std::max(start, found->second);
  }
  own.free_at = start + seconds * (1 + spec_.jitter * std::generate_canonical<double, 53>(random_));

  const Event event{stream, ++own.enqueued};
  own.ends[event.ticket] = own.free_at;
  by_end_.emplace(own.free_at, Operation{event, std::move(effect)});
  clock_->set_alarm(own.free_at);
  return event;
}

bool SimulatedDevice::happened(Event event) {
  for (const double now = clock_->now(); !by_end_.empty() && by_end_.begin()->first <= now;) {
    const Operation operation = std::move(by_end_.extract(by_end_.begin()).mapped());
    Stream& stream = streams_[operation.event.stream];
    try {
      if (!spec_.is_hollow) operation.effect();
    } catch (...) {
      stream.faults[operation.event.ticket] = std::current_exception();
    }
    stream.ends.erase(operation.event.ticket);
  }
  return !streams_[event.stream].ends.contains(event.ticket);
}

std::exception_ptr SimulatedDevice::fault(Event event) {
  const auto entry = streams_[event.stream].faults.extract(event.ticket);
  return entry ? entry.mapped() : nullptr;
}

}  // namespace orrery::devices
