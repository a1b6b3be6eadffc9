#include "flow/recorded_task.hpp"

#include <algorithm>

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

constinit const detail::Kernel RecordedTask::repeat_kernel = [] {
  detail::Kernel kernel = detail::kernel_keeping<Shared>([](const detail::KernelCall& first) {
    const detail::Kernel& own = *shared_in(first.arguments)->outline_.kernel;
    if (first.count == 1) return own.run(redirect(first));
    std::vector<detail::KernelCall> batch(first.count);
    std::transform(&first, &first + first.count, batch.begin(), redirect);
    own.run(batch.front());
  });
  kernel.next_variant = [](const detail::KernelCall& call) {
    return shared_in(call.arguments)->outline_.kernel->next_variant(redirect(call));
  };
  kernel.batch_function = [](const void* arguments, DeviceKind kind) -> std::uintptr_t {
    const RecordedTask& recorded = **static_cast<const Shared*>(arguments);
    const auto own = recorded.outline_.kernel->batch_function;
    return own != nullptr ? own(recorded.arguments_.data(), kind) : 0;
  };
  kernel.has_children = true;
  return kernel;
}();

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

detail::KernelCall RecordedTask::redirect(detail::KernelCall call) {
  call.arguments = shared_in(call.arguments)->arguments_.data();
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
