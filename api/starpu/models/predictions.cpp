// What the models expect of tasks that need not have been submitted.
#include <cmath>

#include "data/handle.hpp"
#include "descriptors/architectures.hpp"
#include "descriptors/bundle.hpp"
#include "models/frozen_work.hpp"
#include "models/run_learner.hpp"
#include "models/task_model.hpp"

using namespace orrery;
using namespace orrery::starpu;

namespace {

/// A task as the engine would see it, if its codelet had that model.
class Question {
 public:
  Question(const starpu_perfmodel& model, starpu_task& task)
      : described{model, task},
        work{model.symbol != nullptr ? model.symbol : name_of(task), task.flops, &described, bytes_of(task)} {
    described.describe();
  }

  TaskModel described;
  core::Work work;

 private:
  static std::vector<std::uint64_t> bytes_of(const starpu_task& task) {
    std::vector<std::uint64_t> bytes;
    for (const Buffer buffer : buffers_of(task)) bytes.push_back(datum_of(buffer.handle).bytes);
    return bytes;
  }
};

/// The engine does not know tasks by their footprints, so this keeps a task for each that the program asked
/// for.
struct Footprints {
  std::mutex mutex;
  std::map<std::pair<std::string, std::uint32_t>, FrozenWork> examples;
};

std::uint32_t remembered(std::uint32_t footprint, const starpu_perfmodel* model, starpu_task& task) {
  if (model == nullptr || model->symbol == nullptr) return footprint;
  guarded([&] {
    auto& known = part<Footprints>();
    const std::pair<std::string, std::uint32_t> key{model->symbol, footprint};
    if (const std::scoped_lock lock{known.mutex}; known.examples.contains(key)) return;
    const Question question{*model, task};
    const std::scoped_lock lock{known.mutex};
    known.examples.try_emplace(key, question.work);
  });
  return footprint;
}

/// One that this rank lacks is named by its type, and taken to be like the first worker.
core::Hardware hardware_of(const starpu_perfmodel_arch& arch) {
  const std::optional<int> worker = worker_of(arch);
  core::Hardware hardware = session().cost_model().workers()[worker.value_or(0)];
  if (!worker) hardware.worker.model = starpu_perfmodel_get_archtype_name(arch.devices[0].type);
  return hardware;
}

double expected_length(starpu_task& task, const core::Hardware& hardware, core::Way way) {
  const Question question{*task.cl->model, task};
  return learner().predict(question.work, hardware, way).seconds * microseconds_per_second;
}

bool has_model(const starpu_task* task) { return task->cl != nullptr && task->cl->model != nullptr; }

}  // namespace

uint32_t starpu_task_data_footprint(starpu_task* task) {
  std::uint32_t footprint = 0;
  for (auto [index, handle, mode] : buffers_of(*task)) {
    const auto of_shape = starpu_data_get_interface_ops(handle)->footprint;
    footprint = starpu_hash_crc32c_be(
        of_shape != nullptr ? of_shape(handle) : static_cast<std::uint32_t>(datum_of(handle).bytes),
        footprint);
  }
  // A model's own footprint function may be the caller.
  const bool is_the_models = has_model(task) && !TaskModel::adds_anything(*task->cl->model);
  return remembered(footprint, is_the_models ? task->cl->model : nullptr, *task);
}

uint32_t starpu_task_footprint(starpu_perfmodel* model, starpu_task* task, starpu_perfmodel_arch* arch,
                               unsigned nimpl) {
  if (model == nullptr) return starpu_task_data_footprint(task);
  if (model->footprint != nullptr) return remembered(model->footprint(task), model, *task);
  const auto own = model->state != nullptr && arch != nullptr
                       ? starpu_perfmodel_get_model_per_arch(model, arch, nimpl)->size_base
                       : nullptr;
  if (own == nullptr && model->size_base == nullptr)
    return remembered(starpu_task_data_footprint(task), model, *task);
  const std::size_t size = own != nullptr ? own(task, arch, nimpl) : model->size_base(task, nimpl);
  return remembered(starpu_hash_crc32c_be_n(&size, sizeof size, 0), model, *task);
}

double starpu_task_expected_length(starpu_task* task, starpu_perfmodel_arch* arch, unsigned nimpl) {
  if (!has_model(task)) return 0;
  return guarded([&] {
    if (const TaskModel model{*task->cl->model, *task}; model.fit == Fit::declared) {
      if (const auto seconds = model.cost(*arch, nimpl)) return *seconds * microseconds_per_second;
    }
    return expected_length(*task, hardware_of(*arch), {static_cast<int>(nimpl), width_of(*arch)});
  });
}

double starpu_task_worker_expected_length(starpu_task* task, unsigned workerid, unsigned sched_ctx,
                                          unsigned nimpl) {
  if (has_model(task) && task->cl->model->worker_cost_function != nullptr)
    return task->cl->model->worker_cost_function(task, workerid, nimpl);
  return starpu_task_expected_length(
      task, starpu_worker_get_perf_archtype(static_cast<int>(workerid), sched_ctx), nimpl);
}

double starpu_task_expected_length_average(starpu_task* task, unsigned sched_ctx) {
  return guarded([&] {
    if (!has_model(task)) return 0.0;
    double rates = 0;
    int able = 0;
    for (const Worker& worker : session().machine().workers) {
      const int id = id_of(worker);
      const std::optional<int> variant = variant_for(*task, worker, 0);
      if (!variant || starpu_sched_ctx_contains_worker(id, sched_ctx) == 0) continue;
      rates += 1 / starpu_task_worker_expected_length(task, id, sched_ctx, *variant);
      ++able;
    }
    return able > 0 ? able / rates : 0;
  });
}

double starpu_task_bundle_expected_length(starpu_task_bundle_t bundle, starpu_perfmodel_arch* arch,
                                          unsigned nimpl) {
  double sum = 0;
  for (starpu_task* task : guarded([&] { return tasks_of(bundle); }))
    sum += starpu_task_expected_length(task, arch, nimpl);
  return sum;
}

double starpu_perfmodel_history_based_expected_perf(starpu_perfmodel* model, starpu_perfmodel_arch* arch,
                                                    uint32_t footprint) {
  return guarded([&]() -> double {
    auto& known = part<Footprints>();
    const std::scoped_lock lock{known.mutex};
    const auto found = known.examples.find({model->symbol != nullptr ? model->symbol : "", footprint});
    if (found == known.examples.end()) return NAN;
    const core::Estimate estimate =
        learner().predict(found->second.thawed(), hardware_of(*arch), {0, width_of(*arch)});
    return estimate.measured ? estimate.seconds * microseconds_per_second : NAN;
  });
}

double starpu_worker_get_relative_speedup(starpu_perfmodel_arch* arch) {
  if (arch->devices[0].type == STARPU_CPU_WORKER) return width_of(*arch);
  const core::Hardware& hardware = session().cost_model().workers()[worker_of(*arch).value_or(0)];
  return hardware.flops_per_second / hardware.reference_flops_per_second;
}

void starpu_perfmodel_update_history(starpu_perfmodel* model, starpu_task* task, starpu_perfmodel_arch* arch,
                                     unsigned worker, unsigned implementation, double measured) {
  starpu_perfmodel_update_history_n(model, task, arch, worker, implementation, measured, 1);
}

void starpu_perfmodel_update_history_n(starpu_perfmodel* model, starpu_task* task,
                                       starpu_perfmodel_arch* arch, unsigned /*worker*/,
                                       unsigned implementation, double average, unsigned count) {
  if (!std::isfinite(average) || average < 0) fail("starpu_perfmodel_update_history was given no valid time");
  guarded([&] {
    const Question question{*model, *task};
    const std::string hardware = hardware_of(*arch).worker.model;
    for (unsigned i = 0; i < std::min<std::size_t>(count, models::most_samples); ++i) {
      learner().supply(question.work, hardware, {static_cast<int>(implementation), width_of(*arch)},
                       average / microseconds_per_second);
    }
  });
}
