// How a pipeline chooses tasks and streams, and launches the former on the latter.

#include <algorithm>
#include <utility>

#include "data/box_task.hpp"
#include "graph/frame.hpp"
#include "memory/box_placement.hpp"
#include "node/thread_state.hpp"
#include "trace/recorder.hpp"
#include "workers/pipeline.hpp"
#include "workers/sequence.hpp"

namespace orrery::core {
namespace {

// What is queued on the device can no longer be overtaken, so a stream holds just enough to leave no gap: two
// kernels, or as many as take a brief time together.
constexpr std::size_t stream_depth = 2;
constexpr double brief = 100e-6;
constexpr std::size_t most_on_a_stream = 96;
/// A mark costs the host about as much as a launch, so shorter kernels share one.
constexpr double seconds_between_marks = 30e-6;
/// A batch holds back the successors of all its tasks until it ends.
constexpr double longest_batch = 400e-6;

}  // namespace

bool Pipeline::Stream::has_room() const {
  return (kernels < stream_depth || seconds < brief) && size() < most_on_a_stream;
}

void Pipeline::Stream::expect(double more_seconds) {
  tasks.back().expected_seconds += more_seconds;
  seconds += more_seconds;
  unmarked_seconds += more_seconds;
}

bool Pipeline::inputs_have_arrived(const Node& task) {
  return std::ranges::all_of(task.operands, [this](const Operand& operand) {
    return !operand.moves_with_task() || device_.happened(operand.datum->copies.replicas[number_].ready);
  });
}

FailurePtr Pipeline::check_uploads(const Node& task) {
  copier_.finish_uploads();
  return context_.failures.check_copies(task);
}

bool Pipeline::has_synchronous_task() const {
  return std::ranges::any_of(streams_, [](const Stream& stream) {
    return !stream.empty() && stream.tasks.back().launch.was_synchronous;
  });
}

bool Pipeline::has_only_sequences() const {
  return std::ranges::all_of(streams_, [](const Stream& stream) {
    return std::ranges::all_of(stream.tasks, [](const Issued& issued) { return is_sequence(*issued.task); });
  });
}

Node* Pipeline::begin_held(const auto& accept) {
  FailurePtr failure;
  const auto found = std::ranges::find_if(held_, [&](const Held& held) {
    if (!held.gathered || !accept(*held.task)) return false;
    failure = check_uploads(*held.task);
    return failure ? copier_.uploads_in_flight() == 0 : stager_.begin(*held.task);
  });
  if (found == held_.end()) return nullptr;
  Node& task = *found->task;
  held_.erase(found);
  if (!failure) return &task;
  stager_.abandon(task);
  retire(task, failure);
  return nullptr;
}

bool Pipeline::issue_held() {
  if (held_.empty()) return false;
  Stream& stream = *std::ranges::min_element(
      streams_, {}, [](const Stream& one) { return std::pair{!one.has_room(), one.size()}; });
  if (!stream.has_room()) return false;
  const std::size_t before = held_.size();
  Node* task = begin_held([this](const Node& held) { return inputs_have_arrived(held); });
  // A task that waits for its upload on the device blocks its stream, so only an idle device takes one.
  if (task == nullptr && std::ranges::all_of(streams_, &Stream::empty))
    task = begin_held([](const Node&) { return true; });
  if (task != nullptr) issue(*task, stream);
  return held_.size() != before;
}

bool Pipeline::issue_successor() {
  if (!held_.empty()) return false;
  Stream* stream = nullptr;
  Node* task = begin_successor(stream);
  if (task != nullptr) issue(*task, *stream);
  return task != nullptr;
}

Node* Pipeline::begin_successor(Stream*& stream) {
  using Wait = Successors::Wait;
  const std::size_t known_events = events_.size();
  Stream* chosen = stream;
  const auto is_due = [&](const Node& task, const auto& waits) {
    if (stream != nullptr && !is_box_task(task)) return false;
    if (stream == nullptr) {
      chosen = &streams_[std::ranges::max_element(waits, {}, &Wait::order)->stream];
      if (!chosen->has_room()) return false;
    }
    events_.resize(known_events);
    for (const Wait& wait : waits) {
      const Stream& other = streams_[wait.stream];
      if (&other != chosen) events_.push_back(other.tasks[wait.number - other.retired].launch.event);
    }
    // A long task gains little by waiting on the device, and would block its stream meanwhile.
    return events_.size() == known_events || is_box_task(task) ||
           durations_.seconds(Durations::key_of(task)) < brief;
  };
  const auto claim = [&] {
    return successors_.claim(is_due, [this](Node& claimed) { return begin_claimed(claimed); });
  };
  Node* task = claim();
  if (task == nullptr && std::exchange(may_have_new_edges_, false)) {
    for (Stream& one : streams_) {
      for (std::size_t position = 0; position < one.size(); ++position) note_successors(one, position);
    }
    task = claim();
  }
  if (task == nullptr) events_.resize(known_events);
  stream = chosen;
  return task;
}

void Pipeline::note_successors(Stream& stream, std::size_t position) {
  Issued& issued = stream.tasks[position];
  if (issued.may_be_followed)
    successors_.scan(*issued.task, issued.seen, &stream - streams_.data(), stream.retired + position,
                     issued.order);
}

bool Pipeline::begin_claimed(Node& task) {
  const bool is_box = is_box_task(task);
  if ((task.places == 0 && !is_box) || task.has_callbacks) return false;
  const bool takes_turns = task.turns != Node::Turns::none;
  if (takes_turns && !context_.dispatcher.take_turns(task)) return false;

  const auto is_poisoned = [](const Operand& operand) { return operand.datum->poison != nullptr; };
  // A launched sequence fails as a whole, so it does not follow tasks that may yet poison one of its inputs.
  const bool is_fit = std::ranges::none_of(task.operands, is_poisoned) &&
                      !context_.failures.check_copies(task) &&
                      (!is_sequence(task) || (has_only_sequences() && can_run_as_one(task, number_)));
  const bool is_adopted =
      is_fit && (is_box ? !context_.scheduler.is_paused() &&
                              belongs_behind_predecessors(context_.memories, task, number_)
                        : context_.scheduler.adopt(task, id_));
  uploads_.clear();
  if (is_adopted && stager_.try_begin(task, uploads_)) {
    if (is_box) task.pinned = id_;
    for (const auto& upload : uploads_) copier_.upload(upload);
    context_.dispatcher.note_ready(task);
    return true;
  }
  if (is_adopted && !is_box) context_.scheduler.disown(task, id_);
  if (takes_turns) context_.dispatcher.give_back_turns(task);
  return false;
}

Pipeline::Issued& Pipeline::append(Node& task, Stream& stream) {
  Issued& issued = stream.tasks.emplace_back(Issued{.task = &task, .order = issued_++});
  issued.may_be_followed = !task.has_callbacks;
  for (const Operand& operand : task.operands) {
    if (operand.moves_with_task()) events_.push_back(operand.datum->copies.replicas[number_].ready);
    // Until it has ended, the host's copy counts as current but is not there to upload.
    if (operand.stays_on_host && operand.writes()) issued.may_be_followed = false;
  }
  if (const Recorder* recorder = context_.recorder) {
    issued.start = recorder->now();
    issued.awaits_inputs = !inputs_have_arrived(task);
  }
  return issued;
}

void Pipeline::issue(Node& task, Stream& stream) {
  set_busy(true);  // A first launch may take long to compile its kernel.
  is_box_task(task) ? issue_boxes(task, stream) : issue_kernel(task, stream);
  // A guess is marked so that it is timed, and thereby ends the guessing.
  Issued& last = stream.tasks.back();
  last.is_marked = stream.unmarked_seconds >= seconds_between_marks || !last.may_be_followed ||
                   task.is_guess || context_.recorder != nullptr;
  if (!last.is_marked) return;
  stream.unmarked_seconds = 0;
  device_.mark(number_of(stream));
}

void Pipeline::gather_batch() {
  const Node& first = *batch_.front();
  const auto function_of = [kind = context_.worker(id_).kind](const Node& task) {
    return task.kernel->batch_function(task.arguments(), kind);
  };
  // A guess runs alone, so that it is timed.
  if (held_.empty() || first.is_guess || first.kernel->batch_function == nullptr) return;
  const std::uintptr_t function = function_of(first);
  double seconds = durations_.seconds(Durations::key_of(first));
  for (auto held = held_.begin(); function != 0 && held != held_.end() && seconds < longest_batch; ++held) {
    Node& task = *held->task;
    if (!held->gathered || task.kernel != first.kernel || function_of(task) != function) continue;
    const double own = durations_.seconds(Durations::key_of(task));
    if (seconds + own > longest_batch || !inputs_have_arrived(task) || context_.failures.check_copies(task) ||
        !stager_.begin(task))
      continue;
    seconds += own;
    batch_.push_back(std::exchange(held->task, nullptr));
  }
  if (batch_.size() == 1) return;
  std::erase_if(held_, [](const Held& held) { return held.task == nullptr; });
  const auto lock = context_.memories.directory.lock();
  ++context_.memories.directory.traffic().batch_launches;
}

void Pipeline::issue_kernel(Node& first, Stream& stream) {
  batch_.assign(1, &first);
  gather_batch();
  bindings_.clear();
  for (Node* task : batch_) {
    Issued& issued = append(*task, stream);
    issued.key = Durations::key_of(*task);
    issued.continues_batch = task != &first;
    task->width = 1;
    if (context_.scheduler.is_modelled(*task)) context_.scheduler.choose_variant(*task, id_);
    if (!is_sequence(*task)) issued.zeroing = bind_operands(*task, number_of(stream));
    stream.expect(durations_.seconds(issued.key));
  }
  Launch launch;
  if (is_sequence(first)) {
    const std::optional<Event> event = sequence_of(first).launch(
        context_.memories, number_, context_.worker(id_), number_of(stream), events_);
    // Unfolded tasks may download what is still being uploaded, so a refused sequence waits for its inputs
    // too.
    launch = {event ? *event : device_.copy_strided(number_of(stream), events_, {}), !event};
    stream.tasks.back().is_unlaunched = !event;
  } else {
    const auto batch_function = first.kernel->batch_function;
    const bool has_children =
        first.kernel->has_children &&
        (batch_function == nullptr || batch_function(first.arguments(), context_.worker(id_).kind) == 0);
    const NonBlockingScope scope{&context_.dispatcher, {has_children ? &first : nullptr, WorkerId::none}};
    launch = device_.launch(number_of(stream), events_, batch_, context_.worker(id_), bindings_);
    Frame::before_end_of_kernel(first);
  }
  events_.clear();
  ++stream.kernels;
  // Status words are few, so a task that has one never counts as brief.
  if (launch.has_status) stream.expect(std::max(0.0, brief - stream.tasks.back().expected_seconds));
  for (std::size_t position = stream.size() - batch_.size(); position < stream.size(); ++position) {
    Issued& issued = stream.tasks[position];
    issued.launch = launch;
    // The successors of a batch are released together, so that they can form batches too.
    if (launch.has_status || batch_.size() > 1 || Frame::of(first) != nullptr) issued.may_be_followed = false;
    if (launch.was_synchronous) issued.awaits_inputs = false;
    note_successors(stream, position);
  }
}

void Pipeline::issue_boxes(Node& first, Stream& stream) {
  const auto is_box_in_place = [this](const Node& held) {
    return is_box_task(held) && inputs_have_arrived(held);
  };
  const Hardware& rates = device_.hardware();
  for (Node* next = &first; next != nullptr;) {
    if (!boxes_.admits(*next)) launch_boxes(stream);
    const Issued& issued = append(*next, stream);
    // This task is one of the replica's writers, and any other has been issued before it.
    const Datum& destination = *box_destination(*next).datum;
    const std::size_t bytes =
        boxes_.add(*next, destination.written || destination.copies.replicas[number_].writers > 1);
    const bool is_within = std::ranges::all_of(next->operands, &Operand::moves_with_task);
    stream.expect(static_cast<double>(bytes) /
                  (is_within ? rates.memory_bytes_per_second : rates.link_bytes_per_second));
    note_successors(stream, stream.size() - 1);
    // One that leads to the host is awaited there.
    if (!issued.may_be_followed || stream.size() >= most_on_a_stream || stream.unmarked_seconds >= brief)
      break;
    Stream* same = &stream;
    next = held_.empty() ? begin_successor(same) : begin_held(is_box_in_place);
  }
  launch_boxes(stream);
}

void Pipeline::launch_boxes(Stream& stream) {
  const auto count = static_cast<std::ptrdiff_t>(boxes_.size());
  const Event event = boxes_.launch(number_of(stream), events_);
  for (auto issued = stream.tasks.end() - count; issued != stream.tasks.end(); ++issued)
    issued->launch = {event};
  events_.clear();
}

Event Pipeline::bind_operands(const Node& task, int stream) {
  std::vector<StridedCopy> zeros;
  for (const Operand& operand : task.operands) {
    Datum& datum = *operand.datum;
    std::byte* block = datum.copies.replicas[number_].block;
    bindings_.push_back(operand.stays_on_host ? datum.on_host() : detail::Binding{datum.layout.get(), block});
    if (!datum.is_blank) continue;
    datum.is_blank = false;
    zeros.push_back({block, nullptr, datum.bytes});
  }
  return zeros.empty() ? Event{} : device_.copy_strided(stream, {}, zeros);
}

}  // namespace orrery::core
