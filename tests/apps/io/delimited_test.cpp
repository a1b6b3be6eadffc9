#include "apps/io/file_fixture.hpp"

namespace orrery::io {
namespace {

using TableFile = FileFixture;

TEST_F(TableFile, IsReadAsEachProgramWritesIt) {
  for (const char* text : {
           "1.500000e+00 -2.000000e+00\n3.000000e+00 4.000000e+00\n",
           "# a header\n1.5, -2  # a remark\n\n3, 4\n",
           "   1.5\t  -2\n   3   4\n",
           "1.5\t-2\r\n3\t4\r\n",
           "\xef\xbb\xbfMy matrix,,\r\n,,\r\nfirst column,b,\r\n1.5,-2,\r\n3,4,\r\n,,\r\n",
           ",1.5,-2\n,3,4\n",
           "1,5;-2\n3;4\n",
           "\"1.5\",\"-2\"\n\"3\",\"4\"\n",
           "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",3,4\n",
           "\"\";\"1\";\"2\"\n\"a; b\";1,5;-2\n\"2\";3;4\n",
           "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 3 4\n",
           ",0,1\n0,1.5,-2\n1,3,4\n",
           "\t0\t1\n0\t1.5\t-2\n1\t3\t4\n",
           "city,x,y\nRome,1.5,-2\nSan Marino,3,4\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(parse(text), (Rows{{1.5, -2}, {3, 4}}));
  }
  EXPECT_EQ(parse("1\n2\n"), (Rows{{1}, {2}}));
}

TEST_F(TableFile, ThatIsAmbiguousOrIncompleteIsRefused) {
  expect_refusal("1,2\n3\n", "m:2", "this row has 1 values, but the first has 2");
  expect_refusal("1,,3\n", "m:1", "a value is missing");
  expect_refusal(",5\n3,4\n", "m:2", "starts with a number");
  expect_refusal("NA,NA\n3,4\n", "m:1", "'NA' is not a number");
  expect_refusal("#N/A\n3\n", "m:1", "'#N/A' is not a number");
  expect_refusal("1,2\n#DIV/0!,4\n", "m:2", "'#DIV/0!' is not a number");
  expect_refusal("5%\n", "m:1", "'5%' is not a number");
  expect_refusal("1.234,5;2\n", "m:1", "thousands separators");
  expect_refusal("1,5\t2\n", "m:1", "decimal comma");
  expect_refusal("\"1\",\"2\"\n3,4\n", "m:2", "only some values are in quotes");
  expect_refusal("V1 V2\n1 5 6\n", "m:2", "one column fewer");
  expect_refusal("0,1\n1.5,2.5\n", "m:1", "pandas");
  expect_refusal("2 2 3\n1 1 .5\n2 1 .5\n2 2 .5\n", "m:1", "add a banner");
  expect_refusal("1.250000e+00 2.500000e-01\n1.000000e+00 3.125", "m:2", "cut short");
  expect_refusal("a,b\n", "m:1", "has no row of numbers");
}

}  // namespace
}  // namespace orrery::io
