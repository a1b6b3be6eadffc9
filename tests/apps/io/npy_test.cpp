#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "apps/io/file_fixture.hpp"

namespace orrery::io {
namespace {

using NpyFile = FileFixture;

std::string npy_start(const std::string& dictionary, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size() + 1);
  return "\x93NUMPY" + std::string{version, 0} + length + dictionary + "\n";
}

std::string npy_start(const std::string& type, const std::string& fortran_order, const std::string& shape,
                      char version = 1) {
  return npy_start(
      "{'descr': '" + type + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }", version);
}

template <typename Real = double>
std::string stored(const std::vector<Real>& values, std::endian order = std::endian::little) {
  std::string result;
  for (const Real value : values) {
    auto bytes = std::bit_cast<std::array<char, sizeof(Real)>>(value);
    if (order != std::endian::native) std::reverse(bytes.begin(), bytes.end());
    result.append(bytes.data(), bytes.size());
  }
  return result;
}

TEST_F(NpyFile, ReadsBothStorageOrders) {
  const std::string values = stored({1, 2, 3, 4, 5, 6});
  EXPECT_EQ(parse(npy_start("<f8", "False", "(2, 3)") + values), (Rows{{1, 2, 3}, {4, 5, 6}}));
  EXPECT_EQ(parse(npy_start("<f8", "True", "(2, 3)") + values), (Rows{{1, 3, 5}, {2, 4, 6}}));
}

TEST_F(NpyFile, ReadsBothPrecisionsInBothByteOrders) {
  EXPECT_EQ(parse(npy_start(">f8", "False", "(1, 2)") + stored({0.1, -2}, std::endian::big)),
            (Rows{{0.1, -2}}));
  EXPECT_FALSE(open_matrix(folder / "m")->header().single_precision);
  EXPECT_EQ(parse(npy_start("<f4", "False", "(1, 2)") + stored<float>({0.1F, -2})), (Rows{{0.1F, -2}}));
  EXPECT_EQ(parse(npy_start(">f4", "False", "(1, 2)") + stored<float>({0.1F, -2}, std::endian::big)),
            (Rows{{0.1F, -2}}));
  EXPECT_TRUE(open_matrix(folder / "m")->header().single_precision);
}

TEST_F(NpyFile, ReadsIntegersAndBooleans) {
  const auto pair = [&](const std::string& type, const std::string& values) {
    return parse(npy_start(type, "False", "(1, 2)") + values).front();
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(pair("<i8", stored<std::int64_t>({-3, 1L << 40})), ElementsAre(-3, 0x1p40));
  EXPECT_THAT(pair(">i2", stored<std::int16_t>({-3, 300}, std::endian::big)), ElementsAre(-3, 300));
  EXPECT_THAT(pair("|u1", stored<std::uint8_t>({0, 255})), ElementsAre(0, 255));
  EXPECT_THAT(pair("|b1", stored<std::uint8_t>({1, 0})), ElementsAre(1, 0));
}

TEST_F(NpyFile, AVectorIsOneColumnInEveryVersion) {
  for (const char version : {1, 2, 3})
    EXPECT_EQ(parse(npy_start("<f8", "False", "(2,)", version) + stored({1, 2})), (Rows{{1}, {2}}));
}

TEST_F(NpyFile, ReadsHeadersFromOtherWriters) {
  EXPECT_EQ(parse(npy_start(R"({"shape":(1L,2L),"fortran_order":False,"descr":"<f8"})") + stored({1, 2})),
            (Rows{{1, 2}}));
}

TEST_F(NpyFile, AWrongSizeIsRefusedOnOpening) {
  const std::string start = npy_start("<f8", "False", "(2, 1)");
  EXPECT_EQ(error_of([&] { open_matrix(file_with(start + stored({1}))); }),
            "m: the file is cut short: 2 x 1 values take 16 bytes, but 8 follow the header");
  EXPECT_THAT(error_of([&] { open_matrix(file_with(start + stored({1, 2, 3}))); }),
              ::testing::HasSubstr("longer than its one array"));
  for (std::size_t size = 6; size < start.size(); ++size)
    expect_refusal(start.substr(0, size), "m", "cut short");
}

TEST_F(NpyFile, OtherArraysAreRefused) {
  for (const std::string type : {"<c32", "<f2", "<U3", "|O"})
    expect_refusal(npy_start(type, "False", "(1,)"), "m", "dtype '" + type + "' is not supported");
  expect_refusal(npy_start("{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}"), "m",
                 "structured");
  expect_refusal(npy_start("<f8", "False", "(2, 2, 2)"), "m", "3-D");
  expect_refusal(npy_start("<f8", "False", "()"), "m", "0-D");
  expect_refusal(npy_start("<f8", "False", "(0, 3)"), "m", "at least 1");
  expect_refusal(npy_start("<f8", "False", "(4294967296, 4294967296)"), "m", "too large");
}

TEST_F(NpyFile, DamagedHeadersAreRefused) {
  expect_refusal(npy_start("<f8", "False", "(1,)", 4), "m", "version 4");
  expect_refusal(npy_start("<f8", "Maybe", "(1,)"), "m", "no valid 'fortran_order'");
  expect_refusal(npy_start("<f8", "False", "(1, x)"), "m", "no valid 'shape'");
  expect_refusal(npy_start("{'descr': '<f8', 'shape': (1"), "m", "no valid 'shape'");
  expect_refusal(npy_start("{}"), "m", "no valid 'descr'");
  expect_refusal("\x93NUMPY\x02" + std::string(5, '\xff'), "m", "limit of 1 MiB");
}

TEST_F(NpyFile, AValueThatIsNotFiniteIsLocated) {
  using Limits = std::numeric_limits<double>;
  expect_refusal(npy_start("<f8", "False", "(2, 2)") + stored({1, Limits::quiet_NaN(), 3, 4}), "m",
                 "row 1, column 2 (counting from 1) is NaN");
  expect_refusal(npy_start("<f8", "True", "(2, 2)") + stored({1, -Limits::infinity(), 3, 4}), "m",
                 "row 2, column 1 (counting from 1) is infinite");
}

}  // namespace
}  // namespace orrery::io
