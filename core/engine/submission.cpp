#include "engine/submission.hpp"

#include "engine/counting_event.hpp"
#include "trace/recorder.hpp"

#include <algorithm>

namespace orrery::core {
namespace {

/// Its node owns the cause, and fails before anything is staged.
class Fail final : public Action {
 public:
  using Arguments = std::exception_ptr*;

 private:
  bool on_ready(Node& node) override {
    const std::unique_ptr<std::exception_ptr> cause{node.arguments_as<Arguments>()};
    std::rethrow_exception(*cause);
  }
};

/// It is there only for its place in the order.
class Fence final : public Action {};

/// Its node owns a reference to the counting event that it reaches.
class Signal final : public Action {
 public:
  struct Arguments {
    Engine* engine;
    std::shared_ptr<CountingEvent>* counting_event;
  };

 private:
  bool on_ready(Node& node) override {
    const auto [engine, counting_event] = node.arguments_as<Arguments>();
    (*std::unique_ptr<std::shared_ptr<CountingEvent>>{counting_event})->reach(*engine);
    return true;
  }
};

/// Records an edge from the task that reached a counting event. If the task that promised to reach it is
/// still unfinished, something else has reached it, and there is no edge.
void record_source(const Engine& engine, const Node& waiter, NodeRef source) {
  if (engine.recorder() != nullptr && source.serial != 0 && !source.unfinished())
    engine.recorder()->depends(waiter, source.serial);
}

constinit Signal signal;
constinit Fail fail;
constinit Fence fence;

}  // namespace

Submission::Submission(Engine& engine) : engine_{engine}, parent_{NonBlockingScope::parent(engine).task} {
  engine.submission_lock_.lock();
}

Submission::~Submission() {
  engine_.submission_lock_.unlock();
  if (ready_.size == 0) return;
  NodeList finished;
  engine_.start(ready_, finished);
}

[[gnu::always_inline]] inline Node& Submission::take(const detail::Task& task, Places places) {
  Node& node = engine_.graph_.take(task.accesses.size(), task.kernel->argument_bytes);
  // First, since the atomic addition would wait for the stores below.
  if (engine_.counts(task.kernel, task.role)) engine_.task_count_->begin();
  task.kernel->move_arguments(task.arguments, node.arguments());
  if (task.kernel->argument_bytes >= Window::bytes_for_a_node)
    engine_.waits_.add_garbage(task.kernel->argument_bytes);
  node.kernel = task.kernel;
  node.action = nullptr;
  node.places = places;
  node.pinned = task.options.worker ? static_cast<WorkerId>(*task.options.worker) : WorkerId::none;
  if (task.options.group && !task.options.worker) node.pinned = pin_to_group(GroupId{*task.options.group});
  node.priority = task.options.priority;
  node.name = task.name;
  node.site = task.site;
  node.flops = task.flops;
  node.parallelism = task.parallelism;
  node.role = task.role;
  node.announced = false;
  node.has_hooks = task.kernel->hooks != nullptr;
  node.has_callbacks = task.has_callbacks;
  node.turns = Node::Turns::none;
  node.variant = 0;

  node.length = task.length;
  node.is_guess = false;
  node.has_run = false;
  node.weighed_operand = task.weighed_operand;
  node.width = 1;
  if (task.parallelism != detail::Parallelism::none && !task.options.worker)
    node.width =
        static_cast<std::uint16_t>(std::min<std::size_t>(task.options.width.value_or(0), engine_.cpus_));
  if (task.model != nullptr) node.model = std::move(*task.model);
  return node;
}

NodeRef Submission::add(const detail::Task& task, Places places) {
  Node& node = take(task, places);
  if (task.stealable != nullptr) return *task.stealable = link(node, task.accesses, {});
  return task.links != nullptr ? link_after_gates(node, task) : link(node, task.accesses, {});
}

NodeRef Submission::add_after(const detail::Task& task, Places places, NodeRef predecessor) {
  return link(take(task, places), task.accesses, {&predecessor, 1});
}

NodeRef Submission::link_after_gates(Node& node, const detail::Task& task) {
  std::vector<NodeRef> gates;
  for (const auto [counting_event, count] : task.links->after) {
    if (!counting_event->keeps_waiting(count)) {
      record_source(engine_, node, counting_event->gate().source);
      continue;
    }
    const Gate state = counting_event->gate();
    Node& gate = take({.action = &fence, .name = task.name, .site = task.site, .awaits = Gate::awaits},
                      std::as_bytes(std::span{&state, 1}));
    engine_.graph_.number(gate, {});
    counting_event->keep(gate, count);
    engine_.waits_.waiters().count_gates(1);
    gates.push_back({&gate, gate.serial});
  }
  const NodeRef added = link(node, task.accesses, gates);
  for (CountingEvent* counting_event : task.links->promises) counting_event->promise(added);
  for (const auto& counting_event : task.links->signals) {
    counting_event->promise(added);
    add_with({.action = &signal, .name = task.name, .site = task.site, .after = {&added, 1}},
             Signal::Arguments{&engine_, new std::shared_ptr{counting_event}});
  }
  return added;
}

void Submission::open(Node& gate) {
  record_source(engine_, gate, gate.arguments_as<Gate>().source);
  engine_.waits_.waiters().count_gates(-1);
  ready_.push(gate);
}

NodeRef Submission::add_failed(const detail::Task& task, const std::exception_ptr& cause) {
  return add_with({.action = &fail, .name = task.name, .site = task.site, .accesses = task.accesses},
                  Fail::Arguments{new std::exception_ptr{cause}});
}

NodeRef Submission::add(const InternalTask& internal_task, std::span<const std::byte> arguments) {
  return link(take(internal_task, arguments), internal_task.accesses, internal_task.after);
}

Node& Submission::take(const InternalTask& internal_task, std::span<const std::byte> arguments) {
  Node& node = engine_.graph_.take(internal_task.accesses.size(), arguments.size());
  std::ranges::copy(arguments, static_cast<std::byte*>(node.arguments()));
  node.kernel = nullptr;
  node.action = internal_task.action;
  node.places = 0;
  node.priority = internal_task.priority;
  node.name = internal_task.name;
  node.site = internal_task.site;
  node.parallelism = detail::Parallelism::none;
  node.role = detail::Role::housekeeping;
  node.announced = false;
  node.has_hooks = false;
  node.has_callbacks = false;
  node.turns = Node::Turns::none;
  node.length = 0;
  node.awaits = internal_task.awaits;
  return node;
}

void Submission::add_fence(const Node& node, Datum& datum) {
  const Access whole{&datum, Mode::fence};
  add({.action = &fence, .name = node.name, .site = node.site, .accesses = {&whole, 1}});
}

NodeRef Submission::link_in_order(Node& node, std::span<const Access> accesses,
                                  std::span<const NodeRef> after) {
  for (const Access& access : accesses) {
    if (access.order == Ordering::none && !access.datum->order.is_loose) loosen(*access.datum);
    if (Graph::needs_fence(access)) add_fence(node, *access.datum);
  }
  engine_.graph_.number(node, accesses);
  engine_.memories_.directory.announce(node);
  if (engine_.graph_.link(node, after)) ready_.push(node);
  return {&node, node.serial};
}

/// From now on the order no longer keeps the datum's writers apart, so its unfinished users must take turns
/// too.
void Submission::loosen(Datum& datum) {
  Order& order = datum.order;
  order.is_loose = true;
  if (!order.writer.unfinished() && std::ranges::none_of(order.readers, &NodeRef::unfinished)) return;
  for (Node* user : engine_.graph_.unfinished()) {
    for (Operand& operand : user->operands) {
      if (operand.datum == &datum && operand.mode != Mode::none && !operand.takes_turn &&
          operand.order < Ordering::covered)
        make_take_turns(*user, operand);
    }
  }
}

bool Submission::while_blocked(Node& node, const std::function<void()>& change) {
  for (std::int32_t pending = node.pending.load(); pending > 0;) {
    if (!node.pending.compare_exchange_weak(pending, pending + 1)) continue;
    change();
    if (node.pending.fetch_sub(1) == 1) ready_.push(node);
    return true;
  }
  return false;
}

void Submission::make_take_turns(Node& user, Operand& operand) {
  const auto change = [&] {
    operand.takes_turn = true;
    user.turns = Node::Turns::awaited;
  };
  if (while_blocked(user, change)) return;
  // The user is ready or running already, so it cannot queue for a turn. It is given the turn by force, and a
  // proxy node that follows it gives the turn back.
  const std::array access{
      Access{operand.datum, operand.excludes_others() ? Mode::fence : Mode::watch, Ordering::none}};
  Node& proxy = take({.action = &fence, .name = user.name, .site = user.site, .accesses = access}, {});
  proxy.turns = Node::Turns::held;
  engine_.commute_arbiter_.force(operand);
  link_in_order(proxy, access, std::array{NodeRef{&user, user.serial}});
}

}  // namespace orrery::core
