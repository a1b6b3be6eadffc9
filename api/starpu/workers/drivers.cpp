// The threads of workers, of which the program may supply some.

#include "workers/drivers.hpp"

#include <cerrno>
#include <map>

#include "progress/thread_driver.hpp"
#include "runtime/instance.hpp"
#include "workers/roster.hpp"

namespace orrery::starpu {
namespace {

/// -1 if there is none.
int worker_for(const starpu_driver& driver) {
  if (driver.type == STARPU_CPU_WORKER)
    return starpu_worker_get_by_devid(driver.type, static_cast<int>(driver.id.cpu_id));
  if (driver.type == STARPU_CUDA_WORKER)
    return starpu_worker_get_by_devid(driver.type, static_cast<int>(driver.id.cuda_id));
#ifdef STARPU_USE_OPENCL
  if (driver.type != STARPU_OPENCL_WORKER) return -1;
  for (const int worker : workers_of(STARPU_OPENCL_WORKER)) {
    cl_device_id device = nullptr;
    starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
    if (device == driver.id.opencl_id) return worker;
  }
#endif
  return -1;
}

/// A withheld worker gets a thread once the program has asked for termination and let go of it, since handles
/// and shutdown may still have work for it.
class Drivers final : public core::ThreadDriver {
 public:
  explicit Drivers(const starpu_conf& conf)
      : wanted_{conf.not_launched_drivers, conf.not_launched_drivers + conf.n_not_launched_drivers} {}

  void start(core::Job job) override {
    if (!job.worker || wanted_.empty()) return launch(std::move(job));
    const int worker = *job.worker;
    withheld_[worker].job = std::move(job);
  }

  bool inside_step() const override { return here().worker >= 0 || ThreadDriver::inside_step(); }

  void launch_unwanted() {
    std::erase_if(withheld_, [this](const auto& entry) {
      const bool is_unwanted = std::ranges::count(wanted_, entry.first, worker_for) == 0;
      if (is_unwanted) launch(entry.second.job);
      return is_unwanted;
    });
  }

  int init(const starpu_driver& driver) {
    const std::scoped_lock lock{mutex_};
    Withheld* worker = find(driver);
    if (worker == nullptr || worker->is_taken) return -EINVAL;
    worker->is_taken = true;
    if (worker->job.place) worker->job.place();
    return 0;
  }

  int run(const starpu_driver& driver, bool until_termination) {
    std::unique_lock lock{mutex_};
    const Withheld* worker = find(driver);
    if (worker == nullptr || !worker->is_taken) return -EINVAL;
    if (worker->is_launched) return 0;
    lock.unlock();

    const int outer = std::exchange(here().worker, *worker->job.worker);
    if (until_termination) run_worker(worker->job, terminating_);
    // A worker hands in what it has finished only when it finds nothing more to do.
    while (worker->job.pollable->step() == core::Step::progressed) {
    }
    here().worker = outer;
    return 0;
  }

  int deinit(const starpu_driver& driver) {
    const std::scoped_lock lock{mutex_};
    Withheld* worker = find(driver);
    if (worker == nullptr || !worker->is_taken) return -EINVAL;
    worker->is_taken = false;
    if (terminating_) take_back(*worker);
    return 0;
  }

  void terminate() {
    const std::scoped_lock lock{mutex_};
    terminating_ = true;
    for (auto& [id, worker] : withheld_)
      worker.is_taken ? worker.job.event_count->notify_all() : take_back(worker);
  }

 private:
  struct Withheld {
    core::Job job;
    bool is_taken = false;
    bool is_launched = false;
  };

  void launch(core::Job job) {
    job.place = [place = std::move(job.place), worker = job.worker.value_or(-1)] {
      here().worker = worker;
      if (place) place();
    };
    ThreadDriver::start(std::move(job));
  }

  void take_back(Withheld& worker) {
    if (!std::exchange(worker.is_launched, true)) launch(worker.job);
  }

  Withheld* find(const starpu_driver& driver) {
    const auto found = withheld_.find(worker_for(driver));
    return found != withheld_.end() ? &found->second : nullptr;
  }

  std::vector<starpu_driver> wanted_;
  std::mutex mutex_;
  std::map<int, Withheld> withheld_;
  std::atomic<bool> terminating_{false};
};

/// Null if the runtime was started on another driver.
Drivers* drivers() { return dynamic_cast<Drivers*>(&session().progress_context().driver()); }

template <class... Extras>
int call(int (Drivers::*method)(const starpu_driver&, Extras...), const starpu_driver* driver,
         Extras... extras) {
  return guarded([&] {
    Drivers* all = drivers();
    return all != nullptr && driver != nullptr ? (all->*method)(*driver, extras...) : -EINVAL;
  });
}

}  // namespace

std::shared_ptr<core::Driver> make_driver(const starpu_conf& conf) { return std::make_shared<Drivers>(conf); }

void launch_drivers() {
  if (Drivers* all = drivers()) all->launch_unwanted();
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_driver_init(starpu_driver* driver) { return call(&Drivers::init, driver); }
int starpu_driver_run_once(starpu_driver* driver) { return call(&Drivers::run, driver, false); }
int starpu_driver_deinit(starpu_driver* driver) { return call(&Drivers::deinit, driver); }

int starpu_driver_run(starpu_driver* driver) {
  if (const int error = starpu_driver_init(driver)) return error;
  call(&Drivers::run, driver, true);
  return starpu_driver_deinit(driver);
}

void starpu_drivers_request_termination() {
  guarded([] {
    if (Drivers* all = drivers()) all->terminate();
  });
}
