#include "workers/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "trace/recorder.hpp"

namespace orrery::core {
namespace {

// What is queued on the device can no longer be overtaken, so both depths are just enough to leave no gap.
constexpr std::size_t stream_depth = 2;
constexpr std::size_t upload_depth = 4;
constexpr std::size_t most_successors_seen = 8;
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
      streams_(device_.compute_streams()) {}

bool Pipeline::has_room() const {
  return held_.size() < context_.scheduler.traits().lookahead &&
         std::ranges::count_if(held_, [](const Held& held) { return held.is_guess; }) < most_guesses_held;
}

bool Pipeline::has_work() const {
  return stager_.space().has_requests() || (has_room() && context_.scheduler.has_work(id_));
}

Step Pipeline::step() {
  share_elapsed_time();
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
    Issued& first = stream.front();
    first.seconds += elapsed / static_cast<double>(running);
    if (!first.awaits_inputs) continue;
    first.start = now;
    first.awaits_inputs = !inputs_have_arrived(*first.task);
  }
}

bool Pipeline::retire_finished() {
  bool progressed = false;
  for (Stream& stream : streams_) {
    for (; !stream.empty() && device_.happened(stream.front().launch.event); stream.pop_front()) {
      Node* const task = stream.front().task;
      const std::exception_ptr fault = device_.fault(stream.front().launch.event);
      // A task issued behind its predecessor, or behind an upload, learns only now whether that one failed.
      copier_.finish_uploads();
      FailurePtr failure = context_.failures.check_inputs(*task);
      if (!failure) count(*task);
      if (!failure && fault) failure = context_.failures.make(*task, fault);
      stager_.finish(*task);
      record(stream, !failure);
      retire(*task, failure);
      progressed = true;
    }
  }
  return progressed;
}

void Pipeline::record(Stream& stream, bool has_succeeded) {
  const Issued& done = stream.front();
  const bool is_modelled = has_succeeded && context_.scheduler.is_modelled(*done.task);
  if (Recorder* recorder = context_.recorder) {
    const double now = recorder->now();
    recorder->ran(*done.task,
                  {id_, static_cast<int>(&stream - streams_.data()), done.start, now,
                   std::min(done.seconds, now - done.start)},
                  is_modelled);
    if (stream.size() > 1) stream[1].start = now;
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
      if (copier_.uploads_in_flight() >= upload_depth &&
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
      if (room == DeviceStager::Room::never) {
        give_up(held, fmt::format("it needs {} bytes, and the device cannot give that much of its {}",
                                  footprint(*held.task), device_.hardware().worker.memory));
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

bool Pipeline::inputs_have_arrived(const Node& task) {
  return std::ranges::all_of(task.operands, [this](const Operand& operand) {
    return operand.stays_on_host || device_.happened(operand.datum->copies.replicas[number_].ready);
  });
}

FailurePtr Pipeline::check_uploads(const Node& task) {
  copier_.finish_uploads();
  return context_.failures.check_copies(task);
}

bool Pipeline::has_synchronous_task() const {
  return std::ranges::any_of(
      streams_, [](const Stream& stream) { return !stream.empty() && stream.back().launch.was_synchronous; });
}

bool Pipeline::issue_held() {
  Stream& stream = *std::ranges::min_element(streams_, {}, &Stream::size);
  if (stream.size() >= stream_depth) return false;
  const auto issue_first = [&](auto accept) {
    FailurePtr failure;
    const auto found = std::ranges::find_if(held_, [&](const Held& held) {
      if (!held.gathered || !accept(*held.task)) return false;
      failure = check_uploads(*held.task);
      return failure ? copier_.uploads_in_flight() == 0 : stager_.begin(*held.task);
    });
    if (found == held_.end()) return false;
    Node& task = *found->task;
    held_.erase(found);
    if (failure) {
      stager_.abandon(task);
      retire(task, failure);
    } else {
      issue(task, stream);
    }
    return true;
  };
  // A task that waits for its upload on the device blocks its stream, so only an idle device takes one.
  return issue_first([this](const Node& task) { return inputs_have_arrived(task); }) ||
         (std::ranges::all_of(streams_, &Stream::empty) && issue_first([](const Node&) { return true; }));
}

/// With nothing else to do, follows an issued task with a successor that waits for nothing else.
bool Pipeline::issue_successor() {
  if (!held_.empty()) return false;
  const auto is_poisoned = [](const Operand& operand) { return operand.datum->poison != nullptr; };
  for (Stream& stream : streams_) {
    if (stream.empty() || stream.size() >= stream_depth || stream.back().launch.has_status ||
        stream.back().task->has_callbacks)
      continue;
    // Only this thread can finish the predecessor, so its edges stay in place.
    const Edge* edge = stream.back().task->successors.load(std::memory_order_acquire);
    for (std::size_t seen = 0; edge != nullptr && seen < most_successors_seen; edge = edge->next, ++seen) {
      Node& task = *edge->successor;
      // Claimed, so that its predecessor does not release it too, and no submitter changes it.
      if (std::int32_t last = 1; !task.pending.compare_exchange_strong(last, -1)) continue;
      if (task.turns != Node::Turns::none || task.places == 0 || task.has_callbacks ||
          std::ranges::any_of(task.operands, is_poisoned) || context_.failures.check_copies(task) ||
          !stager_.could_begin(task) || !context_.scheduler.adopt(task, id_)) {
        task.pending = 1;
        continue;
      }
      // Another accelerator may have begun to evict an operand since.
      if (!stager_.try_begin(task)) {
        context_.scheduler.disown(task, id_);
        task.pending = 1;
        continue;
      }
      context_.dispatcher.note_ready(task);
      issue(task, stream);
      return true;
    }
  }
  return false;
}

void Pipeline::issue(Node& task, Stream& stream) {
  set_busy(true);  // A first launch may take long to compile its kernel.
  task.width = 1;
  if (context_.scheduler.is_modelled(task)) context_.scheduler.choose_variant(task, id_);
  events_.clear();
  bindings_.clear();
  for (const Operand& operand : task.operands) {
    if (operand.stays_on_host) {
      bindings_.push_back(operand.datum->on_host());
      continue;
    }
    const Replica& replica = operand.datum->copies.replicas[number_];
    events_.push_back(replica.ready);
    bindings_.push_back({operand.datum->layout.get(), replica.block});
  }
  const int stream_number = first_compute_stream + static_cast<int>(&stream - streams_.data());
  Issued issued{&task};
  if (const Recorder* recorder = context_.recorder) {
    issued.start = recorder->now();
    issued.awaits_inputs = !inputs_have_arrived(task);
  }
  issued.launch = device_.launch(stream_number, events_, task, context_.worker(id_), bindings_);
  if (issued.launch.was_synchronous) issued.awaits_inputs = false;
  stream.push_back(issued);
}

}  // namespace orrery::core
