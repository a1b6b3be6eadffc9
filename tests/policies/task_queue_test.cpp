#include "task_queue.hpp"

#include <gtest/gtest.h>

#include <array>
#include <climits>

namespace orrery::policies {
namespace {

TEST(TaskQueue, GivesTheHighestPriorityFirstAndThenTheOldest) {
  constexpr std::array priorities{0, INT_MIN, 0, INT_MAX, -1};
  std::array<core::Node, priorities.size()> tasks;
  TaskQueue queue;
  for (const std::size_t i : {2, 4, 1, 0, 3}) {
    tasks[i].serial = i;

    tasks[i].places = core::on_cpus;
    queue.push(tasks[i], priorities[i]);
  }
  EXPECT_EQ(queue.pop(core::place_of(core::WorkerId{1}, 1)), nullptr);
  for (const std::size_t i : {3, 0, 2, 4, 1}) {
    EXPECT_EQ(queue.first_urgency(core::on_cpus), priorities[i]);
    EXPECT_EQ(queue.pop(core::on_cpus), &tasks[i]);
  }
  EXPECT_EQ(queue.pop(core::on_cpus), nullptr);
}

}  // namespace
}  // namespace orrery::policies
