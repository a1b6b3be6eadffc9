#include "engine/submission.hpp"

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

constinit Fail fail;
constinit Fence fence;

}  // namespace

Submission::Submission(Engine& engine) : engine_{engine} { engine.submission_lock_.lock(); }

Submission::~Submission() {
  engine_.submission_lock_.unlock();
  if (ready_.size == 0) return;
  NodeList finished;
  engine_.dispatch(ready_, WorkerId::none, finished);
  engine_.recycle(finished);
}

NodeRef Submission::add(const detail::Task& task, Places places) {
  Node& node = engine_.graph_.take(task.accesses.size(), task.kernel->argument_bytes);
  try {
    task.kernel->move_arguments(task.arguments, node.arguments());
  } catch (...) {
    engine_.graph_.untake(node);
    throw;
  }
  node.kernel = task.kernel;
  node.action = nullptr;
  node.places = places;
  node.pinned = task.options.worker ? static_cast<WorkerId>(*task.options.worker) : WorkerId::none;
  node.priority = task.options.priority;
  node.name = task.name;
  node.site = task.site;
  node.flops = task.flops;
  node.parallelism = task.parallelism;
  node.role = task.role;
  node.announced = false;
  node.variant = 0;

  node.length = task.length;
  node.is_guess = false;
  node.has_run = false;
  node.width = 1;
  if (task.parallelism != detail::Parallelism::none && !task.options.worker)
    node.width =
        static_cast<std::uint16_t>(std::min<std::size_t>(task.options.width.value_or(0), engine_.cpus_));
  if (task.model != nullptr) node.model = std::move(*task.model);
  return link(node, task.accesses, {});
}

void Submission::add_failed(const detail::Task& task, const std::exception_ptr& cause) {
  add_with({.action = &fail, .name = task.name, .site = task.site, .accesses = task.accesses},
           Fail::Arguments{new std::exception_ptr{cause}});
}

NodeRef Submission::add(const Chore& chore, std::span<const std::byte> arguments) {
  Node& node = engine_.graph_.take(chore.accesses.size(), arguments.size());
  std::ranges::copy(arguments, static_cast<std::byte*>(node.arguments()));
  node.kernel = nullptr;
  node.action = chore.action;
  node.places = 0;
  node.priority = chore.priority;
  node.name = chore.name;
  node.site = chore.site;
  node.parallelism = detail::Parallelism::none;
  node.role = detail::Role::housekeeping;
  node.announced = false;
  node.awaits = chore.awaits;
  return link(node, chore.accesses, chore.after);
}

NodeRef Submission::link(Node& node, std::span<const Access> accesses, std::span<const NodeRef> after) {
  for (const Access& access : accesses) {
    if (!Graph::needs_fence(access)) continue;
    const Access whole{access.datum, Mode::fence};
    add({.action = &fence, .name = node.name, .site = node.site, .accesses = {&whole, 1}});
  }
  engine_.graph_.number(node, accesses);
  engine_.coherence_.announce(node);
  if (engine_.graph_.link(node, after)) ready_.push(node);
  return {&node, node.serial};
}

}  // namespace orrery::core
