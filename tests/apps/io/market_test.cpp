#include <limits>
#include <utility>

#include "apps/io/file_fixture.hpp"
#include "io/line_reader.hpp"
#include "io/triangle_clashes.hpp"

namespace orrery::io {
namespace {

using MarketFile = FileFixture;

TEST_F(MarketFile, RepeatedEntriesAddAndMissingOnesAreZero) {
  EXPECT_EQ(parse(general + "2 3 3\n1 3 1.5\n2 1 -2\n1 3 0.25\n"), (Rows{{0, 0, 1.75}, {-2, 0, 0}}));
  EXPECT_EQ(parse(general + "1 2 0\n"), (Rows{{0, 0}}));
}

TEST_F(MarketFile, OpeningReadsOnlyTheHeaderWhateverTheName) {
  EXPECT_EQ(open_matrix(file_with(symmetric + "4 4 9\nrubbish", "m.npy"))->header(),
            (MatrixHeader{.rows = 4, .cols = 4, .symmetric = true}));
}

TEST_F(MarketFile, SymmetricEntriesArriveInTheLowerTriangle) {
  const Rows lower{{4, 0, 0}, {1, 0, 0}, {0, 2, 0}};
  EXPECT_EQ(parse(symmetric + "3 3 3\n1 1 4\n2 1 1\n3 2 2\n"), lower);
  EXPECT_EQ(parse(symmetric + "3 3 3\n1 1 4\n1 2 1\n2 3 2\n"), lower);
  EXPECT_EQ(parse(symmetric + "3 3 5\n1 1 3\n2 1 1\n2 3 1\n2 3 1\n1 1 1\n"), lower);
}

TEST_F(MarketFile, ArraysAreColumnMajor) {
  EXPECT_EQ(parse(array + "2 3\n1\n2\n3\n4\n5\n6\n"), (Rows{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(parse("%%MatrixMarket matrix array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"),
            (Rows{{1, 0, 0}, {2, 4, 0}, {3, 5, 6}}));
}

TEST_F(MarketFile, ReadsListDirectedOutput) {
  EXPECT_EQ(parse(" " + array + "   2   3\n  1.0  2.0  3.0  4.0\n 5.0 6.0\n"), (Rows{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(parse(array + " 2, 3\n 1., 4*0.5, 6.\n"), (Rows{{1, 0.5, 0.5}, {0.5, 0.5, 6}}));
}

TEST_F(MarketFile, AnArrayMayBeOneLineOfAnyLength) {
  constexpr int count = 500000;
  std::string text = array + "1 " + std::to_string(count) + "\n";
  for (int i = 0; i < count; ++i) text += std::to_string(i) + " ";
  ASSERT_GT(text.size(), 3 * LineReader::longest_line);
  std::int64_t right = 0;
  open_matrix(file_with(text))->read([&](std::span<const MatrixEntry> entries) {
    EXPECT_LT(entries.size(), count / 10);
    for (const MatrixEntry& entry : entries) right += entry.value == entry.col && entry.line == 3;
  });
  EXPECT_EQ(right, count);
}

TEST_F(MarketFile, ReadsWhatEditorsLeave) {
  for (const char* text : {
           "\xef\xbb\xbf%%MatrixMarket matrix coordinate real general\r\n1 2 1\r\n1 2 7\r\n",
           "%%MatrixMarket matrix coordinate real general\r1 2 1\r1 2 7\r",
           "%%MATRIXMARKET Matrix COORDINATE Integer General\n1 2 1\n1 2 7",
           "%MatrixMarket\tmatrix\tcoordinate\tdouble\tgeneral \n\t1\t2\t1\t\n1\t2\t7\t\n",
           "\n% caf\xe9\n%%MatrixMarket matrix coordinate real general\n%\n\n1 2 1\n \n % a\n1 2 7 % b\n\n%",
           "%%MatrixMarket matrix coordinate real general\r\n1 2 1\r\n1 2 7\r\n\x1a",
           "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 7\x1a",
       })
    EXPECT_EQ(parse(text), (Rows{{0, 7}})) << text;
}

TEST_F(MarketFile, LinesAreCountedRightWhereverTheBufferEnds) {
  for (std::size_t slack = 0; slack < 16; ++slack) {
    std::string text = general + "%";
    text.resize(LineReader::longest_line + 1 - slack, '-');
    expect_refusal(text + "\r\n1 1 1\r\n1 1 x\r\n", "m:4", "'x' is not a number");
  }
}

TEST_F(MarketFile, IndicesAndSizesMayBeWrittenAsReals) {
  EXPECT_EQ(parse(general + "1.0 2.0 1.0\n1.0000000e+00 +2. 7.0000000e+00\n"), (Rows{{0, 7}}));
}

TEST_F(MarketFile, ReadsEverySpellingOfANumber) {
  using Limits = std::numeric_limits<double>;
  const std::vector<std::pair<const char*, double>> spellings{
      {"+1.5", 1.5},
      {".5", 0.5},
      {"-.5", -0.5},
      {"5.", 5},
      {"007", 7},
      {"1E3", 1000},
      {"1.5e+003", 1500},
      {"0.15D+02", 15},
      {"-1.5d-1", -0.15},
      {"1.5Q0", 1.5},
      {"1.0-100", 1e-100},
      {"-0.25+101", -0.25e101},
      {"1e-400", 0},
      {"0.1-400", 0},
      {"4.9406564584124654e-324", Limits::denorm_min()},
      {"1D-310", 1e-310},
      {"1.0E-100", 1e-100},
      {"1.7976931348623157e308", Limits::max()},
      {"100000000000000000000", 1e20}};
  for (const auto& [word, value] : spellings)
    EXPECT_EQ(parse(array + "1 1\n" + word), (Rows{{value}})) << word;
}

TEST(TriangleClash, IsFoundAtEveryPositionWhateverTheMemoryBound) {
  constexpr std::int64_t n = 6;
  std::vector<MatrixEntry> mixed;
  for (std::int64_t i = 0; i < n; ++i)
    for (std::int64_t j = 0; j <= i; ++j) mixed.push_back(j % 2 == 0 ? MatrixEntry{i, j} : MatrixEntry{j, i});

  for (const std::int64_t positions_per_pass : {1, 4, 100}) {
    for (const MatrixEntry& entry : mixed) {
      const MatrixEntry mirror{.row = entry.col, .col = entry.row, .line = 99};
      const auto pass = [&](const EntrySink& sink) {
        sink(mixed);
        sink({&mirror, 1});
      };
      const auto clash = find_triangle_clash(n, pass, positions_per_pass);
      EXPECT_EQ(clash ? clash->line : -1, entry.row == entry.col ? -1 : 99);
    }
  }
}

TEST_F(MarketFile, PatternsAreOnesAndSkewEntriesAreMirrored) {
  const std::string start = "%%MatrixMarket matrix ";
  EXPECT_EQ(parse(start + "coordinate pattern general\n2 2 2\n1 2\n2 2\n"), (Rows{{0, 1}, {0, 1}}));
  const Rows skew{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}};
  EXPECT_EQ(parse(start + "array real skew-symmetric\n3 3\n1\n2\n3\n"), skew);
  EXPECT_EQ(parse(start + "coordinate real skew-symmetric\n3 3 3\n2 1 1\n1 3 -2\n3 2 3\n"), skew);
}

}  // namespace
}  // namespace orrery::io
