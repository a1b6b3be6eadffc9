#include "learner.hpp"

#include <gmock/gmock.h>

#include "data/datum.hpp"

namespace orrery::models {
namespace {

struct Declared final : detail::Model {
  std::optional<double> cost(const Worker& worker, int /*variant*/) const noexcept override {
    return worker.model == "fast" ? on_fast : std::nullopt;
  }
  std::optional<double> on_fast;
};

struct LearnerTest : ::testing::Test {
  LearnerTest() {
    datum.bytes = 1000;
    task.name = "kernel";
    task.flops = 2e9;
    task.operands.reset(1);
    task.operands[0] = {&datum, core::Mode::read};
    other.worker.model = "other";
  }

  Declared& declare() {
    auto model = std::make_unique<Declared>();
    Declared& declared = *model;
    task.model = std::move(model);
    return declared;
  }
  void record(std::initializer_list<double> samples) {
    for (const double seconds : samples) learner->record(core::Work{task}, fast, {}, seconds);
  }
  double predict(const core::Hardware& hardware, core::Way way = {}) {
    return learner->predict(core::Work{task}, hardware, way).seconds;
  }
  /// The next run, which finds this one's measurements.
  void restart(core::Calibration calibration = core::Calibration::automatic) {
    learner = std::make_unique<Learner>(merged(learner->measured()), calibration);
  }

  core::Datum datum;
  core::Node task;
  core::Hardware fast{.worker = {.model = "fast"},
                      .flops_per_second = 1e9,
                      .memory_bytes_per_second = 1e8,
                      .reference_flops_per_second = 1e8};
  core::Hardware other = fast;
  std::unique_ptr<Learner> learner = std::make_unique<Learner>();
};

TEST_F(LearnerTest, PredictsByFlopsOrBytesBeforeAnyMeasurement) {
  EXPECT_DOUBLE_EQ(predict(fast), 2);
  task.flops = 0;
  EXPECT_DOUBLE_EQ(predict(fast), 1e-5);
}

TEST_F(LearnerTest, TakesACostFunctionAsAPriorThatMeasurementsReplace) {
  Declared& model = declare();
  model.on_fast = 7;
  model.common_cost = 30;
  EXPECT_EQ(predict(fast), 7);
  EXPECT_DOUBLE_EQ(predict(other), 3);
  record({5, 5, 5, 5});
  EXPECT_EQ(predict(fast), 5);
}

TEST_F(LearnerTest, KeepsTasksApartThatOnlyTheirCostTellsApart) {
  Declared& model = declare();
  model.common_cost = 10;
  record({2, 2, 2, 2});
  model.common_cost = 1000;
  EXPECT_DOUBLE_EQ(predict(fast), 100);
}

TEST_F(LearnerTest, IgnoresTheFirstRunAndOutliers) {
  record({90, 5, 400});
  EXPECT_DOUBLE_EQ(predict(fast), 2);
  record({6});
  EXPECT_EQ(predict(fast), 6);
}

TEST_F(LearnerTest, WantsMoreProofOfAGreatSlowness) {
  record({800, 800, 800, 800, 800, 800, 800});
  EXPECT_DOUBLE_EQ(predict(fast), 2);
  record({800});
  EXPECT_EQ(predict(fast), 800);
}

TEST_F(LearnerTest, FollowsAChangeOfSpeed) {
  for (int i = 0; i < 100; ++i) record({5});
  for (int i = 0; i < 8; ++i) record({1});
  EXPECT_EQ(predict(fast), 1);
}

TEST_F(LearnerTest, KeepsHardwareVariantsWidthsAndSizesApart) {
  record({5, 5, 5, 5});
  EXPECT_DOUBLE_EQ(predict(other), 2);
  EXPECT_DOUBLE_EQ(predict(fast, {.variant = 1}), 2);
  EXPECT_DOUBLE_EQ(predict(fast, {.width = 2}), 1);
  datum.bytes = 2000;
  EXPECT_DOUBLE_EQ(predict(fast), 2);
}

TEST_F(LearnerTest, PredictsANewSizeByARegressionAsFarAsTheCodeletAllows) {
  for (int size = 10; size <= 20; ++size) {
    task.flops = size * 1e9;
    record({1.0 * size * size});
  }
  task.flops = 30e9;
  EXPECT_NEAR(predict(fast), 900, 1);
  task.flops = 100e9;
  EXPECT_DOUBLE_EQ(predict(fast), 100);
  Declared& model = declare();
  model.fit = Fit::power;
  EXPECT_NEAR(predict(fast), 10000, 10);
  model.fit = Fit::none;
  task.flops = 30e9;
  EXPECT_DOUBLE_EQ(predict(fast), 30);
}

TEST_F(LearnerTest, CarriesOverToTheNextRunUnlessThatIsForced) {
  record({5, 5, 5, 5});
  restart();
  EXPECT_EQ(predict(fast), 5);
  EXPECT_TRUE(learner->measured().empty());
  record({5, 5, 5, 5});
  restart(core::Calibration::forced);
  EXPECT_DOUBLE_EQ(predict(fast), 2);
}

TEST_F(LearnerTest, CarriesOverWhatWasTypicalOfTheWholeRunAndNotItsEnd) {
  for (int sample = 0; sample < 500; ++sample) record({sample % 16 == 0 ? 300.0 : 3.0});
  for (int sample = 0; sample < 50; ++sample) record({1});
  EXPECT_DOUBLE_EQ(predict(fast), 1);
  restart();
  EXPECT_DOUBLE_EQ(predict(fast), 3);
}

TEST_F(LearnerTest, LearnsNothingWhenFrozen) {
  record({5, 5, 5, 5});
  restart(core::Calibration::frozen);
  record({1, 1, 1, 1, 1, 1, 1});
  EXPECT_EQ(predict(fast), 5);
  EXPECT_TRUE(learner->measured().empty());
}

TEST_F(LearnerTest, KeepsNothingThatAFileCouldNotHold) {
  declare().terms = {{"n", NAN}};
  record({5, 5, 5, 5});
  EXPECT_TRUE(learner->measured().empty());
}

TEST_F(LearnerTest, FindsALinksLatencyAndBandwidth) {
  const core::Link prior{"wire", 1e-6, 1e9};
  for (int round = 0; round < 5; ++round) {
    for (const std::size_t bytes : {100, 10'000, 1'000'000})
      learner->record(prior, bytes, 2e-5 + static_cast<double>(bytes) / 4e9);
  }
  restart();
  EXPECT_NEAR(learner->predict(prior).latency, 2e-5, 2e-7);
  EXPECT_NEAR(learner->predict(prior).bytes_per_second, 4e9, 4e7);
}

TEST_F(LearnerTest, TakesNoBandwidthFromTinyCopies) {
  const core::Link prior{"wire", 1e-6, 1e9};
  for (int round = 0; round < 9; ++round) learner->record(prior, 8, 2e-5);
  EXPECT_EQ(learner->predict(prior).latency, 2e-5);
  EXPECT_EQ(learner->predict(prior).bytes_per_second, 1e9);
}

}  // namespace
}  // namespace orrery::models
