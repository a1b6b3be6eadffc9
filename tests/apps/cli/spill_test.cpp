// Problems larger than ORRERY_HOST_MEMORY.

#include <fmt/format.h>

#include <cmath>

#include "apps/cli/command.hpp"
#include "io/matrix_writer.hpp"

namespace orrery::cli {
namespace {

class Spill : public RanksTest {
 protected:
  static constexpr std::size_t limit = 32 << 20;

  void SetUp() override {
    RanksTest::SetUp();
    std::filesystem::create_directory(folder / "spill");
  }
  void TearDown() override {
    EXPECT_TRUE(std::filesystem::is_empty(folder / "spill"));
    RanksTest::TearDown();
  }

  /// The cores are few and fixed, since each has BLAS buffers that take a part of the limit.
  static Launch limited(std::size_t bytes) {
    return launch({fmt::format("ORRERY_HOST_MEMORY={}", bytes), "ORRERY_SPILL_DIR=spill", "ORRERY_CUDA=0",
                   "ORRERY_OPENCL=0", fmt::format("ORRERY_CPUS={}", 2 / ranks())});
  }
  /// The order of a matrix whose lower triangle is four times the limits of all ranks.
  static std::int64_t order() {
    return std::llround(std::ceil(std::sqrt(static_cast<double>(limit) * ranks())));
  }

  Json report_within_limit(const std::string& arguments) const {
    const Outcome empty = run("cholesky --n 1 --json", limited(limit));
    const Outcome outcome = run(arguments + " --json", limited(limit));
    EXPECT_EQ(empty.status, 0) << empty.err;
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_LT(outcome.peak_bytes, empty.peak_bytes + limit);

    // The CUDA libraries touch more than the limit as they unload, which hides growth. The report's figure
    // comes before that.
    Json json = Json::parse(outcome.out);
    const auto growth = json.at("peak_resident_bytes").get<std::size_t>() -
                        Json::parse(empty.out).at("peak_resident_bytes").get<std::size_t>();
    fmt::print("{:.2f} times the limit above an empty run\n", static_cast<double>(growth) / limit);
    EXPECT_GT(growth, limit / 2);
    EXPECT_LT(growth, limit);
    return json;
  }

  /// Entry (i, j) is the sum of the squares of `in_factor` up to column min(i, j).
  void write_dense(const std::string& name, std::int64_t n) const {
    io::MatrixWriter writer{folder / name, n, n, true};
    std::vector<double> column(n);
    for (std::int64_t j = 0; j < n; ++j) {
      for (std::int64_t i = j; i < n; ++i) column[i] += in_factor(j) * in_factor(j);
      writer.append(column);
    }
    writer.commit();
  }
  /// Every entry on or below the diagonal, in that column of the factor.
  static double in_factor(std::int64_t col) { return static_cast<double>(1 + col % 7); }
};

TEST_P(Spill, CholeskyOfFourTimesTheLimitIsRightAndStaysWithinIt) {
  const std::string arguments = fmt::format("cholesky --n {}", order());
  const double expected = report_within_limit(arguments).at("logdet");
  EXPECT_NEAR(expected, report(arguments, launch()).at("logdet"), 1e-12 * expected);
}

TEST_P(Spill, FilesOfFourTimesTheLimitAreReadAndWrittenWithinIt) {
  const std::int64_t n = order();
  write_dense("a.npy", n);
  const Json json = report_within_limit("cholesky --input a.npy --output l.npy");

  double expected = 0;
  for (std::int64_t j = 0; j < n; ++j) expected += 2 * std::log(in_factor(j));
  EXPECT_NEAR(json.at("logdet"), expected, 1e-9 * expected);
  std::int64_t right = 0;
  io::open_matrix(folder / "l.npy")->read([&](std::span<const io::MatrixEntry> entries) {
    for (const io::MatrixEntry& entry : entries)
      right += std::abs(entry.value - (entry.row >= entry.col ? in_factor(entry.col) : 0)) < 1e-6 ? 1 : 0;
  });
  EXPECT_EQ(right, n * n);
}

TEST_P(Spill, ATinyLimitGivesSmallTilesAndTheSameResults) {
  write_dense("a.npy", 301);
  for (const std::string command : {"gemm --a a.npy --b a.npy", "cholesky --input a.npy --rhs a.npy"}) {
    report(command + " --output free.npy", launch());
    const Json json = report(command + " --repeat 2 --output tight.npy", limited(128 << 10));
    EXPECT_LE(json.at("tile"), 64);
    EXPECT_TRUE(are_close(read_matrix("tight.npy"), read_matrix("free.npy"), 1e-7)) << command;
  }
}

TEST_P(Spill, AFullDiskOnOneRankIsOneMessageFromAll) {
  write_dense("a.npy", 2500);
  Launch full = limited(2 << 20);
  // In blocks of 512 bytes. Open MPI's own files need over 4 MiB.
  full.prelude = fmt::format(R"([ $rank != {} ] || ulimit -f 16384)", ranks() - 1);
  for (const std::string arguments : {"cholesky --n 2500", "cholesky --input a.npy", "gemm --n 2500"}) {
    expect_failure(arguments, 3, "cannot spill data to ORRERY_SPILL_DIR=spill: File too large", full);
    EXPECT_THAT(text_of("stderr"), testing::Not(testing::ContainsRegex("acquire|[ch]pp:")));
  }
}

TEST_P(Spill, AProblemLargerThanTheFreeSpaceIsRefused) {
  const auto space = static_cast<double>(std::filesystem::space(folder).capacity);
  const auto n = std::llround(std::sqrt(space));
  expect_failure(fmt::format("cholesky --n {} --tile {}", n, n / 100), 2, "GiB in ORRERY_SPILL_DIR=spill on",
                 limited(limit));
}

INSTANTIATE_TEST_SUITE_P(Command, Spill, testing::Values(0, 2), RanksTest::name_of);

}  // namespace
}  // namespace orrery::cli
