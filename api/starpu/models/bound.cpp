// Records the tasks of a bound.
#include "models/bound.hpp"

#include <cmath>
#include <unordered_set>

#include "models/frozen_work.hpp"
#include "models/run_learner.hpp"
#include "models/task_drawing.hpp"
#include "scheduling/eligibility.hpp"
#include "tasks/codelet.hpp"

namespace orrery::starpu {
namespace {

/// Tasks that the models cannot tell apart.
struct Likeness {
  FrozenWork work;
  std::uint64_t tasks = 0;
  /// The workers and variants that may run them.
  std::vector<std::pair<std::size_t, int>> ways;
};

using Key = std::tuple<std::string, std::uint64_t, core::Places, core::WorkerId, std::vector<double>>;

struct Recording {
  std::mutex mutex;
  std::unordered_set<const starpu_task*> unready;
  std::map<Key, Likeness> likenesses;
  bool draws = false;
  TaskDrawing drawing;
};

template <class Use>
auto with_recording(Use&& use) {
  return guarded([&] {
    auto& recording = part<Recording>();
    const std::scoped_lock lock{recording.mutex};
    return use(recording);
  });
}

/// Returns the declared costs, by which tasks may differ that are otherwise alike.
std::vector<double> find_ways(const core::Node& node, const core::Work& work, Likeness& likeness) {
  const core::CostModel& cost_model = instance().engine().cost_model();
  std::vector<double> costs;
  for (std::size_t id = 0; id < cost_model.workers().size(); ++id) {
    const auto worker_id = static_cast<core::WorkerId>(id);
    const bool is_pinned_elsewhere = node.pinned > core::WorkerId::none && node.pinned != worker_id;
    if (is_pinned_elsewhere || !node.runs_on(core::place_of(worker_id, cost_model.cpus()))) continue;
    const Worker& worker = cost_model.workers()[id].worker;
    for (auto variant = core::next_variant(node, worker, 0); variant;
         variant = core::next_variant(node, worker, *variant + 1)) {
      likeness.ways.emplace_back(id, *variant);
      if (const auto cost = likeness.work.keep_cost(work, worker, *variant); cost && std::isfinite(*cost))
        costs.push_back(*cost);
    }
  }
  return costs;
}

}  // namespace

void bound_submission(starpu_task& task) {
  with_recording([&](Recording& recording) {
    if (recording.draws) recording.drawing.add(task);
    if (runs_nowhere(task)) return;
    recording.unready.insert(&task);
    bound_awaits_tasks = true;
  });
}

void bound_readiness(starpu_task& task, const core::Node& node) {
  const bool was_recorded = with_recording([&](Recording& recording) {
    const bool found = recording.unready.erase(&task) != 0;
    bound_awaits_tasks = !recording.unready.empty();
    return found;
  });
  if (!was_recorded || node.kernel == nullptr) return;

  const core::Work work{node};
  Likeness likeness{FrozenWork{work}};
  const models::Footprint footprint{
      {work.operand_bytes.begin(), work.operand_bytes.end()}, work.flops, work.size(), work.terms()};
  Key key{std::string{work.name}, footprint.key(), node.places, node.pinned, find_ways(node, work, likeness)};
  if (likeness.ways.empty()) return;
  with_recording([&](Recording& recording) {
    ++recording.likenesses.try_emplace(std::move(key), std::move(likeness)).first->second.tasks;
  });
}

void bound_dependency(starpu_task& task, starpu_task& predecessor) {
  with_recording([&](Recording& recording) {
    if (recording.draws) recording.drawing.add_dependency(task, predecessor);
  });
}

void bound_tag_dependency(starpu_tag_t tag, starpu_tag_t predecessor) {
  with_recording([&](Recording& recording) {
    if (recording.draws) recording.drawing.add_tag_dependency(tag, predecessor);
  });
}

std::vector<Demand> recorded_demands() {
  const auto workers = instance().engine().workers();
  return with_recording([&](const Recording& recording) {
    std::vector<Demand> demands;
    for (const auto& [key, likeness] : recording.likenesses) {
      Demand demand{std::get<std::string>(key), likeness.tasks, std::vector(workers.size(), HUGE_VAL)};
      for (const auto& [worker, variant] : likeness.ways) {
        const double seconds = learner().predict(likeness.work.thawed(), workers[worker], {variant}).seconds;
        demand.times[worker] = std::min(demand.times[worker], seconds * 1e3);
      }
      demands.push_back(std::move(demand));
    }
    return demands;
  });
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_bound_start(int dependencies, int /*priorities*/) {
  with_recording([&](Recording& recording) {
    recording.unready.clear();
    recording.likenesses.clear();
    recording.draws = dependencies != 0;
    recording.drawing = {};
  });
  is_recording_bound = true;
}

void starpu_bound_stop() { is_recording_bound = false; }

void starpu_bound_print_dot(FILE* output) {
  with_recording([&](const Recording& recording) {
    if (!recording.draws) std::fputs("// starpu_bound_start was not asked for dependencies.\n", output);
    recording.drawing.print(output);
  });
}
