// `orrery models`, on what real runs have stored.

#include <fmt/format.h>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

class Models : public CommandTest {
 protected:
  /// Each has 56 updates.
  void factor_in_tiles_of(int tile) const {
    report(fmt::format("cholesky --n {} --tile {}", 8 * tile, tile),
           {.environment = {"ORRERY_CUDA=0", "ORRERY_OPENCL=0", "ORRERY_CALIBRATE=force"}});
  }
  Words names() const {
    Words found;
    const Json list = report("models list");
    for (const Json& model : list.at("models")) found.push_back(model.at("name"));
    return found;
  }
  Outcome succeed(const std::string& arguments, const Launch& launch = {}) const {
    Outcome outcome = run(arguments, launch);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }
};

TEST_F(Models, OfAnEmptyHomeAreNoneAndNeedNeitherMpiNorAWorker) {
  const Launch unfit{.environment = {"OMPI_MCA_pml=absent", "ORRERY_CPUS=0", "ORRERY_CUDA=0"}};
  EXPECT_THAT(succeed("models list", unfit).out, HasSubstr("no models in "));
  EXPECT_THAT(succeed("models reset", unfit).out, HasSubstr("removed 0 files"));
  expect_failure("models show dgemm", 2, "it has none");
  EXPECT_FALSE(fs::exists(folder / "home"));
}

TEST_F(Models, NeedAHome) {
  expect_failure("models list", 2, "ORRERY_HOME",
                 {.environment = {"ORRERY_HOME=", "HOME", "XDG_CACHE_HOME"}});
}

TEST_F(Models, AreListedShownAndPlottedAfterRuns) {
  for (const int tile : {16, 32, 64, 96}) factor_in_tiles_of(tile);
  EXPECT_THAT(names(), IsSupersetOf({"dgemm", "dpotrf", "dsyrk", "dtrsm"}));
  EXPECT_THAT(succeed("models list").out, HasSubstr("\ndgemm "));

  const Json series = report("models show dgemm").at("series").at(0);
  ASSERT_EQ(series.at("points").size(), 4);
  const Json& first = series.at("points").at(0);
  EXPECT_EQ(first.at("size"), 2 * 16 * 16 * 16);
  EXPECT_EQ(first.at("operand_bytes"), Json({2048, 2048, 2048}));
  EXPECT_THAT(first.at("seconds").get<std::vector<double>>(),
              AllOf(Not(IsEmpty()), testing::Each(testing::Gt(0))));
  ASSERT_FALSE(series.at("fit").is_null());

  const std::string error = fmt::format("median error {:.1f}%", 100 * series["fit"]["error"].get<double>());
  EXPECT_THAT(succeed("models show dgemm").out, AllOf(HasSubstr(error), HasSubstr("n = 8192,")));
  EXPECT_EQ(succeed("models plot dgemm").out, "wrote dgemm.svg\n");
  EXPECT_THAT(text_of("dgemm.svg"), AllOf(HasSubstr(error), HasSubstr("<circle"), HasSubstr("<polyline")));
  EXPECT_EQ(succeed("models plot dgemm -o other").out, "");
  EXPECT_EQ(text_of("other"), text_of("dgemm.svg"));
  expect_failure("models plot dgemm --output absent/other", 2, "its folder does not exist");
}

TEST_F(Models, ThatAreUnknownAreToldThoseThatExist) {
  factor_in_tiles_of(8);
  for (const std::string action : {"show", "plot", "reset"}) {
    expect_failure("models " + action + " gemm", 2, "the models are dgemm, dgemm_thin, dpotrf, dsyrk");
    expect_failure("models " + action + " -- -\033[2J", 2, "there is no model '-\\x1b[2J'");
  }
  EXPECT_FALSE(fs::exists(folder / "gemm.svg"));
}

TEST_F(Models, AreResetOneByOneOrAll) {
  factor_in_tiles_of(8);
  succeed("models reset dgemm");
  EXPECT_THAT(names(), AllOf(Contains("dsyrk"), Not(Contains("dgemm"))));
  succeed("models reset");
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(Models, ThatAreDamagedAreLeftOutWithAWarningUntilReset) {
  factor_in_tiles_of(8);
  for (const auto& entry : fs::recursive_directory_iterator{folder / "home"}) {
    if (entry.path().filename().native().starts_with("dgemm.")) fs::resize_file(entry, 20);
  }
  const Outcome list = succeed("models list");
  EXPECT_THAT(list.messages(), ElementsAre(HasSubstr("dgemm")));
  EXPECT_THAT(list.out, AllOf(HasSubstr("dsyrk"), Not(HasSubstr("dgemm "))));
  succeed("models reset dgemm");
  EXPECT_THAT(names(), Contains("dsyrk"));
}

}  // namespace
}  // namespace orrery::cli
