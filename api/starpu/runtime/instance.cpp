#include "runtime/instance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>

#include "cpu/openmp_binding.hpp"
#include "data/handle.hpp"
#include "engine/counting_event.hpp"
#include "models/hooks.hpp"
#include "runtime/conf.hpp"
#include "runtime/hardware_lists.hpp"
#include "runtime/prediction.hpp"
#include "runtime/threads.hpp"
#include "scheduling/hooks.hpp"
#include "support/messages.hpp"

namespace orrery::starpu {
namespace {

constinit std::atomic<Instance*> current{nullptr};

/// Libraries may each initialise the API, and the last to shut it down ends it.
struct Users {
  std::recursive_mutex mutex;
  std::condition_variable_any changed;
  int count = 0;
};

Users& users() {
  static Users& all = *new Users;
  return all;
}

/// Returns false if there is no worker.
bool open_session(Instance& made, api::Platform platform) {
  add_settings(made.conf, platform.environment);
  const bool has_set_window = core::lookup(platform.environment, "ORRERY_WINDOW").has_value();
  platform.choice = listed_hardware(made.conf);
  platform.driver = make_driver(made.conf);
  platform.keeps_tasks_local = platform.counts_are_limits = true;
  platform.most_devices_of_a_kind = std::min(STARPU_MAXCUDADEVS, STARPU_MAXOPENCLDEVS);
  try {
    made.session = std::make_unique<api::Session>(predicted_if_asked(std::move(platform)), Settings{});
  } catch (const SettingError& error) {
    if (error.what() == api::no_workers) return false;
    throw;
  }
  made.shared_engine = made.session->engine();
  core::Engine& engine = made.engine();
  engine.waits().waiters().share_holds(count_program_threads);
  if (!has_set_window) engine.waits().grow_window_when_still(ended_count);
  engine.failures().on_each([](const Failure& failure) { fail(TaskError{failure}.what()); });
  return true;
}

void stop(Instance& ending) {
  starpu_drivers_request_termination();
  for (core::Scheduler& scheduler = ending.engine().scheduler(); scheduler.is_paused();)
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
  ending.session.reset();
  delete current.exchange(nullptr);
}

}  // namespace

Instance* running() { return current.load(std::memory_order_acquire); }

Instance& instance() {
  Instance* found = running();
  if (found == nullptr) fail("starpu_init must be called first");
  return *found;
}

bool is_abandoned() { return running() != nullptr && running()->engine().progress_context().is_abandoned(); }

void fail(std::string_view reason) {
  if (running() != nullptr && running()->engine().progress_context().is_in_child()) {
    core::warn(reason);
    std::_Exit(EXIT_FAILURE);
  }
  // Of several threads that fail together, one speaks.
  static std::recursive_mutex speaking;
  speaking.lock();
  if (const Instance* found = running(); found != nullptr) found->engine().waits().end_job(reason);
  core::warn(reason);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

int start(const starpu_conf* conf, api::Platform platform) {
  const std::scoped_lock lock{users().mutex};
  if (users().count == 0) {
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
    current = made.release();
    start_scheduling();
    start_data();
    start_profiling();
  }
  ++users().count;
  users().changed.notify_all();
  return 0;
}

bool must_not_block() { return here().must_not_block || instance().engine().must_not_block(); }

void refuse_if_inside(std::string_view call) {
  if (must_not_block()) fail(fmt::format("{} is not allowed inside a task or a callback", call));
}

void wait_until(std::string_view call, const std::function<bool()>& done, const core::Node* awaited) {
  if (done()) return;
  refuse_if_inside(call);
  instance().engine().waits().until(done, {call, awaited, core::Waits::OnTrouble::end_job});
}

void wait_until(std::string_view call, core::CountingEvent& counting_event, std::uint64_t count) {
  if (counting_event.count() >= count) return;
  refuse_if_inside(call);
  counting_event.wait(instance().engine(), count, call, core::Waits::OnTrouble::end_job);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_init(starpu_conf* conf) {
  return guarded([&] { return start(conf, {}); });
}

int starpu_initialize(starpu_conf* conf, int* /*argc*/, char*** /*argv*/) { return starpu_init(conf); }

int starpu_is_initialized() { return running() != nullptr ? 1 : 0; }

void starpu_wait_initialized() {
  std::unique_lock lock{users().mutex};
  users().changed.wait(lock, [] { return users().count != 0; });
}

// Workers are ready when `starpu_init` returns.
void starpu_worker_wait_for_initialisation() {}
void starpu_drivers_preinit() {}

void(starpu_get_version)(int* major, int* minor, int* release) { starpu_get_version(major, minor, release); }

void starpu_shutdown() {
  guarded([] {
    if (running() == nullptr || is_abandoned()) return;
    refuse_if_inside("starpu_shutdown");
    const std::scoped_lock lock{users().mutex};
    if (--users().count == 0) stop(instance());
  });
}

void starpu_pause() { instance().engine().scheduler().pause(); }

void starpu_resume() {
  guarded([] { instance().engine().scheduler().end_pause(); });
}

int starpu_is_paused() { return instance().engine().scheduler().is_paused() ? 1 : 0; }
