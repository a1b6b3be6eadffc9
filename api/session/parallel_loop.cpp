#include "parallel_loop.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <queue>

#include "session.hpp"
#include "trace/recorder.hpp"

namespace orrery::api {
namespace {

/// It uses threads of its own, since a runtime may have no CPU worker, and its workers may be paused.
void run_on_threads(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> others;
  // With both policies, a thread that cannot start, as under ulimit -v, leaves its work to this one.
  while (others.size() + 1 < std::min(threads, count))
    others.push_back(std::async(std::launch::async | std::launch::deferred, drain));
  drain();
  for (auto& other : others) other.get();
}

/// To the models, a call is a task with no operands that has its size as its flops.
double predicted_seconds(const core::Engine& engine, const std::string& name, std::span<const double> sizes,
                         std::size_t threads) {
  core::Node call;
  call.name = name.c_str();
  std::priority_queue<double, std::vector<double>, std::greater<>> idle_at{{}, std::vector<double>(threads)};
  double end = 0;
  for (const double size : sizes) {
    call.flops = size;
    const double own_end = idle_at.top() + engine.cpu_pace()(call);
    idle_at.pop();
    idle_at.push(own_end);
    end = std::max(end, own_end);
  }
  return end;
}

}  // namespace

void run_parallel_loop(Session& session, std::string_view name, std::span<const double> sizes,
                       const std::function<void(std::size_t)>& work, std::source_location site) {
  if (sizes.empty()) return;
  // Each place in the program has a model of its own, which must not depend on where the program was built.
  const std::string subject =
      site.line() == 0
          ? std::string{name}
          : fmt::format("{} ({}:{})", name, std::filesystem::path{site.file_name()}.filename().string(),
                        site.line());
  const core::Engine& engine = session.flow()->engine();
  core::Driver& driver = session.progress_context().driver();
  const auto threads = static_cast<std::size_t>(std::max(session.machine().cores, 1));
  const double start = driver.now();

  if (engine.is_predicted()) {
    const double seconds = predicted_seconds(engine, subject, sizes, threads);
    driver.set_alarm(start + seconds);
    session.progress_context().wait([] { return false; }, seconds);
  } else if (engine.cpu_pace() || engine.cost_model().cpus() == 0) {
    run_on_threads(sizes.size(), threads, work);
  } else {
    run_on_threads(sizes.size(), threads, [&](std::size_t index) {
      const double began = driver.now();
      work(index);
      engine.cost_model().estimator().record(core::Work{subject, sizes[index], nullptr, {}},
                                             engine.workers().front(), {}, driver.now() - began);
    });
  }
  if (core::Recorder* recorder = session.recorder()) recorder->mark(subject, start);
}

}  // namespace orrery::api
