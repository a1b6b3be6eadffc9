#include "engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/box_task.hpp"
#include "engine/submission.hpp"
#include "memory/box_placement.hpp"
#include "node/task_view.hpp"
#include "scheduling/eligibility.hpp"
#include "support/assert.hpp"
#include "trace/recorder.hpp"
#include "workers/cpu_worker.hpp"
#include "workers/pipeline.hpp"
#include "workers/sequence.hpp"

namespace orrery::core {
namespace {

std::vector<Device*> devices_of(const std::vector<EngineParts::Accelerator>& accelerators) {
  std::vector<Device*> devices;
  devices.reserve(accelerators.size());
  for (const auto& accelerator : accelerators) devices.push_back(accelerator.device.get());
  return devices;
}

std::vector<Hardware> hardware_of(const EngineParts& parts,
                                  const std::vector<EngineParts::Accelerator>& devices) {
  std::vector<Hardware> hardware;
  hardware.reserve(parts.cpus.size() + devices.size());
  for (const auto& cpu : parts.cpus) hardware.push_back(cpu.hardware);
  for (const auto& device : devices)
    hardware.emplace_back(device.device->hardware()).sharing_ranks = device.sharing_ranks;
  if (devices.size() > most_accelerators)
    throw SettingError{"a rank can drive at most 30 accelerators: use more ranks"};
  for (auto entry = hardware.begin(); entry != hardware.end(); ++entry) {
    const auto is_alike = [&](const Hardware& other) { return other.worker.kind == entry->worker.kind; };
    entry->worker.ordinal = static_cast<int>(std::count_if(hardware.begin(), entry, is_alike));
    if (!parts.domains.of_workers.empty()) entry->domain = parts.domains.of_workers[entry - hardware.begin()];
    entry->reference_flops_per_second = parts.core_flops_per_second;
  }
  return hardware;
}

}  // namespace

Engine::Engine(EngineParts parts)
    : is_predicted_{parts.is_predicted},
      cpu_pace_{parts.cpu_pace},
      progress_context_{std::move(parts.progress_context)},
      accelerators_{std::move(parts.accelerators)},
      hardware_{hardware_of(parts, accelerators_)},
      cpus_{parts.cpus.size()},
      task_count_{parts.counts_tasks ? std::make_unique<TaskCount>(*progress_context_) : nullptr},
      memories_{devices_of(accelerators_),
                parts.host_limit,
                {.device =
                     [this](DeviceId device) {
                       scheduler_.event_count(static_cast<WorkerId>(cpus_ + device)).notify_one();
                     },
                 .spiller = [this] { spiller_->event_count().notify_one(); }},
                parts.is_predicted,
                parts.domains},
      cost_model_{hardware_, cpus_, memories_.directory, std::move(parts.estimator)},
      recorder_{parts.has_recorder
                    ? std::make_unique<Recorder>(cost_model_, memories_, progress_context_->driver())
                    : nullptr},
      scheduler_{cost_model_, parts.make_policy},
      failures_{parts.rank},
      waits_{worker_context(),
             workers_,
             graph_,
             submission_lock_,
             {parts.window, hardware_.size(), parts.host_limit.value_or(parts.host_memory)},
             parts.stall_abort} {
  graph_.tell(recorder_.get());

  // Workers recycle in batches, which together must never fill the window.
  const std::size_t batch = std::clamp<std::size_t>(parts.window / (8 * hardware_.size()), 1, 64);
  for (std::size_t number = 0; number < hardware_.size(); ++number) {
    const auto id = static_cast<WorkerId>(number);

    if (number < cpus_) {
      workers_.push_back(std::make_unique<CpuWorker>(worker_context(), id, batch, parts.cpu_pace,
                                                     parts.confine, parts.kernel_threads));
    } else {
      workers_.push_back(std::make_unique<Pipeline>(worker_context(), id, DeviceId{number - cpus_}));
    }
  }
  progress_context_->set_crowding([this] { return std::ranges::all_of(workers_, &EngineWorker::is_busy); });
  try {
    if (parts.host_limit) {
      spiller_.emplace(worker_context(), std::move(parts.spill_file));
      progress_context_->driver().start(
          {.pollable = &*spiller_, .event_count = &spiller_->event_count(), .helper = true});
    }
    for (std::size_t number = 0; number < workers_.size(); ++number) {
      progress_context_->driver().start(
          {.pollable = workers_[number].get(),
           .event_count = &scheduler_.event_count(static_cast<WorkerId>(number)),
           .place = number < cpus_ ? parts.cpus[number].place : accelerators_[number - cpus_].place,
           .worker = static_cast<int>(number)});
    }
  } catch (...) {
    progress_context_->driver().stop();
    progress_context_->set_crowding({});
    throw;
  }
}

WorkerContext Engine::worker_context() {
  return {*this, scheduler_, memories_, failures_, cost_model_, *progress_context_, recorder_.get()};
}

Engine::~Engine() { progress_context_->set_crowding({}); }

Statistics Engine::statistics() {
  Statistics statistics = memories_.statistics();
  for (const auto& worker : workers_) statistics.workers.push_back(worker->statistics());
  return statistics;
}

Places Engine::check(const detail::Task& task) const {
  if (task.role != detail::Role::user && task.kinds == 0) return 0;
  if (task.role == detail::Role::housekeeping || task.role == detail::Role::copy)
    return cpus_ != 0 ? on_cpus : 0;
  if (const auto group = task.options.group; group && scheduler_.groups().find(GroupId{*group}) == nullptr)
    refuse(task, fmt::format("names group {}, which this rank does not have", *group));
  return places_for(task, hardware_, cpus_);
}

void Engine::submit(const detail::Task& task) {
  const Places places = check(task);
  Submission{*this}.add(task, places);
}

void Engine::stage(Node& node) {
  NodeList ready;
  NodeList finished;
  const NonBlockingScope scope{this};
  advance(node, ready, finished);
  start(ready, finished);
}

void Engine::complete(Node& node, const FailurePtr& failure) {
  NodeList ready;
  NodeList finished;
  const NonBlockingScope scope{this};
  finish(node, failure, ready, finished);
  start(ready, finished);
}

Node* Engine::take_back(const Policy::Suits& suits, Action& action, Awaited (*awaits)(const Node&)) {
  Node* task = scheduler_.take_back(suits);
  if (task == nullptr) return nullptr;
  const std::scoped_lock lock{submission_lock_};
  task->action = &action;
  task->awaits = awaits;
  return task;
}

void Engine::give_back(Node& task) {
  {
    const std::scoped_lock lock{submission_lock_};
    task.action = nullptr;
    task.expected_seconds = 0;
  }
  scheduler_.push(task, WorkerId::none);
}

Engine::Load Engine::load() const {
  Load load;
  for (std::size_t number = 0; number < workers_.size(); ++number) {
    load.tasks_run += workers_[number]->statistics().tasks;
    if (workers_[number]->is_busy() || scheduler_.is_paused() ||
        scheduler_.has_work(static_cast<WorkerId>(number)))
      continue;
    ++(number < cpus_ ? load.idle_cpus : load.idle_accelerators);
  }
  return load;
}

void Engine::start(NodeList& ready, NodeList& finished) {
  if (!Deferral::takes(*this, ready)) {
    // Children stay with their parent's worker, or many branches of a tree would be open at once.
    const WorkerId worker = NonBlockingScope::parent(*this).worker;
    const NonBlockingScope scope{this};
    dispatch(ready, worker, finished);
  }
  recycle(finished);
}

void Engine::resume(Node& node) {
  node.places == 0 || node.action != nullptr ? stage(node) : scheduler_.resume(node);
}

void Engine::retire(Node& node, const FailurePtr& failure, WorkerId worker, NodeList& finished, Node** kept) {
  for (const Operand& operand : node.operands) {
    auto& last_writer = operand.datum->last_writer;
    if (operand.writes() && worker != WorkerId::none &&
        last_writer.load(std::memory_order_relaxed) != worker) {
      last_writer.store(worker, std::memory_order_relaxed);
    }
  }
  NodeList ready;
  Frame::of(node) != nullptr ? end_kernel(node, failure, ready) : finish(node, failure, ready, finished);
  // Only the policy's queues can order successors that have priorities, and none is to wait for a callback.
  for (const Node* released = ready.first; released != nullptr; released = released->next) {
    if (released == &node ? node.has_callbacks : released->priority != 0) kept = nullptr;
  }
  dispatch(ready, worker, finished, kept);
}

inline void Engine::clear(Node& node) {
  if (node.kernel != nullptr && node.kernel->destroy_arguments != nullptr)
    node.kernel->destroy_arguments(node.arguments());
  if (node.model) node.model.reset();
  if (node.kernel == nullptr || node.kernel->argument_bytes < Window::bytes_for_a_node) return;
  // Otherwise every node of the pool would come to keep this much.
  node.argument_storage.shrink();
  waits_.remove_garbage(node.kernel->argument_bytes);
}

inline void Engine::settle(Node& node, const FailurePtr& failure) {
  ORRERY_ASSERT(!node.finished());
  if (recorder_) recorder_->finished(node, failure.get());
  failures_.settle(node, failure);
  if (node.announced) memories_.withdraw(node);
}

void Engine::end_kernel(Node& task, const FailurePtr& failure, NodeList& ready) {
  settle(task, failure);
  clear(task);
  if (counts(task.kernel, task.role)) task_count_->end_ready();
  Frame::of(task)->end_kernel(ready);
}

void Engine::finish_parent(Node& join, NodeList& ready, NodeList& finished) {
  const std::unique_ptr<Frame> frame{Frame::of(join)};
  Node& task = frame->task;
  for (const Edge* edge = recorder_ ? task.successors.load() : nullptr; edge != nullptr; edge = edge->next)
    recorder_->depends(*edge->successor, join.serial);
  finish(join, nullptr, ready, finished);
  if (task.turns != Node::Turns::none) commute_arbiter_.leave(task, ready);
  Graph::finish(task, ready);
  finished.push(task);
}

void Engine::finish(Node& node, const FailurePtr& failure, NodeList& ready, NodeList& finished) {
  settle(node, failure);
  if (node.has_hooks) node.kernel->hooks->on_finish(TaskView{node});
  if (node.turns != Node::Turns::none) commute_arbiter_.leave(node, ready);
  if (!node.has_hooks) clear(node);
  Graph::finish(node, ready);
  if (!node.has_hooks && counts(node.kernel, node.role)) task_count_->end_ready();
  // A node with hooks goes behind its successors, to be called back once they have been dispatched.
  (node.has_hooks ? ready : finished).push(node);
}

void Engine::note_ready(Node& task) {
  if (counts(task.kernel, task.role)) task_count_->note_ready();
  if (task.has_hooks) task.kernel->hooks->on_ready(TaskView{task});
}

void Engine::dispatch(NodeList& ready, WorkerId worker, NodeList& finished, Node** kept) {
  ORRERY_ASSERT(must_not_block() && !submission_lock_.is_held_by_caller());
  while (Node* node = ready.pop()) {
    if (node->has_hooks && node->finished()) {
      node->kernel->hooks->on_released(TaskView{*node});
      clear(*node);
      if (task_count_) task_count_->end_ready();
      finished.push(*node);
      continue;
    }
    if (node->turns != Node::Turns::none && !commute_arbiter_.enter(*node)) continue;
    if (recorder_) recorder_->ready(*node);
    note_ready(*node);
    if (is_box_task(*node) && divert_box_task(*node, ready, finished)) continue;
    if (is_sequence(*node) && !can_run_as_one(*node)) {
      sequence_of(*node).unfold(*node);
    } else if (node->places == 0) {
      start_without_worker(*node, ready, finished);
    } else if (kept != nullptr && *kept == nullptr && scheduler_.adopt(*node, worker)) {
      *kept = node;
    } else {
      scheduler_.push(*node, worker);
    }
  }
}

bool Engine::divert_box_task(Node& task, NodeList& ready, NodeList& finished) {
  if (!changes_entries(task)) {
    finish(task, nullptr, ready, finished);
    return true;
  }
  const std::optional<DeviceId> device = place_box_task(memories_, task);
  if (!device) return false;
  task.pinned = static_cast<WorkerId>(cpus_ + *device);
  scheduler_.push(task, WorkerId::none);
  return true;
}

bool Engine::take_turns(Node& task) { return commute_arbiter_.enter_if_free(task); }

void Engine::give_back_turns(Node& task) {
  NodeList ready;
  NodeList finished;
  commute_arbiter_.leave(task, ready);
  task.turns = Node::Turns::awaited;
  start(ready, finished);
}

void Engine::start_without_worker(Node& node, NodeList& ready, NodeList& finished) {
  if (Frame::task_joined_by(node) != nullptr) return finish_parent(node, ready, finished);
  try {
    if (node.action != nullptr && !node.action->on_ready(node)) return;
  } catch (...) {
    return finish(node, failures_.make(node, std::current_exception()), ready, finished);
  }
  advance(node, ready, finished);
}

void Engine::advance(Node& node, NodeList& ready, NodeList& finished) {
  FailurePtr failure = failures_.check_inputs(node);
  try {
    if (!failure && !memories_.host.stage(node)) return;
    if (!failure) failure = failures_.check_copies(node);
  } catch (...) {
    failure = failures_.make(node, std::current_exception());
  }
  if (node.action != nullptr && !node.action->on_host(node, failure)) return;
  if (std::vector<detail::Binding> bindings; node.action == nullptr && !failure)
    failure = run_on_host(node, {}, bindings, nullptr);
  finish(node, failure, ready, finished);
}

FailurePtr Engine::run_on_host(Node& task, const Worker& worker, std::vector<detail::Binding>& bindings,
                               ThreadTeam* thread_team) const {
  // A front end with hooks keeps its books around the kernel, and leaves that out itself.
  if (is_predicted_ && task.role == detail::Role::user && !task.has_hooks) return nullptr;
  ORRERY_ASSERT(must_not_block() && (task.role != detail::Role::user || !Deferral::is_in_force()));
  bindings.clear();
  for (const Operand& operand : task.operands) bindings.push_back(operand.datum->on_host());
  const NonBlockingScope scope{this,
                               {task.kernel->has_children ? &task : nullptr,
                                task.places != 0 ? static_cast<WorkerId>(worker.ordinal) : WorkerId::none}};
  FailurePtr failure;
  try {
    task.kernel->run(task.call(worker, thread_team, bindings.data()));
  } catch (...) {
    failure = failures_.make(task, std::current_exception());
  }
  Frame::before_end_of_kernel(task);
  return failure;
}

void Engine::recycle(NodeList& finished) {
  if (finished.size != 0) waits_.on_recycled(graph_.recycle(finished));
}

}  // namespace orrery::core
