#include "buckets.hpp"

#include <gtest/gtest.h>

#include <array>

#include "memory/memories.hpp"

namespace orrery::testing {
namespace {

using core::WorkerId;

constexpr WorkerId cpu{0};
constexpr WorkerId gpu{1};
constexpr core::Places anywhere = 3;

/// Both kinds take from buckets 0 and 1, in opposite orders. At bucket 1 the core is three times slower.
class BucketsTest : public ::testing::Test {
 protected:
  BucketsTest() { serve({{cpu, gpu}, anywhere, 1}); }

  void serve(const core::Takers& takers) {
    core::NodeList waiting;
    policy.set_takers(takers, waiting);
    while (core::Node* task = waiting.pop()) policy.push(*task, WorkerId::none);
  }

  core::Node* push(int bucket, core::Places places = anywhere) {
    core::Node& task = tasks.emplace_back();
    task.priority = bucket;
    task.places = places;
    policy.push(task, WorkerId::none);
    return &task;
  }

  std::array<core::Hardware, 2> workers{{{}, {.worker = {.kind = DeviceKind::cuda}}}};
  core::Memories memories{{}, std::nullopt, {}};
  core::CostModel cost_model{workers, 1, memories.directory, nullptr};
  policies::Buckets policy{{.preferences = {{DeviceKind::cpu, {0, 1}}, {DeviceKind::cuda, {1, 0}}},
                            .buckets = {{1, {DeviceKind::cuda, {{DeviceKind::cpu, 3}}}}}},
                           {cost_model, nullptr}};
  std::deque<core::Node> tasks;
};

TEST_F(BucketsTest, EachKindFollowsItsOwnOrder) {
  const core::Node* first = push(0);
  const core::Node* second = push(0);
  const core::Node* accelerated = push(1);
  EXPECT_EQ(policy.pop(gpu), accelerated);
  EXPECT_EQ(policy.pop(cpu), first);
  EXPECT_EQ(policy.pop(gpu), second);
}

TEST_F(BucketsTest, ASlowWorkerHelpsOnlyWithABacklog) {
  const core::Node* first = push(1);
  push(1);
  EXPECT_FALSE(policy.has_work(cpu));
  push(1);
  EXPECT_EQ(policy.pop(cpu), first);
  EXPECT_EQ(policy.pop(cpu), nullptr);
}

TEST_F(BucketsTest, NoTaskIsLeftToWorkersThatWouldNeverTakeIt) {
  const core::Node* without_kernel = push(1, core::on_cpus);
  EXPECT_EQ(policy.pop(cpu), without_kernel);
  const core::Node* unplanned = push(7);
  EXPECT_EQ(policy.pop(cpu), unplanned);
  const core::Node* abandoned = push(1);
  serve({{cpu}, core::on_cpus, 1});
  EXPECT_EQ(policy.pop(cpu), abandoned);
}

}  // namespace
}  // namespace orrery::testing
