#include "workers/box_batch.hpp"

#include "data/box_task.hpp"

namespace orrery::core {
namespace {

bool writes_entries_of(const Node& writer, const Node& other) {
  const auto& own = writer.arguments_as<BoxTask>();
  const auto& its = other.arguments_as<BoxTask>();
  const bool has_boxes = own.kind == BoxTask::Kind::copy && its.kind == BoxTask::Kind::copy;
  const auto writes = [&](const Operand& operand, const Box& box) {
    return operand.datum == box_destination(writer).datum && (!has_boxes || own.target.meets(box));
  };
  return writes(box_source(other), its.source) || writes(box_destination(other), its.target);
}

}  // namespace

bool BoxBatch::admits(const Node& task) const {
  return std::ranges::none_of(tasks_, [&](const Node* other) {
    return writes_entries_of(task, *other) || writes_entries_of(*other, task);
  });
}

detail::Binding BoxBatch::binding_of(const Operand& operand) const {
  const Datum& datum = *operand.datum;
  if (operand.stays_on_host) return datum.on_host();
  return {datum.layout.get(),
          datum.copies.replicas[operand.peer < 0 ? std::size_t{device_} : operand.peer].block};
}

std::size_t BoxBatch::add(const Node& task, bool destination_has_contents) {
  const Operand& source = box_source(task);
  const Operand& destination = box_destination(task);
  using enum StridedCopy::Route;
  StridedCopy like{};
  const int here = 1 + static_cast<int>(device_);
  std::pair link{here, here};
  if (source.stays_on_host) {
    like.route = from_host;
    link.first = LinkStatistics::host;
  } else if (destination.stays_on_host) {
    like.route = to_host;
    link.second = LinkStatistics::host;
  } else if (source.peer >= 0) {
    like.route = from_peer;
    like.peer = &memories_.spaces[source.peer].device();
    link.first = 1 + source.peer;
  }
  const detail::Reducer* reducer = task.arguments_as<BoxTask>().reducer;
  if (reducer != nullptr && destination_has_contents) like.summed = reducer->summed;

  const std::size_t first = copies_.size();
  append_copies(task, binding_of(source), binding_of(destination), like, copies_);
  tasks_.push_back(&task);
  const std::size_t bytes = (copies_.size() - first) * copies_.back().bytes();
  if (like.route != within) {
    const auto lock = memories_.directory.lock();
    memories_.directory.count_copy(link.first, link.second, bytes);
  }
  return bytes;
}

Event BoxBatch::launch(int stream, std::span<const Event> after) {
  const Event event = memories_.spaces[device_].device().copy_strided(stream, after, copies_);
  tasks_.clear();
  copies_.clear();
  return event;
}

}  // namespace orrery::core
