#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

struct PredictCommand : CommandTest {
  void SetUp() override {
    CommandTest::SetUp();
    file_with(R"({"cores": 4, "memory_gib": 1, "cpu": {"gflops": 10},
                  "network": {"latency_us": 2, "gbytes_per_second": 10}})",
              "m.json");
  }

  static Launch launch() { return {.environment = {"ORRERY_CPUS"}}; }
};

TEST_F(PredictCommand, GivesTheRateOfADescribedMachineAndAllocatesNoMatrix) {
  // Too little memory for the matrices, but enough for the copies of a panel.
  file_with(R"({"cores": 4, "memory_gib": 16, "cpu": {"gflops": 10},
                "network": {"latency_us": 2, "gbytes_per_second": 10}})",
            "m.json");
  const Outcome outcome =
      run("predict gemm --n 65536 --tile 4096 --ranks 4 --machine m.json --json", launch());
  const Json predicted = Json::parse(outcome.out);
  EXPECT_EQ(predicted["simulated"], true);
  EXPECT_NEAR(predicted["gflops"], 4 * 4 * 10, 4);
  EXPECT_NEAR(predicted["seconds"].get<double>() * predicted["gflops"].get<double>(), 0x1p49 / 1e9, 1);
  EXPECT_EQ(predicted["bytes_sent"], std::uint64_t{2 * 8} << 32);
  EXPECT_GE(predicted["peak_bytes_per_rank"], std::uint64_t{3 * 8 / 4} << 32);
  EXPECT_EQ(predicted["fits_memory"], false);
  EXPECT_EQ(predicted["unmeasured"], 1);
  EXPECT_LT(outcome.peak_bytes, 500U << 20);
}

TEST_F(PredictCommand, PlansAndSendsAsARealRunDoes) {
  if (!has_mpirun()) GTEST_SKIP() << "this needs mpirun";
  const std::string problem = "cholesky --n 1200 --tile 100 --distribution symmetric";
  const Json ran = report(problem, {3, {"ORRERY_CUDA=0"}});
  const Json predicted = report("predict " + problem + " --ranks 3", {.environment = {"ORRERY_CUDA=0"}});
  for (const char* key : {"n", "ranks", "tile", "distribution", "policy", "messages"})
    EXPECT_EQ(predicted[key], ran[key]) << key;
  EXPECT_LT(predicted["unmeasured"], 0.05);
}

TEST_F(PredictCommand, MarksTheBestOfSeveralChoices) {
  const std::string arguments = "predict cholesky --n 8192 --ranks 1,4 --tile 256,4096 --machine m.json";
  const Json predicted = report(arguments, launch());
  EXPECT_EQ((Json{predicted["ranks"], predicted["tile"]}), (Json{4, 256}));
  ASSERT_EQ(predicted["choices"].size(), 4U);
  for (const Json& choice : predicted["choices"])
    EXPECT_EQ(choice["best"], choice["seconds"] == predicted["seconds"]);
  EXPECT_THAT(
      run(arguments, launch()).out,
      AllOf(HasSubstr("simulated"), ContainsRegex("4 +4 +256 [^\n]* best"), HasSubstr("no measurement")));
}

TEST_F(PredictCommand, WritesATraceThatIsLabelledSimulated) {
  const Json predicted =
      report("predict cholesky --n 4096 --ranks 6 --machine m.json --trace run.json", launch());
  const Json judged = report("report run.json");
  EXPECT_EQ(judged["simulated"], true);
  EXPECT_NEAR(judged["seconds"], predicted["seconds"], 1e-4);
  EXPECT_EQ(judged["figures"]["message_bytes"], predicted["bytes_sent"]);
}

TEST_F(PredictCommand, FollowsTheSettingsWithinWhatTheMachineHas) {
  const std::string arguments = "predict gemm --n 8192 --tile 512 --machine m.json";
  const auto with = [&](const Words& environment) { return report(arguments, {.environment = environment}); };
  const Json crowded = with({"ORRERY_CPUS=16"});
  EXPECT_NEAR(crowded["gflops"], 4 * 10, 2);
  EXPECT_THAT(crowded["caveats"].dump(), HasSubstr("16 workers share the 4 cores"));

  const Json spilling = with({"ORRERY_HOST_MEMORY=64M", "ORRERY_TRACE=real.json"});
  EXPECT_EQ(spilling["peak_bytes_per_rank"], 64 << 20);
  EXPECT_EQ(spilling["fits_memory"], true);
  EXPECT_THAT(spilling["caveats"].dump(), HasSubstr("spill"));
  EXPECT_FALSE(std::filesystem::exists(folder / "real.json"));

  file_with(R"({"cpu": {"gflops": 1}, "gpus": {"count": 4, "gflops": 100, "memory_gib": 8}})", "m.json");
  for (const int gpus : {1, 2})
    EXPECT_NEAR(with({"ORRERY_CPUS=0", "ORRERY_CUDA=" + std::to_string(gpus)})["gflops"], 100 * gpus,
                10 * gpus);
}

TEST_F(PredictCommand, RefusesBadInput) {
  expect_failure("predict lu --n 100", 2, "lu");
  expect_failure("predict gemm", 2, "--n");
  expect_failure("predict gemm --n 100 --ranks 2,0", 2, "positive whole number");
  expect_failure("predict gemm --n 100 --ranks 5000", 2, "at most 4096 ranks");
  expect_failure("predict gemm --n 100 --ranks 4,6 --grid 2x2", 2, "needs 4 ranks");
  expect_failure("predict gemm --n 100000 --tile 10", 2, "give a larger --tile");
  expect_failure("predict gemm --n 100 --ranks 1,2 --trace run.json", 2, "for one run");
  expect_failure("predict gemm --n 100 --machine m.json --trace ./m.json", 2, "would overwrite");
  expect_failure("predict gemm --n 100 --machine absent.json", 2, "No such file");
  expect_failure("gemm --n 100", 2, "use orrery predict", {.environment = {"ORRERY_PREDICT=here"}});
}

}  // namespace
}  // namespace orrery::cli
