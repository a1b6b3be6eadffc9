// For Fortran, which cannot name the fields of C's structures: configurations, codelets and models.

#include <fmt/format.h>
#include <starpu.h>

#include <algorithm>
#include <span>

#include "fortran/glue.hpp"

using namespace orrery::starpu;

namespace {

/// The position of the first implementation that is not set.
std::size_t implementation_count(std::span<const starpu_cpu_func_t> functions) {
  return std::ranges::find(functions, nullptr) - functions.begin();
}

void add_implementation(std::span<starpu_cpu_func_t> functions, starpu_cpu_func_t function) {
  const std::size_t count = implementation_count(functions);
  if (count == functions.size())
    fail(fmt::format("a codelet has at most {} implementations of one kind", functions.size()));
  functions[count] = function;
}

/// Programs give an implementation's flags just after it, or before the first.
void add_flags(std::span<const starpu_cpu_func_t> functions, char* all_flags, Constant flags) {
  all_flags[std::max<std::size_t>(implementation_count(functions), 1) - 1] |= static_cast<char>(flags);
}

}  // namespace

extern "C" {

Constant fstarpu_ior(Constant left, Constant right) { return left | right; }
Constant fstarpu_csizet_to_cptr(const std::size_t* number) { return static_cast<Constant>(*number); }
Constant fstarpu_int_to_cptr(const int* number) { return *number; }
Constant fstarpu_long_to_cptr(const long* number) { return *number; }
void fstarpu_free(void* block) { std::free(block); }

starpu_conf* fstarpu_conf_allocate() {
  auto* conf = allocate_zeroed<starpu_conf>();
  starpu_conf_init(conf);
  return conf;
}

void fstarpu_conf_set_sched_policy_name(starpu_conf* conf, const char* name) {
  conf->sched_policy_name = kept_name(name);
}
ORRERY_SETTER(conf, min_prio, global_sched_ctx_min_priority)
ORRERY_SETTER(conf, max_prio, global_sched_ctx_max_priority)
ORRERY_SETTER(conf, ncpu, ncpus)
ORRERY_SETTER(conf, ncuda, ncuda)
ORRERY_SETTER(conf, nopencl, nopencl)

void fstarpu_topology_print() { starpu_topology_print(stderr); }
void fstarpu_sched_ctx_display_workers(int context) { starpu_sched_ctx_display_workers(context, stderr); }
Constant fstarpu_worker_get_type(int worker) { return starpu_worker_get_type(worker); }

void fstarpu_worker_get_type_as_string(Constant type, char* name, std::size_t room) {
  std::snprintf(name, room, "%s",
                starpu_worker_get_type_as_string(static_cast<starpu_worker_archtype>(type)));
}

void fstarpu_tag_declare_deps_array(int tag, unsigned count, starpu_tag_t* others) {
  starpu_tag_declare_deps_array(tag, count, others);
}

void fstarpu_create_sync_task(int tag, unsigned count, starpu_tag_t* others, void (*callback)(void*),
                              void* argument) {
  starpu_create_sync_task(tag, count, others, callback, argument);
}

starpu_codelet* fstarpu_codelet_allocate() { return allocate_zeroed<starpu_codelet>(); }

void fstarpu_codelet_free(starpu_codelet* codelet) {
  std::free(codelet->dyn_modes);
  std::free(codelet);
}

void fstarpu_codelet_add_buffer(starpu_codelet* codelet, Constant mode) {
  const int buffer = codelet->nbuffers++;
  if (buffer < 0) fail("fstarpu_codelet_add_buffer: the codelet has a variable number of buffers");
  if (buffer >= STARPU_NMAXBUFS) {
    auto* larger = allocate_zeroed<starpu_data_access_mode>(buffer + 1);
    std::copy_n(ORRERY_STARPU_ARRAY(codelet, modes), buffer, larger);
    std::free(codelet->dyn_modes);
    codelet->dyn_modes = larger;
  }
  STARPU_CODELET_SET_MODE(codelet, static_cast<starpu_data_access_mode>(mode), buffer);
}

void fstarpu_codelet_add_cpu_func(starpu_codelet* codelet, starpu_cpu_func_t kernel) {
  add_implementation(codelet->cpu_funcs, kernel);
}
void fstarpu_codelet_add_cuda_func(starpu_codelet* codelet, starpu_cpu_func_t kernel) {
  add_implementation(codelet->cuda_funcs, kernel);
}
void fstarpu_codelet_add_opencl_func(starpu_codelet* codelet, starpu_cpu_func_t kernel) {
  add_implementation(codelet->opencl_funcs, kernel);
}
void fstarpu_codelet_add_cuda_flags(starpu_codelet* codelet, Constant flags) {
  add_flags(codelet->cuda_funcs, codelet->cuda_flags, flags);
}
void fstarpu_codelet_add_opencl_flags(starpu_codelet* codelet, Constant flags) {
  add_flags(codelet->opencl_funcs, codelet->opencl_flags, flags);
}

void fstarpu_codelet_set_name(starpu_codelet* codelet, const char* name) { codelet->name = kept_name(name); }
ORRERY_SETTER(codelet, color, color)
ORRERY_SETTER(codelet, model, model)
ORRERY_SETTER(codelet, energy_model, energy_model)
void fstarpu_codelet_set_variable_nbuffers(starpu_codelet* codelet) {
  codelet->nbuffers = STARPU_VARIABLE_NBUFFERS;
}
ORRERY_SETTER(codelet, nbuffers, nbuffers)
void fstarpu_codelet_set_flags(starpu_codelet* codelet, Constant flags) {
  codelet->flags = static_cast<int>(flags);
}
void fstarpu_codelet_set_where(starpu_codelet* codelet, Constant where) { codelet->where = where; }
void fstarpu_codelet_set_type(starpu_codelet* codelet, Constant type) {
  codelet->type = static_cast<starpu_codelet_type>(type);
}
ORRERY_SETTER(codelet, max_parallelism, max_parallelism)

starpu_perfmodel* fstarpu_perfmodel_allocate() { return allocate_zeroed<starpu_perfmodel>(); }
void fstarpu_perfmodel_set_symbol(starpu_perfmodel* model, const char* symbol) {
  model->symbol = kept_name(symbol);
}
void fstarpu_perfmodel_set_type(starpu_perfmodel* model, Constant type) {
  model->type = static_cast<starpu_perfmodel_type>(type);
}

/// There is a destination for each value.
void fstarpu_unpack_arg(void* values, void** destinations) {
  starpu_codelet_pack_arg_data state{};
  for (starpu_codelet_unpack_arg_init(&state, values, 0); state.nargs != 0; ++destinations) {
    void* value = nullptr;
    std::size_t bytes = 0;
    starpu_codelet_pick_arg(&state, &value, &bytes);
    std::memcpy(*destinations, value, bytes);
  }
}

}  // extern "C"
