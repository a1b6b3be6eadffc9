// From a `starpu_task` to the engine's untyped task.
#include <fmt/format.h>

#include "data/handle.hpp"
#include "descriptors/codelet.hpp"
#include "models/hooks.hpp"
#include "runtime/instance.hpp"
#include "scheduling/eligibility.hpp"
#include "scheduling/hooks.hpp"
#include "tasks/explicit_dependencies.hpp"
#include "tasks/kernel.hpp"
#include "tasks/light_task.hpp"

namespace orrery::starpu {
namespace {

using Accesses = core::SmallArray<core::Access, STARPU_NMAXBUFS>;

detail::Parallelism parallelism_of(const starpu_codelet& codelet) {
  if (codelet.type == STARPU_SEQ) return detail::Parallelism::none;
  return codelet.type == STARPU_SPMD ? detail::Parallelism::spmd : detail::Parallelism::fork_join;
}

detail::Task outline(starpu_task& task, Site site) {
  detail::Task untyped{.name = name_of(task),
                       .kernel = &empty_kernel,
                       .role = detail::Role::housekeeping,
                       .flops = task.flops,
                       .options = {.priority = task.priority},
                       .site = site,
                       .is_local = true};
  untyped.has_callbacks = task.callback_func != nullptr || task.epilogue_callback_func != nullptr ||
                          task.prologue_callback_func != nullptr ||
                          task.prologue_callback_pop_func != nullptr ||
                          (task.cl != nullptr && task.cl->callback_func != nullptr);
  if (runs_nowhere(task)) return untyped;
  untyped.kernel = &task_kernel;
  untyped.role = detail::Role::user;
  untyped.kinds = kinds_of(task);
  untyped.has_predicate = task.cl->can_execute != nullptr;
  untyped.parallelism = parallelism_of(*task.cl);
  return untyped;
}

/// Also takes over the older `buffers`.
void check(starpu_task& task, const detail::Task& untyped) {
  if (task.starpu_private != nullptr && job_of(task).is_pending)
    core::refuse(untyped, "is submitted again before it has ended");
  if (task.regenerate != 0 && task.detach == 0) core::refuse(untyped, "regenerates, so it must be detached");
  const unsigned count = buffer_count(task);
  if (count > STARPU_NMAXBUFS &&
      (task.dyn_handles == nullptr || (task.dyn_modes == nullptr && task.cl->dyn_modes == nullptr)))
    core::refuse(untyped, fmt::format("has {} buffers, which need dyn_handles and dyn_modes",
                                      static_cast<int>(count)));
  for (unsigned buffer = 0; buffer < count; ++buffer) {
    if (buffer < STARPU_NMAXBUFS && task.buffers[buffer].handle != nullptr) {
      task.handles[buffer] = task.buffers[buffer].handle;
      task.modes[buffer] = task.buffers[buffer].mode;
    }
    if (mode_of(task, buffer) != no_mode && STARPU_TASK_GET_HANDLE(&task, buffer) == nullptr)
      core::refuse(untyped, fmt::format("has no handle for buffer {}", buffer));
  }
  if (count <= STARPU_NMAXBUFS) return;
  std::free(static_cast<void*>(task.dyn_interfaces));
  task.dyn_interfaces = allocate_zeroed<void*>(count + 1);
}

bool has_a_worker(starpu_task& task, const detail::Task& untyped) {
  return untyped.role != detail::Role::user ||
         std::ranges::any_of(session().machine().workers, [&](const Worker& worker) {
           return (untyped.kinds & detail::bit(worker.kind)) != 0 &&
                  (!untyped.has_predicate || variant_for(task, worker, 0));
         });
}

bool is_scratch(starpu_task& task, unsigned buffer) { return (mode_of(task, buffer) & STARPU_SCRATCH) != 0; }

bool is_read_by(starpu_task& task, starpu_data_handle_t handle) {
  for (unsigned buffer = 0; buffer < buffer_count(task); ++buffer) {
    if (STARPU_TASK_GET_HANDLE(&task, buffer) == handle && (mode_of(task, buffer) & STARPU_R) != 0)
      return true;
  }
  return false;
}

/// A task with no kernel orders the users of its data, and must leave the contents as they are. The data
/// moves only if the task wants it on the host, or is the first to write it.
core::Mode without_kernel(const core::Access& access, bool was_initialised) {
  if (access.mode == core::Mode::read) return access.stays_on_host ? core::Mode::peek : core::Mode::watch;
  if (access.mode != core::Mode::write && access.mode != core::Mode::read_write) return access.mode;
  return was_initialised && !access.stays_on_host ? core::Mode::fence : core::Mode::update;
}

/// Returns how many there are. Those of the buffers come first.
std::size_t prepare_accesses(starpu_task& task, const detail::Task& untyped, bool has_dependencies,
                             Accesses& accesses) {
  const unsigned count = buffer_count(task);
  std::size_t room = count;
  for (unsigned buffer = 0; buffer < count; ++buffer) room += is_scratch(task, buffer) ? 1 : 0;
  accesses.reset(room);
  std::size_t used = 0;
  for (unsigned buffer = 0; buffer < count; ++buffer) {
    unsigned mode = mode_of(task, buffer);
    if (mode == no_mode) continue;
    if ((task.cl->flags & STARPU_CODELET_NOPLANS) != 0) mode |= STARPU_NOPLAN;
    const bool is_sequential =
        has_dependencies && task.sequential_consistency != 0 &&
        (task.handles_sequential_consistency == nullptr || task.handles_sequential_consistency[buffer] != 0);
    starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(&task, buffer);
    const bool was_initialised = is_initialised(handle);
    // A plain write would drop what the initialisation codelet makes for the reading buffer.
    if ((mode & STARPU_RW) == STARPU_W && reduction_methods_of(handle).initialise != nullptr &&
        is_read_by(task, handle))
      mode |= STARPU_R;
    core::Access& access = accesses[used++] =
        prepare_access(handle, static_cast<starpu_data_access_mode>(mode), is_sequential, untyped.site);
    access.stays_on_host = stays_on_host(task, buffer);
    if (untyped.role != detail::Role::user) access.mode = without_kernel(access, was_initialised);
    // Kernels that write only some elements are right while data stays in memory, so a spill must not change
    // that.
    if (access.mode == core::Mode::write && session().spiller() != nullptr) access.mode = core::Mode::update;
  }
  // A scratch buffer is data of its own, but the handle that the task names must outlive the task too.
  for (unsigned buffer = 0; room != count && buffer < count; ++buffer) {
    if (is_scratch(task, buffer))
      accesses[used++] = {&datum_of(STARPU_TASK_GET_HANDLE(&task, buffer)), core::Mode::watch};
  }
  return used;
}

bool may_be_light_task(starpu_task& task, const detail::Task& untyped) {
  return untyped.role == detail::Role::user && !untyped.has_callbacks && !untyped.has_predicate &&
         untyped.parallelism == detail::Parallelism::none && untyped.model == nullptr &&
         task.sched_ctx == 0 && task.cl->specific_nodes == 0 && task.cl_arg_size <= INT32_MAX &&
         std::cmp_equal(task.cl->nbuffers, untyped.accesses.size()) && task.cl->nbuffers <= STARPU_NMAXBUFS &&
         std::ranges::none_of(untyped.accesses, api::TaskExpander::concerns) && !meets_program_policy(task) &&
         !tasks_are_observed();
}

void hand_over_light_task(starpu_task& task, detail::Task untyped) {
  LightTask light_task{task};
  starpu_task_destroy(&task);
  untyped.kernel = &light_task_kernel;
  untyped.arguments = &light_task;
  session().submit(untyped, false);
}

void hand_over(starpu_task& task, detail::Task untyped, bool has_dependencies) {
  std::shared_ptr<Job> kept = job_of(task).self;
  Job& job = *kept;
  untyped.arguments = &kept;
  const bool is_tied =
      task.use_tag != 0 || task.workerorder != 0 || task.detach == 0 || job.dependencies != nullptr;
  const Conditions conditions = is_tied ? Conditions::to_start(job, has_dependencies) : Conditions{};
  const detail::Links links = conditions.links();
  if (is_tied) untyped.links = &links;

  job.site = untyped.site;
  job.is_pending = true;
  ++job.submissions;
  task.status = STARPU_TASK_BLOCKED;
  note_submitted(task);
  if (task.sched_ctx == 0) return session().submit(untyped, false);
  // Until the session counts the task itself, this count keeps the initial context's from falling short.
  session().task_count().begin();
  note_submitted_elsewhere();
  session().submit(untyped, false);
  session().task_count().end();
}

}  // namespace

int submit(starpu_task& task, Site site, SubmitOptions how) {
  if (task.magic != 42) throw UsageError{"a task must be prepared by starpu_task_create or starpu_task_init"};
  if (site.line() == 0) site = site_at(task.file, task.line);
  detail::Task untyped = outline(task, site);
  check(task, untyped);
  if (how.waits_for_room && !here().must_not_block) {
    respect_submission_limit();
    session().waits().for_room();
  }
  if (!has_a_worker(task, untyped) || !enter_context(task, untyped)) return -ENODEV;

  Accesses accesses;
  const std::size_t access_count = prepare_accesses(task, untyped, how.has_dependencies, accesses);
  untyped.accesses = {accesses.begin(), access_count};
  if (instance().weighs_tasks) untyped.weighed_operand = api::weighed_operand(untyped);
  // The task may be gone once the engine has it.
  core::SmallArray<starpu_data_handle_t, STARPU_NMAXBUFS> written;
  written.reset(buffer_count(task));
  for (unsigned buffer = 0; buffer < written.size(); ++buffer)
    written[buffer] =
        (mode_of(task, buffer) & STARPU_W) != 0 && writes_through(STARPU_TASK_GET_HANDLE(&task, buffer))
            ? STARPU_TASK_GET_HANDLE(&task, buffer)
            : nullptr;
  const bool is_synchronous = task.synchronous != 0;
  if (is_synchronous) task.detach = 0;

  std::unique_ptr<const detail::Model> model = untyped.role == detail::Role::user ? model_of(task) : nullptr;
  if (model) untyped.model = &model;
  if (how.is_plain && may_be_light_task(task, untyped)) {
    hand_over_light_task(task, untyped);
  } else {
    hand_over(task, untyped, how.has_dependencies);
  }
  for (starpu_data_handle_t handle : written) {
    if (handle != nullptr) after_write(handle, site);
  }
  if (is_synchronous) wait_for_end(task);
  return 0;
}

void wait_for_end(starpu_task& task) {
  Job& job = job_of(task);
  starpu_do_schedule();
  wait_until("starpu_task_wait", job.ended, std::max<std::uint64_t>(job.submissions, 1));
  if (task.destroy != 0) starpu_task_destroy(&task);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_task_submit_line(starpu_task* task, const char* file, int line) {
  if (task == nullptr) return -EINVAL;
  return guarded([&] { return submit(*task, site_at(file, line)); });
}

int(starpu_task_submit)(starpu_task* task) { return starpu_task_submit_line(task, nullptr, 0); }

int starpu_task_submit_nodeps(starpu_task* task) {
  return guarded([&] { return submit(*task, {}, {.has_dependencies = false}); });
}

int starpu_task_submit_to_ctx(starpu_task* task, unsigned sched_ctx_id) {
  task->sched_ctx = sched_ctx_id;
  return (starpu_task_submit)(task);
}
