#include "flow/recorded_task.hpp"

#include <new>

namespace orrery::api {
namespace {

using Shared = std::shared_ptr<const RecordedTask>;

Shared& shared_in(void* arguments) { return *static_cast<Shared*>(arguments); }

class SharedModel final : public detail::Model {
 public:
  explicit SharedModel(std::shared_ptr<const Model> model) : Model{*model}, model_{std::move(model)} {}

  std::optional<double> cost(const Worker& worker, int variant) const noexcept override {
    return model_->cost(worker, variant);
  }

 private:
  std::shared_ptr<const Model> model_;
};

}  // namespace

constinit const detail::Kernel RecordedTask::repeat_kernel{
    .run =
        [](const detail::KernelCall& call) {
          const RecordedTask& recorded = *shared_in(call.arguments);
          recorded.outline_.kernel->run(recorded.redirect(call));
        },
    .next_variant =
        [](const detail::KernelCall& call) {
          const RecordedTask& recorded = *shared_in(call.arguments);
          return recorded.outline_.kernel->next_variant(recorded.redirect(call));
        },
    .move_arguments = [](void* from, void* to) { new (to) Shared{std::move(shared_in(from))}; },
    .destroy_arguments = [](void* kept) { std::destroy_at(&shared_in(kept)); },
    .argument_bytes = sizeof(Shared)};

RecordedTask::RecordedTask(const detail::Task& task)
    : outline_{task},
      accesses_{task.accesses.begin(), task.accesses.end()},
      arguments_(task.kernel->argument_bytes / sizeof(core::ArgumentUnit) + 1) {
  if (task.model != nullptr) model_ = std::move(*task.model);
  task.kernel->move_arguments(task.arguments, arguments_.data());
  outline_.accesses = accesses_;
  outline_.arguments = nullptr;
  outline_.model = nullptr;
}

RecordedTask::~RecordedTask() {
  if (outline_.kernel->destroy_arguments != nullptr) outline_.kernel->destroy_arguments(arguments_.data());
}

detail::KernelCall RecordedTask::redirect(detail::KernelCall call) const {
  call.arguments = arguments_.data();
  return call;
}

void RecordedTask::fill(Repeat& repeat) const {
  repeat.arguments = shared_from_this();
  repeat.task = outline_;
  repeat.task.kernel = &repeat_kernel;
  repeat.task.arguments = &repeat.arguments;
  if (!model_) return;
  repeat.model = std::make_unique<SharedModel>(model_);
  repeat.task.model = &repeat.model;
}

Shared RecordedTask::behind(const detail::Task& task) {
  return task.kernel == &repeat_kernel ? shared_in(task.arguments) : nullptr;
}

}  // namespace orrery::api
