#include <sys/stat.h>

#include "apps/io/file_fixture.hpp"
#include "io/line_reader.hpp"

namespace orrery::io {
namespace {

using namespace std::string_literals;
using BadFile = FileFixture;
using ::testing::StartsWith;

TEST_F(BadFile, MustBeARegularFileWithContent) {
  EXPECT_EQ(error_of([&] { load(folder / "no\nne"); }), "no\\x0ane: cannot read: No such file or directory");
  std::filesystem::create_directory(folder / "d");
  EXPECT_THAT(error_of([&] { load(folder / "d"); }), StartsWith("d: is a directory"));
  ASSERT_EQ(::mkfifo((folder / "p").c_str(), 0600), 0);
  EXPECT_THAT(error_of([&] { load(folder / "p"); }), StartsWith("p: is a pipe"));
  expect_refusal("", "m", "is empty");
  expect_refusal("\n% nothing\n", "m:2", "has no row of numbers");
}

TEST_F(BadFile, OtherFormatsAreNamed) {
  expect_refusal("\x1f\x8b\x08", "m", "gzip");
  expect_refusal("\xfd"s + "7zXZ", "m", "xz");
  expect_refusal("PK\x03\x04", "m", ".npz");
  expect_refusal("MATLAB 5.0 MAT-file", "m", "MAT file");
  expect_refusal("\xff\xfe%\0%\0"s, "m", "UTF-16");
  expect_refusal("\x01\0\0\0"s, "m", "unknown binary format");
}

TEST_F(BadFile, UnsupportedKindsAreNamed) {
  const std::string start = "%%MatrixMarket matrix coordinate ";
  expect_refusal(start + "quaternion general\n", "m:1", "'quaternion' is not supported");
  expect_refusal("%%MatrixMarket matrix array pattern general\n", "m:1", "'pattern' is not supported");
  expect_refusal(start + "real upper\n", "m:1", "'upper' is not supported");
  expect_refusal(start + "real\n", "m:1", "the banner is incomplete");
  expect_refusal("%%MatrixMarket vector array real general\n", "m:1", "'vector' is not supported");
  expect_refusal("%%MatrixMarket matrix dense real general\n", "m:1", "'dense' is not supported");
}

TEST_F(BadFile, SizesMustBePossible) {
  expect_refusal(general + "0 3 0\n", "m:2", "0 x 3, but both sizes must be at least 1");
  expect_refusal(array + "3 -3\n", "m:2", "at least 1");
  expect_refusal(general + "3 3 -1\n", "m:2", "is negative");
  expect_refusal(general + "2.5 3 1\n", "m:2", "number of rows '2.5' is not a whole number");
  expect_refusal(array + "4294967296 4294967296\n", "m:2", "too large");
  expect_refusal(array + "1 99999999999999999999\n", "m:2", "too large");
  expect_refusal(symmetric + "2 3 0\n", "m:2", "not square");
  expect_refusal(general + "2 2\n", "m:2", "'ROWS COLUMNS ENTRIES'");
  expect_refusal(array + "2 2 4\n", "m:2", "'ROWS COLUMNS'");
}

TEST_F(BadFile, CutShort) {
  expect_refusal(general + "% comment\n", "m:2", "cut short");
  expect_refusal(general + "2 2 3\n1 1 1\n2 2 1\n", "m:4", "cut short: it ends after 2 of 3 entries");
  expect_refusal(general + "2 2 2\n1 1 1\n2 2", "m:4", "cut short");
  expect_refusal(general + "2 2 2\n1 1 1\n2 2 1.5e", "m:4", "cut short");
  expect_refusal(array + "2 2\n1 2 3\n", "m:3", "cut short: it ends after 3 of 4 entries");
}

TEST_F(BadFile, ExtraEntries) {
  expect_refusal(general + "2 2 1\n1 1 1\n\n2 2 1\n", "m:5", "more entries than the 1");
  expect_refusal(general + "2 2 1\n1 1 1 0\n", "m:3", "expected 'ROW COLUMN VALUE', but found '1 1 1 0'");
  expect_refusal(array + "1 2\n3*1\n", "m:3", "more entries than the 2");
  expect_refusal("%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n2\n1\n", "m:6", "lower triangle");
}

TEST_F(BadFile, IndicesOutOfRange) {
  expect_refusal(general + "2 3 1\n3 1 1\n", "m:3", "row index 3 is out of the range 1 to 2");
  expect_refusal(general + "2 3 1\n1 4 1\n", "m:3", "column index 4 is out of the range 1 to 3");
  expect_refusal(general + "2 3 1\n0 1 1\n", "m:3", "0-based");
  expect_refusal(general + "2 3 1\n1.5 1 1\n", "m:3", "not a whole number");
}

TEST_F(BadFile, ValuesMustBeFiniteNumbers) {
  const std::string start = array + "1 1\n";
  for (const char* word : {"nan", "NaN", "-nan(ind)"}) expect_refusal(start + word, "m:3", "is NaN");
  for (const char* word : {"Inf", "-Infinity", "+inf", "1e309", "1D400", "0.1+400"})
    expect_refusal(start + word, "m:3", "infinite or too large");
  for (const char* word : {"+", "+-1", "1.2.3", "1-100", "1.0-2.0", "1.5x", "0x10", "1.#INF", ",", "2*"})
    expect_refusal(start + word, "m:3", "is not a number");
  expect_refusal(start + "1,5\n", "m:3", "decimal comma");
  expect_refusal(start + "******\n", "m:3", "too narrow");
  expect_refusal(start + "0*1\n", "m:3", "repeat count");
}

TEST_F(BadFile, NoBreakSpacesAreNamed) {
  expect_refusal("%%MatrixMarket\u00a0matrix array real general\n", "m:1", "no-break spaces");
  expect_refusal(general + "1 1 1\n1 1\u00a07\n", "m:3", "no-break spaces");
}

TEST_F(BadFile, APositionFromBothTrianglesIsAmbiguous) {
  const std::string text = symmetric + "3 3 4\n2 1 5\n1 3 6\n1 2 5\n3 3 1\n";
  expect_refusal(text, "m:5", "entry (1, 2) is also given as (2, 1)");
  expect_refusal(text, "m:5", "change 'symmetric' to 'general'");
}

TEST_F(BadFile, ASkewSymmetricMatrixIsSquareAndHasOneTriangle) {
  const std::string skew = "%%MatrixMarket matrix coordinate real skew-symmetric\n";
  expect_refusal(skew + "2 3 0\n", "m:2", "not square");
  expect_refusal(skew + "2 2 1\n1 1 5\n", "m:3", "only zeros on its diagonal");
  expect_refusal(skew + "2 2 2\n2 1 5\n1 2 -5\n", "m:4", "is also given as");
}

TEST_F(BadFile, LinesHaveALimit) {
  const std::string longest(LineReader::longest_line, '%');
  EXPECT_EQ(parse(array + longest + "\n1 1\n7\n"), (Rows{{7}}));
  expect_refusal(array + longest + "%\n1 1\n7\n", "m:2", "limit of 1 MiB");
  expect_refusal(array + "1 1\n" + std::string(longest.size() + 1, '1'), "m:3", "limit of 1 MiB");
  expect_refusal(array + "1 1\n%" + std::string(longest.size(), ' ') + "7\n", "m:3", "limit of 1 MiB");
}

TEST_F(BadFile, EchoedTextIsShortAndEscaped) {
  EXPECT_EQ(error_of([&] { parse(array + "1 1\n\x1b[2J\xc2\x9b" + std::string(5000, 'x') + "\n"); }),
            "m:3: '\\x1b[2J\\xc2\\x9b" + std::string(34, 'x') + "...' is not a number");
}

TEST_F(BadFile, AShapeThatChangesAfterOpeningIsRefused) {
  const auto reader = open_matrix(file_with(array + "1 1\n1\n"));
  std::ofstream{folder / "m"} << array << "%" << std::string(10000, '-') << "\n2 1\n1\n2\n";
  EXPECT_THAT(error_of([&] { reader->read([](std::span<const MatrixEntry>) {}); }),
              ::testing::HasSubstr("changed while it was being read"));
}

TEST_F(BadFile, ThatIsCutAnywhereInItsLastValueIsRefusedOrRemarkedOn) {
  const auto remark_on = [&](const std::string& content) {
    const auto reader = open_matrix(file_with(content));
    const std::string error = error_of([&] { reader->read([](auto) {}); });
    return error != "no error" ? error : reader->warning();
  };
  for (const std::string last :
       {"-1.2345678901234567e-05", "0.12345678901234566", "12.500000", "1.5D+00", "125"}) {
    for (const std::string& start :
         {array + "2 1\n" + last + "\n", general + "2 1 2\n1 1 " + last + "\n2 1 "}) {
      for (std::size_t kept = 1; kept < last.size(); ++kept)
        EXPECT_THAT(remark_on(start + last.substr(0, kept)), ::testing::HasSubstr("cut short"))
            << last << kept;
      for (const char* ending : {"\n", "\r", " ", "\x1a"}) EXPECT_EQ(remark_on(start + last + ending), "");
    }
  }
  const std::string printed = array + "3 1\n1.250000e+00\n2.500000e-01\n3.125";
  expect_refusal(printed, "m:5", "'3.125', which has fewer digits than the others");
  EXPECT_EQ(remark_on(printed + "000e+00"), "");
  EXPECT_EQ(parse(array + "3 1\n1.25\n2.75\n3"), (Rows{{1.25}, {2.75}, {3}}));
}

}  // namespace
}  // namespace orrery::io
