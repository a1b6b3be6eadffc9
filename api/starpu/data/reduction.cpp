// A handle's reduction methods, and how they are run.

#include <starpu.h>

#include <array>
#include <utility>

#include "data/access.hpp"
#include "descriptors/codelet.hpp"

namespace orrery::starpu {
namespace {

/// Null if there is none.
starpu_cpu_func_t cpu_function_of(const starpu_codelet& codelet) {
  const auto variant = first_implementation(codelet, DeviceKind::cpu, 0);
  return variant ? implementation_of(codelet, DeviceKind::cpu, *variant).function : nullptr;
}

/// The kernel finds a current task, as it would if it had been submitted.
void run(starpu_codelet& codelet, void* argument, std::initializer_list<starpu_data_handle_t> handles) {
  starpu_task task;
  starpu_task_init(&task);
  task.cl = &codelet;
  task.cl_arg = argument;
  std::array<void*, 2> buffers{};
  for (starpu_data_handle_t handle : handles) {
    task.handles[task.nbuffers] = handle;
    buffers.at(task.nbuffers++) = handle->interface_on(STARPU_MAIN_RAM);
  }
  starpu_task* const outer = std::exchange(here().task, &task);
  cpu_function_of(codelet)(buffers.data(), argument);
  here().task = outer;
}

/// Programs may leave out the modes of these codelets, which are also submitted as tasks.
void complete(starpu_codelet* codelet, std::initializer_list<starpu_data_access_mode> modes) {
  if (codelet == nullptr) return;
  if (codelet->nbuffers == 0) codelet->nbuffers = static_cast<int>(modes.size());
  for (std::size_t buffer = 0; buffer < modes.size(); ++buffer) {
    if (codelet->modes[buffer] == no_mode) codelet->modes[buffer] = modes.begin()[buffer];
  }
}

void initialise(detail::Binding value) {
  const ReductionMethods& methods = handle_of(value)->methods;
  run(*methods.initialise, methods.initialise_argument, {handle_of(value)});
}

void combine(detail::Binding from, detail::Binding into) {
  const ReductionMethods& methods = handle_of(from)->methods;
  run(*methods.combine, methods.combine_argument, {handle_of(into), handle_of(from)});
}

}  // namespace

bool reduces_on_host(const Handle& handle) {
  const auto lacks_cpu = [](const starpu_codelet* codelet) {
    return codelet != nullptr && cpu_function_of(*codelet) == nullptr;
  };
  return !lacks_cpu(handle.methods.combine) && !lacks_cpu(handle.methods.initialise);
}

const detail::Reducer& reducer_for(const Handle& handle) {
  static constexpr detail::Reducer reducer{initialise, combine};
  if (handle.methods.combine == nullptr || handle.methods.initialise == nullptr)
    fail("STARPU_REDUX needs both codelets of starpu_data_set_reduction_methods");
  return reducer;
}

void submit_initialisation(Handle& handle, Site site) {
  if (cpu_function_of(*handle.methods.initialise) == nullptr) {
    starpu_task& task = *starpu_task_create();
    task.cl = handle.methods.initialise;
    task.cl_arg = handle.methods.initialise_argument;
    task.handles[0] = &handle;
    // The caller holds the registry's lock, and so must not wait for room.
    const MustNotBlock scope;
    if (starpu_task_submit_line(&task, site.line() != 0 ? site.file_name() : nullptr,
                                static_cast<int>(site.line())) != 0)
      fail("no worker can run the initialisation codelet of a handle");
    return;
  }
  submit_on_host("initialisation", strictly(handle, Mode::update), site, [](const detail::Binding* operands) {
    if (!operands[0].layout->datum()->written) initialise(operands[0]);
  });
}

const ReductionMethods& reduction_methods_of(starpu_data_handle_t handle) { return checked(handle).methods; }

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_data_set_reduction_methods(starpu_data_handle_t handle, starpu_codelet* combine,
                                       starpu_codelet* initialise) {
  starpu_data_set_reduction_methods_with_args(handle, combine, nullptr, initialise, nullptr);
}

void starpu_data_set_reduction_methods_with_args(starpu_data_handle_t handle, starpu_codelet* combine,
                                                 void* combine_argument, starpu_codelet* initialise,
                                                 void* initialise_argument) {
  complete(combine, {STARPU_RW, STARPU_R});
  complete(initialise, {STARPU_W});
  const std::scoped_lock lock{registry().mutex};
  for_subtree(checked(handle), [&](Handle& member) {
    member.methods = {combine, combine_argument, initialise, initialise_argument};
  });
}
