#include <array>
#include <cmath>
#include <random>

#include "helpers.hpp"

namespace orrery::testing {
namespace {

using ::testing::IsSubstring;

class StarpuBound : public StarpuTest {
 protected:
  using Milliseconds = std::array<double, 3>;

  /// Empty tasks that claim to take these times on the three workers.
  void submit(int count, Milliseconds times) {
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(starpu_task_insert(&codelet, STARPU_VALUE, &times, sizeof times, 0), 0);
  }

  static std::pair<double, double> bounds() {
    starpu_task_wait_for_all();
    starpu_bound_stop();
    std::pair<double, double> result;
    starpu_bound_compute(&result.first, &result.second, 1);
    return result;
  }

  static double cost(starpu_task* task, unsigned worker, unsigned /*implementation*/) {
    Milliseconds times{};
    starpu_codelet_unpack_args(task->cl_arg, &times);
    return times.at(worker) * 1e3;
  }

  starpu_perfmodel model{.type = STARPU_PER_WORKER, .worker_cost_function = cost, .symbol = "claim"};
  starpu_codelet codelet{.cpu_funcs = {nothing}, .model = &model};
};

TEST_F(StarpuBound, EqualWorkersShareTheRecordedTasksAlone) {
  submit(5, {100, 100, 100});
  starpu_bound_start(0, 0);
  submit(4, {6, 6, 6});
  starpu_bound_stop();
  submit(5, {100, 100, 100});
  const auto [divisible, whole] = bounds();
  EXPECT_NEAR(divisible, 8, 1e-6);
  EXPECT_NEAR(whole, 12, 1e-6);
}

TEST_F(StarpuBound, AFastWorkerTakesWhatItSpeedsUpMost) {
  starpu_bound_start(0, 0);
  submit(10, {10, 10, 1});
  submit(20, {2, 2, 1});
  // The fast one takes the first ten and x more: 10 + x = (20 - x) * 2 / 2.
  EXPECT_NEAR(bounds().first, 15, 1e-6);
}

// By duality the bound is the most, over prices for the workers' time, of the cheapest cost of all tasks.
TEST_F(StarpuBound, ThreeDifferentWorkersAgreeWithASearchOverPrices) {
  std::mt19937 random{1};
  std::vector<Milliseconds> tasks(40);
  starpu_bound_start(0, 0);
  for (Milliseconds& times : tasks) {
    for (double& time : times) time = static_cast<double>(1 + random() % 30);
    submit(1, times);
  }
  constexpr int steps = 200;
  double best = 0;
  for (int a = 0; a <= steps; ++a) {
    for (int b = 0; a + b <= steps; ++b) {
      double sum = 0;
      for (const auto& [x, y, z] : tasks) sum += std::min({a * x, b * y, (steps - a - b) * z}) / steps;
      best = std::max(best, sum);
    }
  }
  const double bound = bounds().first;
  EXPECT_GE(bound, best - 1e-6);
  EXPECT_LE(bound, best * 1.005);
}

TEST_F(StarpuBound, APinnedTaskCountsOnItsWorkerInEachFormat) {
  starpu_bound_start(0, 0);
  Milliseconds times{1, 4, 1};
  for (int i = 0; i < 2; ++i)
    starpu_task_insert(&codelet, STARPU_VALUE, &times, sizeof times, STARPU_EXECUTE_ON_WORKER, 1, 0);
  EXPECT_NEAR(bounds().first, 8, 1e-6);
  EXPECT_PRED_FORMAT2(IsSubstring, "worker1: +4 w1t0 -tmax <= 0;\nworker2: -tmax <= 0;\ntasks0: +w1t0 = 2;",
                      printed_by(starpu_bound_print_lp));
  EXPECT_PRED_FORMAT2(IsSubstring, " w1t0 worker1 4 tasks0 1\nRHS\n rhs tasks0 2\n",
                      printed_by(starpu_bound_print_mps));
  EXPECT_PRED_FORMAT2(IsSubstring, "less than 8 ms",
                      printed_by([](FILE* output) { starpu_bound_print(output, 0); }));
}

TEST_F(StarpuBound, TheDrawingHasTheEdgesOfDataAndTags) {
  starpu_codelet step{.cpu_funcs = {nothing}, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = "step"};
  starpu_data_handle_t handle = nullptr;
  starpu_variable_data_register(&handle, -1, 0, 8);
  starpu_bound_start(1, 0);
  starpu_task_insert(&step, STARPU_W, handle, 0);
  starpu_task_insert(&step, STARPU_R, handle, STARPU_TAG, starpu_tag_t{5}, 0);
  starpu_tag_declare_deps(6, 1, starpu_tag_t{5});
  starpu_task_insert(&step, STARPU_TAG, starpu_tag_t{6}, 0);
  EXPECT_GT(bounds().first, 0);
  starpu_data_unregister(handle);
  EXPECT_PRED_FORMAT2(IsSubstring, "task_2 [label=\"step\"];\n  task_1 -> task_2;\n  task_0 -> task_1;\n}",
                      printed_by(starpu_bound_print_dot));
}

}  // namespace
}  // namespace orrery::testing
