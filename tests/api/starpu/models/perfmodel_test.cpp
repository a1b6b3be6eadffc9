#include <array>
#include <cmath>

#include "helpers.hpp"

namespace orrery::testing {
namespace {

using ::testing::IsSubstring;

class StarpuPerfmodel : public StarpuTest {
 protected:
  static starpu_perfmodel_arch* cpu() { return starpu_worker_get_perf_archtype(0, STARPU_NMAX_SCHED_CTXS); }

  void supply(std::uint32_t bytes, double microseconds) {
    LightTask light_task{codelet, bytes};
    starpu_perfmodel_update_history_n(&model, &light_task.task, cpu(), 0, 0, microseconds, 10);
  }
  double expected(std::uint32_t bytes) {
    LightTask light_task{codelet, bytes};
    return starpu_task_expected_length(&light_task.task, cpu(), 0);
  }
  void restart() {
    starpu_shutdown();
    ASSERT_EQ(starpu_init(&conf), 0);
  }
  static std::string xml(starpu_perfmodel& shown) {
    return printed_by([&](FILE* output) { starpu_perfmodel_dump_xml(output, &shown); });
  }

  starpu_perfmodel model{.type = STARPU_HISTORY_BASED, .symbol = "probe"};
  starpu_codelet codelet{.cpu_funcs = {nothing}, .nbuffers = 1, .modes = {STARPU_W}, .model = &model};
};

TEST_F(StarpuPerfmodel, AHistoryIsKeptForEachSizeAndOutlivesTheRun) {
  supply(100, 250);
  supply(200, 40);
  restart();
  EXPECT_NEAR(expected(100), 250, 1e-6);
  EXPECT_NEAR(expected(200), 40, 1e-6);

  LightTask light_task{codelet, 200};
  const std::uint32_t footprint = starpu_task_footprint(&model, &light_task.task, cpu(), 0);
  EXPECT_NEAR(starpu_perfmodel_history_based_expected_perf(&model, cpu(), footprint), 40, 1e-6);
  EXPECT_TRUE(std::isnan(starpu_perfmodel_history_based_expected_perf(&model, cpu(), footprint + 1)));
}

TEST_F(StarpuPerfmodel, ARegressionReachesSizesThatWereNotMeasured) {
  model.type = STARPU_NL_REGRESSION_BASED;
  for (std::uint32_t bytes = 16; bytes <= 1024; bytes *= 2) supply(bytes, 50 + 0.01 * bytes * bytes);
  restart();
  EXPECT_NEAR(expected(10000), 1e6 + 50, 1e4);
  EXPECT_PRED_FORMAT2(IsSubstring, "<nl_regression", xml(model));
}

TEST_F(StarpuPerfmodel, TheProgramsSizeIsTheBaseOfARegression) {
  model.type = STARPU_REGRESSION_BASED;
  model.size_base = [](starpu_task* task, unsigned) { return starpu_data_get_size(task->handles[0]) % 1000; };
  for (const std::uint32_t bytes : {10, 20, 40, 80}) supply(bytes, 3.0 * bytes);
  restart();
  EXPECT_NEAR(expected(7300), 900, 9);
}

TEST_F(StarpuPerfmodel, TheProgramsFootprintTellsTasksApart) {
  model.footprint = [](starpu_task* task) {
    return starpu_hash_crc32c_be(task->priority, starpu_task_data_footprint(task));
  };
  LightTask light_task{codelet, 8};
  for (const int priority : {1, 2}) {
    light_task.task.priority = priority;
    starpu_perfmodel_update_history_n(&model, &light_task.task, cpu(), 0, 0, 70 * priority, 10);
  }
  light_task.task.priority = 1;
  EXPECT_NEAR(starpu_task_expected_length(&light_task.task, cpu(), 0), 70, 1e-6);
}

TEST_F(StarpuPerfmodel, AMultipleRegressionFindsTheCoefficientOfEachProduct) {
  std::array names{"M", "N"};
  std::array<unsigned, 2> first{2, 1};
  std::array<unsigned, 2> second{0, 1};
  std::array combinations{first.data(), second.data()};
  std::array<int, 2> values{};
  model = {.type = STARPU_MULTIPLE_REGRESSION_BASED,
           .symbol = "products",
           .parameters =
               [](starpu_task* task, double* parameters) {
                 std::copy_n(reinterpret_cast<int*>(STARPU_VECTOR_GET_PTR(task->interfaces[0])), 2,
                             parameters);
               },
           .parameters_names = names.data(),
           .nparameters = 2,
           .combinations = combinations.data(),
           .ncombinations = 2};
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->destroy = 0;
  starpu_vector_data_register(&task->handles[0], STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(values.data()),
                              2, sizeof(int));
  for (int i = 0; i < 25; ++i) {
    const auto [m, n] = values = {1 + i / 5, 1 + i % 5};
    starpu_perfmodel_update_history(&model, task, cpu(), 0, 0, 20 + 3.0 * m * m * n + 7 * n);
  }
  values = {10, 20};
  EXPECT_NEAR(starpu_task_expected_length(task, cpu(), 0), 6160, 60);
  EXPECT_PRED_FORMAT2(IsSubstring, "name=\"M^2*N\"", xml(model));
  starpu_data_unregister(task->handles[0]);
  starpu_task_destroy(task);
}

TEST_F(StarpuPerfmodel, ACostFunctionStandsInForAHistoryUntilThereIsOne) {
  starpu_perfmodel_set_per_devices_cost_function(
      &model, 0, [](starpu_task*, starpu_perfmodel_arch*, unsigned) { return 123.0; }, STARPU_CPU_WORKER, 0,
      1, -1);
  EXPECT_NEAR(expected(8), 123, 1e-6);
  supply(8, 77);
  EXPECT_NEAR(expected(8), 77, 1e-6);
}

TEST_F(StarpuPerfmodel, DeclaredCostsAreBelievedWhateverIsMeasured) {
  model.type = STARPU_PER_ARCH;
  model.arch_cost_function = [](starpu_task*, starpu_perfmodel_arch* arch, unsigned) {
    return arch->devices[0].type == STARPU_CPU_WORKER ? 500.0 : 1.0;
  };
  supply(8, 77);
  EXPECT_NEAR(expected(8), 500, 1e-6);

  model = {.type = STARPU_PER_WORKER,
           .worker_cost_function = [](starpu_task*, unsigned worker, unsigned) { return 10.0 + worker; }};
  LightTask light_task{codelet, 8};
  EXPECT_EQ(starpu_task_worker_expected_length(&light_task.task, 2, 0, 0), 12);
  codelet.model = &starpu_perfmodel_nop;
  EXPECT_NEAR(expected(8), 1, 1e-6);
}

TEST_F(StarpuPerfmodel, TasksThatRunFeedTheModelUnderItsSymbol) {
  conf.calibrate = 2;
  restart();
  codelet.cpu_funcs[0] = [](void**, void*) { starpu_usleep(1000); };
  LightTask light_task{codelet, 64};
  for (int i = 0; i < 10; ++i)
    ASSERT_EQ(starpu_task_insert(&codelet, STARPU_W, light_task.task.handles[0], 0), 0);
  starpu_task_wait_for_all();
  EXPECT_GE(expected(64), 1000);
}

TEST_F(StarpuPerfmodel, AStoredModelIsLoadedBySymbolOrPathWithNoRuntime) {
  supply(100, 250);
  starpu_shutdown();
  EXPECT_EQ(printed_by(starpu_perfmodel_list), "probe\n");
  std::array<char, 512> path{};
  starpu_perfmodel_get_model_path("probe", path.data(), path.size());
  EXPECT_TRUE(std::string{path.data()}.starts_with(home.path().string()));

  starpu_perfmodel by_symbol{};
  starpu_perfmodel by_path{};
  EXPECT_EQ(starpu_perfmodel_load_symbol("other", &by_symbol), 1);
  ASSERT_EQ(starpu_perfmodel_load_symbol("probe", &by_symbol), 0);
  ASSERT_EQ(starpu_perfmodel_load_file(path.data(), &by_path), 0);
  EXPECT_STREQ(by_path.symbol, "probe");
  EXPECT_PRED_FORMAT2(IsSubstring, "size=\"100\" flops=\"0.000000e+00\" mean=\"2.500000e+02\"", xml(by_path));
  EXPECT_EQ(xml(by_symbol), xml(by_path));
  EXPECT_EQ(starpu_perfmodel_unload_model(&by_symbol) + starpu_perfmodel_unload_model(&by_path), 0);
}

TEST_F(StarpuPerfmodel, AllCoresAreOneArchitecture) {
  EXPECT_EQ(starpu_worker_get_perf_archtype(2, 0), cpu());
  EXPECT_EQ(starpu_perfmodel_arch_comb_fetch(starpu_perfmodel_arch_comb_get(1, cpu()->devices)), cpu());
  std::array<char, 32> name{};
  starpu_perfmodel_get_arch_name(cpu(), name.data(), name.size(), 1);
  EXPECT_STREQ(name.data(), "cpu0_impl1");
}

}  // namespace
}  // namespace orrery::testing
