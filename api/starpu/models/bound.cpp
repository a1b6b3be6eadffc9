// Records the tasks of a bound.
#include "models/bound.hpp"

#include <cmath>
#include <unordered_set>

#include "descriptors/codelet.hpp"
#include "models/frozen_work.hpp"
#include "models/hooks.hpp"
#include "models/run_learner.hpp"
#include "models/task_drawing.hpp"
#include "ready_tasks.hpp"

namespace orrery::starpu {
namespace {

/// Tasks that the models cannot tell apart.
struct Likeness {
  FrozenWork work;
  std::uint64_t tasks = 0;
  /// The workers and variants that may run them.
  std::vector<std::pair<std::size_t, int>> ways;
};

using Key = std::tuple<std::string, std::uint64_t, decltype(Likeness::ways), std::vector<double>>;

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
std::vector<double> keep_costs(const core::Work& work, Likeness& likeness) {
  std::vector<double> costs;
  for (const auto& [id, variant] : likeness.ways) {
    const Worker& worker = session().machine().workers[id];
    if (const auto cost = likeness.work.keep_cost(work, worker, variant); cost && std::isfinite(*cost))
      costs.push_back(*cost);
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

void bound_readiness(starpu_task& task, core::TaskView view) {
  const bool was_recorded = with_recording([&](Recording& recording) {
    const bool found = recording.unready.erase(&task) != 0;
    bound_awaits_tasks = !recording.unready.empty();
    return found;
  });
  if (!was_recorded) return;

  const core::Work work = api::work_of(view);
  Likeness likeness{FrozenWork{work}, 0, api::ways_to_run(session().cost_model(), view)};
  const models::Footprint footprint{
      {work.operand_bytes.begin(), work.operand_bytes.end()}, work.flops, work.size(), work.terms()};
  Key key{std::string{work.name}, footprint.key(), likeness.ways, keep_costs(work, likeness)};
  if (likeness.ways.empty()) return;
  with_recording([&](Recording& recording) {
    ++recording.likenesses.try_emplace(std::move(key), std::move(likeness)).first->second.tasks;
  });
}

void note_dependency(starpu_task& task, starpu_task& predecessor) {
  if (!is_recording_bound.load(std::memory_order_relaxed)) return;
  with_recording([&](Recording& recording) {
    if (recording.draws) recording.drawing.add_dependency(task, predecessor);
  });
}

void note_tag_dependency(std::uint64_t tag, std::uint64_t predecessor) {
  if (!is_recording_bound.load(std::memory_order_relaxed)) return;
  with_recording([&](Recording& recording) {
    if (recording.draws) recording.drawing.add_tag_dependency(tag, predecessor);
  });
}

std::vector<Demand> recorded_demands() {
  const auto workers = session().cost_model().workers();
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
