// Real matrices, which are not part of the repository. The README.md in their folder has a
// table with a row for each:
//
//   | NAME.mtx | ROWS x COLUMNS ... | log-determinant VALUE, or refused: CAUSE | Frobenius norm of the
//   product |
//
// The product is A A, or A A^T if A is not square.

#include <cmath>
#include <map>
#include <sstream>

#include "apps/cli/command.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;

struct Expected {
  bool is_square = false;
  std::string cholesky;
  double norm = 0;
};

std::map<std::string, Expected> read_table(const fs::path& readme) {
  std::map<std::string, Expected> table;
  std::ifstream file{readme};
  for (std::string line; std::getline(file, line);) {
    Words cells;
    std::istringstream row{line};
    for (std::string cell; std::getline(row >> std::ws, cell, '|');)
      cells.push_back(cell.substr(0, cell.find_last_not_of(' ') + 1));
    if (cells.size() != 5 || !cells[1].ends_with(".mtx")) continue;
    const bool is_square = std::stol(cells[2]) == std::stol(cells[2].substr(cells[2].find('x') + 1));
    table[cells[1]] = {is_square, cells[3], std::stod(cells[4])};
  }
  return table;
}

class RealMatrices : public RanksTest {
 protected:
  void SetUp() override {
    RanksTest::SetUp();
    if (IsSkipped()) return;
    const fs::path matrices = real_matrices();
    if (!fs::is_directory(matrices)) GTEST_SKIP() << "there is no folder " << matrices;
    table = read_table(matrices / "README.md");
    ASSERT_FALSE(table.empty());
    for (const fs::path& file : fs::directory_iterator{matrices}) {
      if (file.extension() != ".mtx") continue;
      ASSERT_TRUE(table.contains(file.filename())) << file << " has no row in the table";
      fs::create_symlink(file, folder / file.filename());
    }
  }

  std::map<std::string, Expected> table;
};

TEST_P(RealMatrices, GiveTheirLogDeterminantOrRefusal) {
  for (const auto& [name, expected] : table) {
    const std::string arguments = "cholesky --input " + name;
    const std::string value = expected.cholesky.substr(expected.cholesky.find(' ') + 1);
    if (expected.cholesky.starts_with("refused")) {
      expect_failure(arguments, value.starts_with("leading minor") ? 1 : 2, value, launch());
    } else {
      EXPECT_NEAR(report(arguments, launch()).at("logdet").get<double>() / std::stod(value), 1, 1e-11)
          << name;
    }
  }
}

TEST_P(RealMatrices, GiveTheNormOfTheirProduct) {
  for (const auto& [name, expected] : table) {
    const Json json =
        report("gemm --a " + name + " --b " + name + (expected.is_square ? "" : " --transpose-b"), launch());
    EXPECT_NEAR(json.at("norm").get<double>() / expected.norm, 1, 1e-11) << name;
  }
}

TEST_P(RealMatrices, GiveScipysDeterminantAndLeastSquaresSolution) {
  const Json west = report("lu --input west0067.mtx --tile 16", launch());
  EXPECT_NEAR(west["logdet"].get<double>(), -10.108169580147889, 1e-11);
  EXPECT_EQ(west["sign"], -1);
  EXPECT_NEAR(report("lu --input olm1000.mtx", launch())["logdet"].get<double>(), 4728.914741801919, 1e-8);
  expect_failure("lu --input zenios.mtx", 1, "pivot 1 is zero", launch());

  write_matrix("ones.mtx", Rows(27, {1}));
  report("qr --input lp_afiro.mtx --rhs ones.mtx --tile 8 --output x.npy", launch());
  double squares = 0;
  for (const auto& row : read_matrix("x.npy")) squares += row[0] * row[0];
  EXPECT_NEAR(std::sqrt(squares), 4.77623189622921, 1e-12);
}

INSTANTIATE_TEST_SUITE_P(Command, RealMatrices, testing::Values(1, 2, 3, 4), RanksTest::name_of);

}  // namespace
}  // namespace orrery::cli
