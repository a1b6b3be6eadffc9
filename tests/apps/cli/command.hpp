// Runs the orrery command as a user does. TEST_ORRERY overrides its path, and mpirun comes from PATH. Of the
// caller's settings only ORRERY_CPUS reaches it.
#pragma once

#include <nlohmann/json.hpp>

#include "apps/cli/process.hpp"
#include "apps/io/file_fixture.hpp"

namespace orrery::cli {

using io::FileFixture;
using io::load;
using io::Rows;
using Json = nlohmann::json;

struct Launch {
  /// 0 starts it with no mpirun.
  int ranks = 0;
  /// NAME=VALUE, or NAME alone to unset it.
  Words environment;
  std::string binding = "none";
  /// Shell code that each rank runs first. It has the variable `rank`.
  std::string prelude = ":";
};

struct Outcome {
  /// That of every rank; -1 if they differ, or if the launch failed.
  int status = -1;
  std::string out;
  std::string err;
  /// The resident memory of the largest process.
  std::size_t peak_bytes = 0;

  /// The lines of standard error that start with "orrery: ".
  Words messages() const;
};

class CommandTest : public FileFixture {
 protected:
  /// Arguments are separated by spaces, and files are named relative to the test's folder.
  Outcome run(const std::string& arguments, const Launch& launch = {}) const;
  /// Adds --json and expects success, with no message and nothing but one object on standard output.
  Json report(const std::string& arguments, const Launch& launch = {}) const;
  /// Expects that status from every rank, one message that has `cause` in it, and no standard output.
  void expect_failure(const std::string& arguments, int status, const std::string& cause,
                      const Launch& launch = {}) const;
  /// With no shell between mpirun and the ranks, and so with no prelude. Standard output goes to "stdout".
  Process start(const std::string& arguments, const Launch& launch, const std::filesystem::path& err) const;

  /// A Matrix Market array.
  void write_matrix(const std::string& name, const Rows& rows) const;
  Rows read_matrix(const std::string& name) const { return load(folder / name); }
  std::string text_of(const std::filesystem::path& name) const;

  static bool has_mpirun();

 private:
  Process start(const Words& wrapper, const std::string& arguments, const Launch& launch,
                const std::filesystem::path& err) const;
};

/// For tests that cannot do without mpirun.
class MpirunTest : public CommandTest {
 protected:
  void SetUp() override;
};

/// For tests whose parameter is `Launch::ranks`.
class RanksTest : public CommandTest, public testing::WithParamInterface<int> {
 public:
  static std::string name_of(const testing::TestParamInfo<int>& info) {
    return info.param == 0 ? "Alone" : "Mpirun" + std::to_string(info.param);
  }

 protected:
  void SetUp() override;
  static Launch launch(const Words& environment = {}) { return {GetParam(), environment}; }
  static int ranks() { return std::max(1, GetParam()); }
};

/// The folder of matrices that are not part of the repository. TEST_MATRICES overrides it.
std::filesystem::path real_matrices();

/// Whether the shapes are equal, and each entry is within the tolerance.
testing::AssertionResult are_close(const Rows& actual, const Rows& expected, double tolerance);

}  // namespace orrery::cli
