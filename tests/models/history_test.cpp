#include "history.hpp"

#include <gtest/gtest.h>

#include "data/datum.hpp"

namespace orrery::models {
namespace {

struct HistoryTest : ::testing::Test {
  HistoryTest() {
    datum.bytes = 1000;
    task.name = "kernel";
    task.flops = 2e6;
    task.operands.reset(1);
    task.operands[0] = {&datum, core::Mode::read};
  }
  void record(std::initializer_list<double> samples) {
    for (const double seconds : samples) history.record(task, fast, seconds);
  }

  core::Datum datum;
  core::Node task;
  core::Hardware fast{.worker = {.model = "fast"}, .flops_per_second = 1e9, .memory_bytes_per_second = 1e8};
  History history;
};

TEST_F(HistoryTest, PredictsByFlopsOrBytesBeforeAnyMeasurement) {
  EXPECT_DOUBLE_EQ(history.predict(task, fast), 2e-3);
  task.flops = 0;
  EXPECT_DOUBLE_EQ(history.predict(task, fast), 1e-5);
}

TEST_F(HistoryTest, IgnoresTheFirstRunAndOutliers) {
  record({90, 5, 400});
  EXPECT_DOUBLE_EQ(history.predict(task, fast), 2e-3);
  record({6});
  EXPECT_EQ(history.predict(task, fast), 6);
}

TEST_F(HistoryTest, FollowsAChangeOfSpeed) {
  for (int i = 0; i < 100; ++i) record({5});
  for (int i = 0; i < 8; ++i) record({1});
  EXPECT_EQ(history.predict(task, fast), 1);
}

TEST_F(HistoryTest, KeepsHardwareAndSizesApart) {
  record({5, 5, 5, 5});
  core::Hardware other = fast;
  other.worker.model = "other";
  EXPECT_DOUBLE_EQ(history.predict(task, other), 2e-3);
  datum.bytes = 2000;
  EXPECT_DOUBLE_EQ(history.predict(task, fast), 2e-3);
}

TEST_F(HistoryTest, CarriesOverToTheNextRun) {
  record({5, 5, 5, 5});
  History next{history.changed()};
  EXPECT_EQ(next.predict(task, fast), 5);
  EXPECT_TRUE(next.changed().empty());
}

}  // namespace
}  // namespace orrery::models
