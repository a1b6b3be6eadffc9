#include "apps/cli/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* no_mpirun = "this needs a build with MPI, and mpirun in PATH";

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream{text};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Words env_arguments(const Words& wanted, const fs::path& folder) {
  // Open MPI may start more ranks than there are cores, also as root, and uses only shared memory.
  Words set{"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
            "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_btl=self,vader",
            // Open MPI 5's default is a file larger than the tests of a full disk allow.
            "OMPI_MCA_btl_sm_segment_size=4194304", "OMPI_MCA_pml=ob1", "OMPI_MCA_ess_singleton_isolated=1",
            // Launches that share a session folder race to create and remove it.
            "OMPI_MCA_orte_tmpdir_base=" + folder.native(), "OPENBLAS_NUM_THREADS=1",
            "ORRERY_HOME=" + (folder / "home").native()};
  Words unset;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=').front();
    if (name.starts_with("ORRERY_") && name != "ORRERY_CPUS") unset.push_back("--unset=" + name);
  }
  for (const std::string& entry : wanted)
    entry.find('=') != std::string::npos ? set.push_back(entry) : unset.push_back("--unset=" + entry);
  unset.insert(unset.end(), set.begin(), set.end());
  return unset;
}

}  // namespace

Words Outcome::messages() const {
  Words lines = split(err, '\n');
  // Whether the ranks outnumber the cores depends on the host.
  std::erase_if(lines, [](const std::string& line) {
    return !line.starts_with("orrery: ") || line.find("ranks of one host share") != std::string::npos;
  });
  return lines;
}

Process CommandTest::start(const Words& wrapper, const std::string& arguments, const Launch& launch,
                           const fs::path& err) const {
  Words command;
  if (launch.ranks > 0)
    command = {"mpirun", "-np", std::to_string(launch.ranks), "--bind-to", launch.binding};
  command.insert(command.end(), wrapper.begin(), wrapper.end());
  const char* given = std::getenv("TEST_ORRERY");
  command.push_back(fs::absolute(given != nullptr ? given : BUILT_COMMAND));
  std::ranges::copy(split(arguments, ' '), std::back_inserter(command));
  return {env_arguments(launch.environment, folder), command, folder, folder / "stdout", err};
}

Process CommandTest::start(const std::string& arguments, const Launch& launch, const fs::path& err) const {
  return start({}, arguments, launch, err);
}

Outcome CommandTest::run(const std::string& arguments, const Launch& launch) const {
  // mpirun tells only the first failure, so each rank records its own status.
  fs::remove(folder / "statuses");
  const std::string script = fmt::format(
      R"(log=$PWD/statuses; rank=${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-0}}}}; ({}; exec "$@"); echo $? >>"$log")",
      launch.prelude);
  Process process = start({"sh", "-c", script, "sh"}, arguments, launch, folder / "stderr");
  const int launcher = process.wait();
  Outcome outcome{.out = text_of("stdout"), .err = text_of("stderr"), .peak_bytes = process.peak_bytes()};
  const Words statuses = split(text_of("statuses"), '\n');
  if (launcher == 0 && !statuses.empty() &&
      std::ranges::count(statuses, statuses.front()) == std::max(1, launch.ranks)) {
    outcome.status = std::stoi(statuses.front());
  } else {
    outcome.err += fmt::format("(the launch ended with {}, and the ranks with {})\n", launcher,
                               fmt::join(statuses, " "));
  }
  return outcome;
}

Json CommandTest::report(const std::string& arguments, const Launch& launch) const {
  SCOPED_TRACE(arguments);
  const Outcome outcome = run(arguments + " --json", launch);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.messages(), testing::IsEmpty());
  return Json::parse(outcome.out);
}

void CommandTest::expect_failure(const std::string& arguments, int status, const std::string& cause,
                                 const Launch& launch) const {
  SCOPED_TRACE(arguments);
  const Outcome outcome = run(arguments, launch);
  EXPECT_EQ(outcome.status, status) << outcome.err;
  EXPECT_THAT(outcome.messages(), testing::ElementsAre(testing::HasSubstr(cause)));
  EXPECT_EQ(outcome.out, "");
}

void CommandTest::write_matrix(const std::string& name, const Rows& rows) const {
  std::string text =
      fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", rows.size(), rows[0].size());
  for (std::size_t j = 0; j < rows[0].size(); ++j) {
    for (const auto& row : rows) text += fmt::format("{}\n", row[j]);
  }
  file_with(text, name);
}

std::string CommandTest::text_of(const fs::path& name) const {
  std::ifstream file{folder / name, std::ios::binary};
  return (std::ostringstream{} << file.rdbuf()).str();
}

bool CommandTest::has_mpirun() { return BUILT_WITH_MPI && is_in_path("mpirun"); }

void MpirunTest::SetUp() {
  CommandTest::SetUp();
  if (!has_mpirun()) GTEST_SKIP() << no_mpirun;
}

void RanksTest::SetUp() {
  CommandTest::SetUp();
  if (GetParam() > 0 && !has_mpirun()) GTEST_SKIP() << no_mpirun;
}

std::filesystem::path real_matrices() {
  const char* given = std::getenv("TEST_MATRICES");
  return std::filesystem::absolute(given != nullptr ? given : USUAL_MATRICES);
}

testing::AssertionResult are_close(const Rows& actual, const Rows& expected, double tolerance) {
  if (actual.size() != expected.size() || actual[0].size() != expected[0].size())
    return testing::AssertionFailure() << "the matrix is " << actual.size() << " x " << actual[0].size();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    for (std::size_t j = 0; j < actual[i].size(); ++j) {
      if (std::abs(actual[i][j] - expected[i][j]) <= tolerance) continue;
      return testing::AssertionFailure()
             << fmt::format("entry ({}, {}) is {}, not {}", i, j, actual[i][j], expected[i][j]);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace orrery::cli
