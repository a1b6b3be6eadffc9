#include "data/internal_tasks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "data/nodes.hpp"

namespace orrery::starpu {
namespace {

using Work = std::function<void(core::Node&)>;

/// Each node owns its work.
class InternalTasks final : public core::Action {
  bool on_host(core::Node& node, core::FailurePtr& failure) override {
    const std::unique_ptr<Work> work{node.arguments_as<Work*>()};
    if (work && !failure) (*work)(node);
    return true;
  }
};

constinit InternalTasks internal_tasks;

}  // namespace

void end_reductions(std::span<const Access> accesses, Site site) {
  for (const Access& access : accesses) access.datum->engine->expander().prepare(access, site);
}

NodeRef submit_internal_task(core::Engine& engine, const InternalWork& outline, Work work) {
  end_reductions(outline.accesses, outline.site);
  Work* kept = work ? new Work{std::move(work)} : nullptr;
  return core::Submission{engine}.add_with({.action = &internal_tasks,
                                            .name = outline.name,
                                            .site = outline.site,
                                            .accesses = outline.accesses,
                                            .after = outline.after},
                                           kept);
}

NodeRef add_visit(core::Submission& submission, const Access& access, unsigned node, detail::Role role,
                  bool pins) {
  core::Engine& engine = *access.datum->engine;
  const std::size_t device = node - 1;
  auto arrive = [&engine, node, device, pins](const detail::Binding* operands) {
    interface_for(operands[0], node);
    if (pins) engine.coherence().keep_on_device(*operands[0].layout->datum(), device);
  };
  detail::Task task = core::housekeeping("fetch", arrive, {&access, 1}, {});
  const std::size_t cpus = engine.workers().size() - accelerator_count();
  task.role = role;
  task.options.worker = static_cast<int>(cpus + device);
  return submission.add(task, core::place_of(static_cast<core::WorkerId>(cpus + device), cpus));
}

void call_back(void (*callback)(void*), void* argument) {
  const bool was_inside = std::exchange(here().must_not_block, true);
  if (callback != nullptr) callback(argument);
  here().must_not_block = was_inside;
  count_ended();
}

void wait_for_room(core::Engine& engine) {
  if (!here().must_not_block) engine.waits().for_room();
}

void wait_after(core::Engine& engine, NodeRef node, std::string_view call) {
  if (const core::Submission lock{engine}; !node.unfinished()) return;
  refuse_if_inside(call);
  std::atomic<bool> done = false;
  const NodeRef last = submit_internal_task(engine, {.name = "wait", .after = {&node, 1}}, [&](core::Node&) {
    core::ProgressContext& progress_context =
        engine.progress_context();  // Once done, the caller may be gone.
    done = true;
    progress_context.notify();
  });
  engine.waits().until([&] { return done.load(); }, {call, last.node});
}

void wait_for_users(Handle& handle, std::string_view call) {
  core::Engine& engine = engine_of(handle);
  const std::array access{strictly(handle, Mode::fence)};
  wait_after(engine, submit_internal_task(engine, {.name = "wait", .accesses = access}), call);
}

bool is_free(Handle& handle, bool for_writing) {
  const core::Submission lock{engine_of(handle)};
  const auto is_in_the_way = [&](NodeRef user) {
    if (!user.unfinished()) return false;
    return for_writing || std::ranges::any_of(user.node->operands, [&](const core::Operand& operand) {
             return operand.datum == handle.datum() && operand.excludes_others();
           });
  };
  const core::Order& order = handle.datum()->order;
  return !order.writer.unfinished() && std::ranges::none_of(order.readers, is_in_the_way) &&
         std::ranges::none_of(order.unordered, is_in_the_way);
}

}  // namespace orrery::starpu
