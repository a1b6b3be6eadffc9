#include "workers/sequence.hpp"

#include <algorithm>
#include <array>

#include "data/box_task.hpp"
#include "scheduling/eligibility.hpp"
#include "workers/box_batch.hpp"

namespace orrery::core {

constinit const detail::Kernel sequence_kernel = detail::kernel_keeping<std::shared_ptr<Sequence>>(nullptr);

Sequence::~Sequence() {
  for (const Step& step : steps_) step.task.kernel->destroy_arguments(step.task.arguments());
}

const Node& Sequence::append(const detail::Task& task, bool destination_has_contents) {
  Step& step = steps_.emplace_back();
  Node& node = step.task;
  node.argument_storage.reset(task.kernel->argument_bytes / sizeof(ArgumentUnit) + 1);
  task.kernel->move_arguments(task.arguments, node.arguments());
  node.kernel = task.kernel;
  node.name = task.name;
  node.flops = task.flops;
  node.role = task.role;
  node.operands.reset(task.accesses.size());
  std::ranges::transform(task.accesses, node.operands.begin(),
                         [](const Access& access) { return Operand{access.datum, access.mode}; });
  step.destination_has_contents = destination_has_contents;
  for (const Operand& operand : node.operands) {
    const auto place = std::ranges::lower_bound(data_, operand.datum);
    if (place == data_.end() || *place != operand.datum) data_.insert(place, operand.datum);
  }
  return node;
}

std::optional<Event> Sequence::launch(Memories& memories, DeviceId device, const Worker& worker, int stream,
                                      std::span<const Event> after) {
  if (is_refused_) return std::nullopt;
  Device& accelerator = memories.spaces[device].device();
  const auto block_of = [=](const Datum* datum) -> const std::byte* {
    return datum->copies.replicas[device].block;
  };
  auto& [blocks, graph] = by_stream_[stream];
  if (!graph || !std::ranges::equal(blocks, data_, {}, {}, block_of)) {
    blocks.resize(data_.size());
    std::ranges::transform(data_, blocks.begin(), block_of);
    graph = accelerator.capture(stream, [&] { enqueue(memories, device, worker, stream); });
  }
  is_refused_ = !graph;
  if (!graph) return std::nullopt;
  const Event event = accelerator.launch_graph(stream, after, graph);
  const auto lock = memories.directory.lock();
  ++memories.directory.traffic().graph_launches;
  return event;
}

void Sequence::enqueue(Memories& memories, DeviceId device, const Worker& worker, int stream) {
  Device& accelerator = memories.spaces[device].device();
  BoxBatch boxes{memories, device};
  const auto launch_boxes = [&] {
    if (boxes.size() != 0) boxes.launch(stream, {});
  };
  std::vector<StridedCopy> zeros;
  zeros.reserve(zeroed_.size());
  for (const Datum* datum : zeroed_)
    zeros.push_back({datum->copies.replicas[device].block, nullptr, datum->bytes});
  if (!zeros.empty()) accelerator.copy_strided(stream, {}, zeros);

  std::vector<detail::Binding> bindings;
  for (Step& step : steps_) {
    Node& task = step.task;
    if (!is_box_task(task) || !boxes.admits(task)) launch_boxes();
    if (is_box_task(task)) {
      boxes.add(task, step.destination_has_contents);
      continue;
    }
    bindings.clear();
    for (const Operand& operand : task.operands)
      bindings.push_back({operand.datum->layout.get(), operand.datum->copies.replicas[device].block});
    task.variant = next_variant(task, worker, 0).value_or(0);
    accelerator.launch(stream, {}, std::array<const Node*, 1>{&task}, worker, bindings);
  }
  launch_boxes();
}

bool can_run_as_one(const Node& node, std::optional<DeviceId> device) {
  const auto is_good = [&](const Operand& operand) {
    const Datum& datum = *operand.datum;
    // Only the caller changes the count of this replica's writers.
    return !operand.reads() || is_flawless(datum) || (device && datum.copies.replicas[*device].writers != 0);
  };
  return !sequence_of(node).is_refused() && std::ranges::all_of(node.operands, is_good);
}

}  // namespace orrery::core
