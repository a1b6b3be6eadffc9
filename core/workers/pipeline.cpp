#include "workers/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/box_task.hpp"
#include "graph/frame.hpp"
#include "trace/recorder.hpp"
#include "workers/sequence.hpp"

namespace orrery::core {
namespace {

/// A held task cannot go elsewhere, so few are taken on a prediction that nothing has borne out.
constexpr std::ptrdiff_t most_guesses_held = 4;

bool is_more_urgent(const Node& a, const Node& b) {
  if (a.priority != b.priority) return a.priority > b.priority;
  return a.length != b.length ? a.length > b.length : a.serial < b.serial;
}

}  // namespace

Pipeline::Pipeline(const WorkerContext& context, WorkerId id, DeviceId number)
    : context_{context},
      id_{id},
      stager_{context.memories.devices[number]},
      device_{stager_.space().device()},
      number_{number},
      copier_{context, number},
      streams_(device_.compute_streams()),
      boxes_{context.memories, number} {}

bool Pipeline::has_room() const {
  return held_.size() < context_.scheduler.traits().lookahead &&
         std::ranges::count_if(held_, [](const Held& held) { return held.is_guess; }) < most_guesses_held;
}

bool Pipeline::has_work() const {
  return stager_.space().has_requests() || (has_room() && context_.scheduler.has_work(id_));
}

Step Pipeline::step() {
  share_elapsed_time();
  may_have_new_edges_ = true;
  bool progressed = copier_.step();
  progressed |= retire_finished();
  progressed |= admit();
  const std::uint64_t epoch = context_.memories.directory.epoch();
  if (std::exchange(seen_epoch_, epoch) != epoch || progressed) {
    progressed |= prepare();
    while (!has_synchronous_task() && (issue_held() || issue_successor())) progressed = true;
  }
  context_.dispatcher.recycle(finished_);

  const bool in_flight = !copier_.is_idle() || !std::ranges::all_of(streams_, &Stream::empty);
  set_busy(in_flight);
  Step own = in_flight || !held_.empty() ? Step::waiting : Step::idle;
  if (progressed || stager_.space().has_requests()) own = Step::progressed;
  ProgressHook* progress_hook = context_.progress_context.progress_hook();
  return progress_hook != nullptr ? std::max(own, progress_hook->step()) : own;
}

void Pipeline::share_elapsed_time() {
  const double now = context_.now();
  const double elapsed = now - std::exchange(shared_until_, now);
  const auto running = streams_.size() - std::ranges::count_if(streams_, &Stream::empty);
  for (Stream& stream : streams_) {
    if (stream.empty()) continue;
    Issued& first = stream.tasks.front();
    first.seconds += elapsed / static_cast<double>(running);
    if (!first.awaits_inputs) continue;
    first.start = now;
    first.awaits_inputs = !inputs_have_arrived(*first.task);
  }
}

bool Pipeline::retire_finished() {
  bool progressed = false;
  for (Stream& stream : streams_) {
    const auto is_running = [this](const Issued& issued) { return !device_.happened(issued.launch.event); };
    if (stream.empty() || Successors::has_predecessors(*stream.tasks.front().task)) continue;
    std::size_t ended = std::ranges::find_if(stream.tasks, is_running) - stream.tasks.begin();
    if (ended == 0) continue;
    note_durations(stream, ended);
    // A task issued behind an upload learns only now whether that has failed.
    copier_.finish_uploads();
    // A predecessor on another stream has ended too, but must be retired first.
    for (; ended != 0 && !Successors::has_predecessors(*stream.tasks.front().task); --ended)
      retire_first(stream);
    successors_.forget(&stream - streams_.data(), stream.retired);
    progressed = true;
  }
  return progressed;
}

void Pipeline::note_durations(Stream& stream, std::size_t ended) {
  const std::ranges::subrange group{stream.tasks.begin(),
                                    stream.tasks.begin() + static_cast<std::ptrdiff_t>(ended)};
  const double seconds = group.front().seconds;
  if (seconds <= 0) return;
  double expected = 0;
  std::size_t kernels = 0;
  for (const Issued& issued : group) {
    expected += issued.expected_seconds;
    kernels += is_box_task(*issued.task) || issued.continues_batch ? 0 : 1;
  }
  // The models get only the time of a launch that is known to have had it alone. Of a batch they get one
  // task's share.
  const bool is_first_timed = group.front().is_marked;
  for (Issued& issued : group) {
    if (is_box_task(*issued.task)) continue;
    const double share = seconds * issued.expected_seconds / expected;
    if (!is_first_timed) issued.seconds = kernels == 1 && !issued.continues_batch ? seconds : 0;
    if (issued.seconds != 0 && kernels == 1 && group.back().continues_batch) issued.seconds = share;
    if (!issued.continues_batch) durations_.note(issued.key, share);
  }
}

void Pipeline::retire_first(Stream& stream) {
  const Issued& done = stream.tasks.front();
  Node& task = *done.task;
  if (!done.continues_batch) stream.fault = device_.fault(done.launch.event);
  std::exception_ptr fault = stream.fault;
  if (done.zeroing.ticket != 0) {
    if (const std::exception_ptr earlier = device_.fault(done.zeroing)) fault = earlier;
  }
  // Several box tasks share one fault, so it must stop them all.
  if (fault && is_box_task(task)) context_.failures.break_down(task.name, *box_source(task).datum, fault);
  // A task issued behind its predecessor learns only now whether that one has failed.
  FailurePtr failure = context_.failures.check_inputs(task);
  const bool unfolds = done.is_unlaunched;
  const bool is_skipped = failure != nullptr;
  if (!is_skipped && !is_sequence(task)) count(task);
  if (!is_skipped && !unfolds && is_sequence(task))
    sequence_of(task).for_each([this](const Node& one) { count(one); });
  if (!failure && fault) failure = context_.failures.make(task, fault);
  stager_.finish(task);
  record(stream, is_skipped, !failure);
  stream.kernels -= is_box_task(task) || done.continues_batch ? 0 : 1;
  stream.seconds -= done.expected_seconds;
  stream.tasks.pop_front();
  ++stream.retired;
  if (stream.empty()) stream.seconds = stream.unmarked_seconds = 0;
  unfolds ? sequence_of(task).unfold(task) : retire(task, failure);
}

void Pipeline::record(Stream& stream, bool is_skipped, bool has_succeeded) {
  const Issued& done = stream.tasks.front();
  const bool is_modelled = has_succeeded && context_.scheduler.is_modelled(*done.task);
  if (Recorder* recorder = context_.recorder) {
    const double now = recorder->now();
    if (!is_skipped) {
      recorder->ran(*done.task,
                    {id_, static_cast<int>(&stream - streams_.data()), done.start, now,
                     std::min(done.seconds, now - done.start)},
                    is_modelled);
    }
    if (stream.size() > 1) stream.tasks[1].start = now;
  }
  if (Datum* weighed = weighed_by(*done.task)) {
    const CostModel& costs = context_.cost_model;
    const auto accelerators = static_cast<double>(costs.workers().size() - costs.cpus());
    weighed->weight +=
        (done.seconds > 0 ? done.seconds : done.expected_seconds) * costs.capacity() / accelerators;
  }
  // A kernel that began and ended between two steps was not timed.
  if (is_modelled && done.seconds > 0) context_.scheduler.record(*done.task, id_, done.seconds);
}

void Pipeline::retire(Node& task, const FailurePtr& failure) {
  stager_.leave_host(task);
  context_.scheduler.finished(task, id_);
  context_.dispatcher.retire(task, failure, id_, finished_, nullptr);
}

bool Pipeline::admit() {
  bool progressed = false;
  while (has_room()) {
    Node* task = context_.scheduler.pop(id_);
    if (task == nullptr) break;
    progressed = true;
    if (const FailurePtr failure = context_.failures.check_inputs(*task)) {
      retire(*task, failure);
      continue;
    }
    const auto is_ahead = [&](const Held& other) {
      return !context_.scheduler.traits().by_priority || is_more_urgent(*other.task, *task);
    };
    held_.insert(std::ranges::partition_point(held_, is_ahead), {task, task->is_guess});
  }
  return progressed;
}

bool Pipeline::prepare() {
  bool progressed = false;
  bool may_take_memory = true;
  const auto give_up = [&](Held& held, const auto& cause) {
    Node& task = *std::exchange(held.task, nullptr);
    retire(task, context_.failures.make(task, cause));
    progressed = true;
  };
  for (Held& held : held_) {
    if (held.gathered) continue;
    if (!held.reserved) {
      // Once a task is short of memory, those behind it pin nothing, or it might never get any.
      if (!may_take_memory) continue;
      if (std::exchange(held.is_new, false) && stager_.pin_if_resident(*held.task)) {
        held.reserved = held.gathered = progressed = true;
        continue;
      }
      if (copier_.has_enough_uploads() &&
          context_.memories.directory.missing(*held.task, number_).to_upload != 0)
        continue;
      try {
        if (!stager_.gather_on_host(*held.task)) continue;
      } catch (...) {
        give_up(held, std::current_exception());
        continue;
      }
      const auto room = stager_.reserve(*held.task);
      if (room == DeviceStager::Room::later) {
        may_take_memory = false;
        continue;
      }
      if (room == DeviceStager::Room::never && (is_box_task(*held.task) || is_sequence(*held.task))) {
        Node& task = *std::exchange(held.task, nullptr);
        is_box_task(task) ? leave_to_host(task) : sequence_of(task).unfold(task);
        progressed = true;
        continue;
      }
      if (room == DeviceStager::Room::never) {
        give_up(held, fmt::format("it needs {} bytes, and the device cannot give that much of its {}",
                                  footprint(*held.task, number_), device_.hardware().worker.memory));
        continue;
      }
      held.reserved = progressed = true;
    }
    uploads_.clear();
    held.gathered = stager_.gather(*held.task, uploads_);
    for (const auto& upload : uploads_) copier_.upload(upload);
    progressed |= !uploads_.empty();
  }
  std::erase_if(held_, [](const Held& held) { return held.task == nullptr; });
  return progressed;
}

void Pipeline::leave_to_host(Node& box_task) {
  for (Operand& operand : box_task.operands) {
    operand.stays_on_host = false;
    operand.peer = -1;
  }
  box_task.places = 0;
  context_.dispatcher.resume(box_task);
}

}  // namespace orrery::core
