// Our files under a locale that the program has chosen.

#include <gmock/gmock.h>

#include <clocale>
#include <cstdlib>
#include <locale>

#include <orrery/predict.hpp>

#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulation.hpp"

namespace orrery::testing {
namespace {

/// The parameter names a locale: German has a decimal comma, and Pashto a decimal mark of two bytes.
class OtherLocale : public ::testing::TestWithParam<std::string> {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe, bugprone-command-processor): no other thread exists yet.
  void SetUp() override {
    const std::string name = GetParam() + ".UTF-8";
    const std::string compile =
        "localedef -f UTF-8 -i " + GetParam() + " " + (scratch.path() / name).native();
    if (std::system(compile.c_str()) != 0) GTEST_SKIP() << "localedef cannot make " << name;
    setenv("LOCPATH", scratch.path().c_str(), 1);
    std::locale::global(std::locale{name});
    unsetenv("LOCPATH");
    ASSERT_STRNE(std::localeconv()->decimal_point, ".");
  }
  // NOLINTEND(concurrency-mt-unsafe, bugprone-command-processor)
  void TearDown() override { std::locale::global(std::locale::classic()); }

  ScratchFolder scratch;
};

TEST_P(OtherLocale, ChangesNoModelMachineFileOrTrace) {
  static constexpr Codelet<Out<Numbers>> work{.name = "work", .cpu = [](auto) {}};
  const std::filesystem::path trace = scratch.path() / "trace.json";
  simulate({{.settings = {.policy = "dmdas", .home = scratch.path(), .trace = trace},
             .cpu_pace = [](auto&) { return 1.5; }}},
           [](Runtime& runtime, auto&) {
             for (int i = 0; i < 40; ++i) runtime.submit(work(runtime.create<Numbers>({1000})));
           });
  EXPECT_THAT(text_of(trace), ::testing::ContainsRegex(R"("dur":1500000\.)"));

  std::ofstream{scratch.path() / "machine.json"} << R"({"cpu": {"model": "simulated core", "gflops": 2.5}})";
  const MachineDescription machine = read_machine_file(scratch.path() / "machine.json");
  EXPECT_EQ(machine.core.flops_per_second, 2.5e9);
  const auto once = [](Runtime& runtime) { runtime.submit(work(runtime.create<Numbers>({1000}))); };
  EXPECT_NEAR(predict(machine, 1, once, {.home = scratch.path()}).seconds, 1.5, 0.01);
}

INSTANTIATE_TEST_SUITE_P(Program, OtherLocale, ::testing::Values("de_DE", "ps_AF"));

}  // namespace
}  // namespace orrery::testing
