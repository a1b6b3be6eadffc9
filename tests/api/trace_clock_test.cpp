#include <gtest/gtest.h>

#include <array>

#include "progress/event_loop.hpp"
#include "session.hpp"
#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"
#include "support/trace_events.hpp"
#include "transport/simulated_network.hpp"

namespace orrery::testing {
namespace {

/// A host whose clock is ahead.
class SkewedDriver final : public core::Driver {
 public:
  SkewedDriver(std::shared_ptr<core::Driver> inner, double lead) : inner_{std::move(inner)}, lead_{lead} {}

  double now() const override { return inner_->now() + lead_; }
  /// A little late, so that rounding never makes it early.
  void set_alarm(double time) override { inner_->set_alarm(time - lead_ + 1e-9); }
  void start(core::Job job) override { inner_->start(std::move(job)); }
  void stop() override { inner_->stop(); }
  bool wait(core::EventCount& event_count, const std::function<bool()>& done, double seconds) override {
    return inner_->wait(event_count, done, seconds);
  }
  bool inside_step() const override { return inner_->inside_step(); }

 private:
  std::shared_ptr<core::Driver> inner_;
  double lead_;
};

TEST(TraceClocks, AgreeToWithinAFewLatenciesHoweverFarApartTheyAre) {
  constexpr std::array leads{100.0, 0.0, 86'400.0, 100.001, 100.0};
  constexpr double latency = 2e-6;
  const ScratchFolder folder;
  core::EventLoop loop{1};
  mpi::SimulatedNetwork network{leads.size(), {.latency = latency, .jitter = 1}, loop};
  std::array<double, leads.size()> marked_at{};
  loop.run(leads.size(), [&](int rank, std::shared_ptr<core::Driver> driver) {
    api::Platform platform{.transport = network.connect(rank),
                           .driver = std::make_shared<SkewedDriver>(std::move(driver), leads[rank]),
                           .cpu_pace = [](auto&) { return 1e-3; },
                           .environment = {}};
    Runtime runtime{
        std::make_unique<api::Session>(std::move(platform), Settings{.trace = folder.path() / "run.json"})};
    marked_at[rank] = loop.now();
    runtime.mark("here");
  });

  const auto marks = TraceEvents{folder.path() / "run.json"}.of("mark");
  ASSERT_EQ(marks.size(), leads.size());
  std::array<double, leads.size()> origins{};
  for (const auto& mark : marks)
    origins[mark["pid"]] = marked_at[mark["pid"]] - 1e-6 * mark["ts"].get<double>();
  for (const double origin : origins) EXPECT_NEAR(origin, origins[0], 4 * latency);
  EXPECT_NEAR(origins[4], origins[0], 2e-9) << "ranks with one clock need no correction";
}

}  // namespace
}  // namespace orrery::testing
