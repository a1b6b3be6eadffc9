#include "init/start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>

#include "cpu/openmp_binding.hpp"
#include "data/handle.hpp"
#include "models/hooks.hpp"
#include "runtime/conf.hpp"
#include "runtime/instance.hpp"
#include "runtime/prediction.hpp"
#include "runtime/threads.hpp"
#include "scheduling/hooks.hpp"
#include "support/messages.hpp"
#include "workers/drivers.hpp"

namespace orrery::starpu {
namespace {

/// Libraries may each initialise the API, and the last to shut it down ends it.
struct Users {
  std::recursive_mutex mutex;
  std::condition_variable_any changed;
  int count = 0;
};

void add_policy(const starpu_conf& conf, core::Environment& environment) {
  if (conf.sched_policy_name == nullptr || *conf.sched_policy_name == '\0') return;
  if (const auto policy = orrery_policy_for(conf.sched_policy_name)) {
    if (!core::lookup(environment, "ORRERY_POLICY"))
      environment.insert(environment.begin(), "ORRERY_POLICY=" + *policy);
  } else if (conf.sched_policy == nullptr && starpu_get_env_number("STARPU_SILENT") <= 0) {
    core::warn(fmt::format("there is no scheduling policy {:?}: using the default", conf.sched_policy_name));
  }
}

/// StarPU's API has no way to report a failure. One that concerns the C++ API alone is left to its `wait`.
void end_job_for(const Failure& failure, bool is_foreign) {
  if (is_foreign || !instance().has_cxx_runtime) fail(TaskError{failure}.what());
}

/// Returns false if there is no worker.
bool open_session(Instance& made, api::Platform platform) {
  add_settings(made.conf, platform.environment);
  add_policy(made.conf, platform.environment);
  const bool has_set_window = core::lookup(platform.environment, "ORRERY_WINDOW").has_value();
  list_hardware(made.conf, platform);
  platform.driver = make_driver(made.conf);
  platform.sends_messages = platform.counts_tasks = platform.devices.counts_are_limits = true;
  platform.devices.most_of_a_kind = std::min(STARPU_MAXCUDADEVS, STARPU_MAXOPENCLDEVS);
  platform.on_failure = end_job_for;
  try {
    made.session = new api::Session{predicted_if_asked(std::move(platform)), Settings{}};
  } catch (const SettingError& error) {
    if (error.what() == api::no_workers) return false;
    throw;
  }
  made.flow = made.session->flow();
  core::Waits& waits = made.session->waits();
  waits.waiters().share_holds(count_program_threads);
  if (!has_set_window) waits.grow_window_when_still(made.session->task_count());
  return true;
}

void stop(Instance& ending) {
  starpu_drivers_request_termination();
  for (core::Scheduler& scheduler = ending.session->scheduler(); scheduler.is_paused();)
    scheduler.end_pause();
  starpu_task_wait_for_n_submitted(0);
  stop_profiling();
  stop_scheduling();
  stop_data();
  // A part's destructor may bring another into being.
  while (!ending.part_destroyers.empty()) {
    const auto destroy = std::move(ending.part_destroyers.back());
    ending.part_destroyers.pop_back();
    destroy();
  }
  delete ending.session;
  delete set_running(nullptr);
}

}  // namespace

int start(const starpu_conf* conf, api::Platform platform) {
  const std::scoped_lock lock{lasting<Users>().mutex};
  if (lasting<Users>().count == 0) {
    const devices::WithoutOpenMpBinding unbound;
    const StartingOwnThreads starting;
    auto made = std::make_unique<Instance>();
    starpu_conf_init(&made->conf);
    if (conf != nullptr) made->conf = *conf;
    if (made->conf.magic != 42) {
      core::warn("a starpu_conf must be prepared by starpu_conf_init");
      return -EINVAL;
    }
    apply_variables(made->conf);
    if (!open_session(*made, std::move(platform))) return -ENODEV;
    set_running(made.release());
    start_scheduling();
    start_data();
    start_profiling();
  }
  ++lasting<Users>().count;
  lasting<Users>().changed.notify_all();
  return 0;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_init(starpu_conf* conf) {
  return guarded([&] { return start(conf, {}); });
}

int starpu_initialize(starpu_conf* conf, int* /*argc*/, char*** /*argv*/) { return starpu_init(conf); }

int starpu_is_initialized() { return running() != nullptr ? 1 : 0; }

void starpu_wait_initialized() {
  std::unique_lock lock{lasting<Users>().mutex};
  lasting<Users>().changed.wait(lock, [] { return lasting<Users>().count != 0; });
}

// Workers are ready when `starpu_init` returns.
void starpu_worker_wait_for_initialisation() {}
void starpu_drivers_preinit() {}

void(starpu_get_version)(int* major, int* minor, int* release) { starpu_get_version(major, minor, release); }

void starpu_shutdown() {
  guarded([] {
    if (running() == nullptr || is_abandoned()) return;
    refuse_if_inside("starpu_shutdown");
    const std::scoped_lock lock{lasting<Users>().mutex};
    if (--lasting<Users>().count == 0) stop(instance());
  });
}
