#include "models/model_state.hpp"

#include <cstdarg>
#include <list>
#include <vector>

#include "runtime/base.hpp"

using namespace orrery::starpu;

namespace {

/// Programs seldom take their models apart, and may free them at any time, so the states are kept here.
struct States {
  std::mutex mutex;
  std::list<orrery_starpu_model_state> all;
};

starpu_perfmodel_per_arch* entry_for(starpu_perfmodel* model, int implementation, std::va_list arguments) {
  return guarded([&] {
    std::vector<starpu_perfmodel_device> devices;
    for (int type = va_arg(arguments, int); type != -1; type = va_arg(arguments, int)) {
      if (type < 0 || type >= STARPU_NARCH) fail("a performance model's list of devices must end with -1");
      devices.push_back(
          {static_cast<starpu_worker_archtype>(type), va_arg(arguments, int), va_arg(arguments, int)});
    }
    starpu_perfmodel_arch arch{static_cast<int>(devices.size()), devices.data()};
    return starpu_perfmodel_get_model_per_arch(model, &arch, implementation);
  });
}

}  // namespace

starpu_perfmodel_per_arch orrery_starpu_model_state::find(const starpu_perfmodel_arch& arch,
                                                          unsigned implementation) const {
  starpu_perfmodel_device first{arch.devices[0].type, 0, arch.devices[0].ncores};
  const std::scoped_lock lock{mutex};
  auto found = functions.find({starpu_perfmodel_arch_comb_get(arch.ndevices, arch.devices), implementation});
  if (found == functions.end())
    found = functions.find({starpu_perfmodel_arch_comb_get(1, &first), implementation});
  return found != functions.end() ? found->second : starpu_perfmodel_per_arch{};
}

std::optional<std::size_t> orrery_starpu_model_state::size_of(starpu_task& task) const {
  std::unique_lock lock{mutex};
  for (const auto& [key, entry] : functions) {
    if (entry.size_base == nullptr) continue;
    lock.unlock();
    return entry.size_base(&task, starpu_perfmodel_arch_comb_fetch(key.first), key.second);
  }
  return std::nullopt;
}

starpu_perfmodel starpu_perfmodel_nop{
    .type = STARPU_PER_ARCH,
    .arch_cost_function = [](starpu_task*, starpu_perfmodel_arch*, unsigned) { return 1.0; }};

void starpu_perfmodel_init(starpu_perfmodel* model) {
  guarded([&] {
    const std::scoped_lock lock{lasting<States>().mutex};
    if (model->state == nullptr) model->state = &lasting<States>().all.emplace_back();
    model->is_init = 1;
  });
}

int starpu_perfmodel_deinit(starpu_perfmodel* model) {
  const std::scoped_lock lock{lasting<States>().mutex};
  lasting<States>().all.remove_if(
      [&](const orrery_starpu_model_state& state) { return &state == model->state; });
  model->state = nullptr;
  model->is_init = 0;
  model->is_loaded = 0;
  return 0;
}

starpu_perfmodel_per_arch* starpu_perfmodel_get_model_per_arch(starpu_perfmodel* model,
                                                               starpu_perfmodel_arch* arch,
                                                               unsigned implementation) {
  starpu_perfmodel_init(model);
  const int combination = starpu_perfmodel_arch_comb_add(arch->ndevices, arch->devices);
  return guarded([&] {
    const std::scoped_lock lock{model->state->mutex};
    return &model->state->functions[{combination, implementation}];
  });
}

starpu_perfmodel_per_arch* starpu_perfmodel_get_model_per_devices(starpu_perfmodel* model, int implementation,
                                                                  ...) {
  std::va_list devices;
  va_start(devices, implementation);
  starpu_perfmodel_per_arch* entry = entry_for(model, implementation, devices);
  va_end(devices);
  return entry;
}

int starpu_perfmodel_set_per_devices_cost_function(starpu_perfmodel* model, int implementation,
                                                   starpu_perfmodel_per_arch_cost_function cost, ...) {
  std::va_list devices;
  va_start(devices, cost);
  entry_for(model, implementation, devices)->cost_function = cost;
  va_end(devices);
  return 0;
}

int starpu_perfmodel_set_per_devices_size_base(starpu_perfmodel* model, int implementation,
                                               starpu_perfmodel_per_arch_size_base size, ...) {
  std::va_list devices;
  va_start(devices, size);
  entry_for(model, implementation, devices)->size_base = size;
  va_end(devices);
  return 0;
}
