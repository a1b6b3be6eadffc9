#include "predicted_platform.hpp"

#include <fmt/format.h>

#include "progress/event_loop.hpp"
#include "stage.hpp"
#include "support/messages.hpp"

namespace orrery::api {
namespace {

void print(const Prediction& prediction) {
  core::warn(fmt::format(
      "predicted (simulated): {:.4g} s, {:.1f} GFlop/s, at most {} bytes of the runtime's on the host",
      prediction.seconds, prediction.seconds > 0 ? prediction.flops / prediction.seconds / 1e9 : 0,
      prediction.peak_host_bytes));
  for (const std::string& caveat : prediction.caveats) core::warn(caveat);
}

}  // namespace

Platform predicted_if_asked(Platform platform, const Settings& settings) {
  const std::string wish = settings.predict.value_or(
      std::string{core::lookup(platform.environment, "ORRERY_PREDICT").value_or("")});
  if (wish.empty()) return platform;
  if (platform.transport && (platform.sends_messages || platform.transport->position().ranks > 1))
    throw SettingError{std::string{no_predicted_ranks}};
  platform.transport.reset();
  const auto stage =
      std::make_shared<Stage>(wish == "here" ? describe_this_machine(settings) : read_machine_file(wish), 1,
                              settings, platform.environment);
  platform.driver = core::EventLoop::for_this_thread();
  stage->seat(0, platform);
  auto& on_end = platform.predicted.value().on_end;
  on_end = [stage, driver = platform.driver, count = std::move(on_end)](const Statistics& statistics) {
    count(statistics);
    print(stage->prediction(driver->now()));
  };
  core::warn(
      fmt::format("this run is a prediction{}: no kernel runs, and tasks advance only while the program "
                  "waits in a call of the runtime's",
                  platform.simulated_devices.empty() ? ", on CPUs alone" : ""));
  return platform;
}

}  // namespace orrery::api
