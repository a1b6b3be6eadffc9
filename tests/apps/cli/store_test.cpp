// The model store as jobs meet it: shared, damaged or unwritable.

#include <memory>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* job = "cholesky --n 64 --tile 8";

class SharedHome : public CommandTest {
 protected:
  /// With one worker that times every task, each run measures equally many.
  static Launch measuring() {
    return {.environment = {"ORRERY_CPUS=1", "ORRERY_CUDA=0", "ORRERY_OPENCL=0", "ORRERY_CALIBRATE=force"}};
  }
  int measured_updates() const {
    return report("models show dgemm").at("series").at(0).at("points").at(0).at("count");
  }
};

TEST_F(SharedHome, LosesNoSamplesOfSixJobsAtOnce) {
  report(job, measuring());
  const int of_one_job = measured_updates();
  ASSERT_GT(of_one_job, 0);

  constexpr int jobs = 6;
  for (int round = 1; round <= 2; ++round) {
    std::vector<std::unique_ptr<Process>> running;
    for (int index = 0; index < jobs; ++index) {
      // Each has a session folder of its own, since Open MPI races to create and remove a shared one.
      const fs::path own = folder / std::to_string(index);
      fs::create_directory(own);
      Launch launch = measuring();
      launch.environment.push_back("OMPI_MCA_orte_tmpdir_base=" + own.native());
      running.emplace_back(new Process{start(job, launch, own / "stderr")});
    }
    for (const auto& process : running) EXPECT_EQ(process->wait(), 0);
    for (int index = 0; index < jobs; ++index)
      EXPECT_THAT(Outcome{.err = text_of(std::to_string(index) + "/stderr")}.messages(), testing::IsEmpty());
    EXPECT_EQ(measured_updates(), (1 + round * jobs) * of_one_job);
  }
}

class BrokenHome : public RanksTest {
 protected:
  void expect_one_warning(const Launch& launch, const std::string& about, const Json& right) const {
    const Outcome outcome = run(std::string{job} + " --json", launch);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.messages(), ElementsAre(HasSubstr(about)));
    EXPECT_NEAR(Json::parse(outcome.out).at("logdet").get<double>(), right.at("logdet").get<double>(), 1e-10);
  }
};

TEST_P(BrokenHome, WithDamagedFilesCostsOneWarning) {
  const Json right = report(job, {.environment = {"ORRERY_CALIBRATE=force"}});
  for (const auto& entry : fs::recursive_directory_iterator{folder / "home"}) {
    if (entry.is_regular_file()) fs::resize_file(entry, entry.file_size() / 2);
  }
  expect_one_warning(launch(), folder / "home", right);
}

TEST_P(BrokenHome, ThatCannotBeWrittenCostsOneWarning) {
  const Json right = report(job);
  // Permissions would not stop root.
  file_with("", "plain");
  expect_one_warning(launch({"ORRERY_HOME=plain/home"}), "plain/home", right);
}

INSTANTIATE_TEST_SUITE_P(Command, BrokenHome, testing::Values(0, 3), RanksTest::name_of);

}  // namespace
}  // namespace orrery::cli
