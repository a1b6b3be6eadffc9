#include "runtime/prediction.hpp"

#include <deque>

#include "predicted_platform.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

/// In virtual time all workers are one thread, which must know at each step which of them it is.
class WorkersInTurn final : public core::Driver {
 public:
  explicit WorkersInTurn(std::shared_ptr<core::Driver> loop) : loop_{std::move(loop)} {}

  double now() const override { return loop_->now(); }
  void set_alarm(double time) override { loop_->set_alarm(time); }
  void start(core::Job job) override {
    job.pollable = &turns_.emplace_back(*job.pollable, job.worker.value_or(-1));
    loop_->start(std::move(job));
  }
  void stop() override { loop_->stop(); }
  bool wait(core::EventCount& event_count, const std::function<bool()>& done, double seconds) override {
    return loop_->wait(event_count, done, seconds);
  }
  bool inside_step() const override { return loop_->inside_step(); }

 private:
  class Turn final : public core::Pollable {
   public:
    Turn(core::Pollable& pollable, int worker) : pollable_{pollable}, worker_{worker} {}

    core::Step step() override {
      const int outer = std::exchange(here().worker, worker_);
      const core::Step step = pollable_.step();
      here().worker = outer;
      return step;
    }
    bool has_work() const override { return pollable_.has_work(); }

   private:
    core::Pollable& pollable_;
    int worker_;
  };

  std::shared_ptr<core::Driver> loop_;
  std::deque<Turn> turns_;
};

}  // namespace

api::Platform predicted_if_asked(api::Platform platform) {
  platform = api::predicted_if_asked(std::move(platform), {.cuda = 0, .opencl = 0});
  if (platform.predicted) platform.driver = std::make_shared<WorkersInTurn>(platform.driver);
  return platform;
}

core::Driver* virtual_time() {
  const Instance* found = running();
  return found != nullptr && found->session->machine().is_predicted
             ? &found->session->progress_context().driver()
             : nullptr;
}

}  // namespace orrery::starpu
