// Tiled matrices to files and back, on simulated ranks.

#include <orrery/io.hpp>

#include "apps/io/file_fixture.hpp"
#include "apps/linalg/trial.hpp"
#include "support/world.hpp"

namespace orrery::io {
namespace {

using linalg::Structure;
using testing::Complex;
using ::testing::HasSubstr;
using testing::Plain;

class TiledFile : public FileFixture {
 protected:
  /// Saves a random view, and loads it into another layout.
  template <class T>
  void round_trip(Runtime& runtime, std::uint64_t seed, const std::string& ending) const {
    testing::Dice dice{runtime, seed, 6, linalg::is_complex<T>, std::is_same_v<linalg::RealOf<T>, float>};
    const std::int64_t rows = dice.length();
    const auto structure = static_cast<Structure>(dice.below(5));
    const Size size{rows, structure >= Structure::symmetric ? rows : dice.length()};
    const bool is_lower = dice.coin();
    const Plain entries = dice.matrix(size);
    const std::filesystem::path path = folder / ("m" + ending);
    save(path, testing::Sample<T>{dice, entries, structure, is_lower}.view());

    const auto layout = dice.placing(size);
    TiledMatrix<T> again{runtime, size, layout.tile, layout.distribution};
    io::load(path, again);
    const Plain expected = entries.as(structure, is_lower);
    EXPECT_EQ((testing::gathered<T>(again) - expected).one_norm(), 0) << ending;
    io::load(path, again);  // Other ranks now have had copies.
    EXPECT_EQ((testing::gathered<Complex>(io::load<Complex>(runtime, path)) - expected).one_norm(), 0)
        << ending;
    if (structure != Structure::hermitian) return;
    TiledMatrix<T> half{runtime, size, {4, 4}, layout.distribution};
    MatrixFile{runtime, path}.read_hermitian(half);
    EXPECT_EQ((testing::gathered<T>(half.hermitian()) - expected).one_norm(), 0) << ending;
  }

  void round_trips(const std::string& ending) const {
    testing::for_each_seed(48, [&](std::uint64_t seed) {
      testing::run_world({.ranks = static_cast<int>(1 + seed / 4 % 4), .seed = seed}, [&](Runtime& runtime) {
        constexpr std::array types{&TiledFile::round_trip<float>, &TiledFile::round_trip<double>,
                                   &TiledFile::round_trip<std::complex<float>>,
                                   &TiledFile::round_trip<Complex>};
        (this->*types[seed % 4])(runtime, seed, ending);
      });
    });
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder}, {}), 1);
  }

  void expect_entries(const std::string& text, const std::vector<std::vector<Complex>>& rows) const {
    const auto path = file_with(text);
    testing::run_world({.ranks = 2}, [&](Runtime& runtime) {
      const Plain expected{{std::ssize(rows), std::ssize(rows[0])},
                           [&](auto i, auto j) { return rows[i][j]; }};
      const auto A = io::load<Complex>(runtime, path);
      ASSERT_EQ(A.size(), expected.size()) << text;
      EXPECT_EQ((testing::gathered<Complex>(A) - expected).one_norm(), 0) << text;
    });
  }
};

TEST_F(TiledFile, AnyViewReturnsFromNumpy) { round_trips(".npy"); }
TEST_F(TiledFile, AnyViewReturnsFromMatrixMarket) { round_trips(".mtx"); }
TEST_F(TiledFile, AnyViewReturnsFromATable) { round_trips(".csv"); }
TEST_F(TiledFile, AnyViewReturnsFromHdf5) {
#ifndef WITH_HDF5
  GTEST_SKIP() << "it needs HDF5";
#endif
  round_trips(".h5");
}

TEST_F(TiledFile, ComplexTextHasEachSymmetryAndSpelling) {
  const std::string banner = "%%MatrixMarket matrix ";
  expect_entries(banner + "coordinate complex hermitian\n2 2 2\n1 1 5 0\n1 2 1 2\n",
                 {{5, {1, 2}}, {{1, -2}, 0}});
  expect_entries(banner + "coordinate complex symmetric\n2 2 2\n1 1 5 1\n2 1 1 2\n",
                 {{{5, 1}, {1, 2}}, {{1, 2}, 0}});
  expect_entries(banner + "array complex skew-symmetric\n2 2\n1 2\n", {{0, {-1, -2}}, {{1, 2}, 0}});
  expect_entries(banner + "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {{1, {2, -3}}, {{2, 3}, 4}});
  expect_entries(" (1.0e+00-2.5e-01j)  (-3e+0+-4e+0j)\n2j 7\n", {{{1, -0.25}, {-3, -4}}, {{0, 2}, 7}});
  expect_entries("\"\",\"V1\"\n\"1\",1+2i\n\"2\",0-1i\n", {{{1, 2}}, {{0, -1}}});
  expect_refusal(banner + "array complex general\n1 2\n1 2\n3\n", "m:4", "ends after 1 of 2 entries");
  expect_refusal(banner + "coordinate complex general\n1 1 1\n1 1 2\n", "m:3", "'ROW COLUMN REAL IMAGINARY'");
}

TEST_F(TiledFile, AllRanksGetTheSameErrorAndAFailedSaveKeepsTheOldFile) {
  const auto huge = file_with(general + "90000000 90000000 0\n", "huge");
  const auto old = file_with("old", "old.npy");
  testing::run_world({.ranks = 3}, [&](Runtime& runtime) {
    TiledMatrix<Complex> A{runtime, {5, 5}, {2, 2}, {3, 1}};
    A.generate([](auto i, auto j) { return Complex(i == 4 && j == 3 ? NAN : 1, 1); });
    const auto path = folder / "a.npy";
    save(path, A);
    EXPECT_THAT(error_of([&] { io::load<Complex>(runtime, path); }),
                HasSubstr("row 5, column 4 (counting from 1) is NaN"));
    EXPECT_THAT(error_of([&] { io::load(runtime, path); }), HasSubstr("needs a complex type"));
    EXPECT_THAT(error_of([&] { io::load(runtime, huge); }), HasSubstr("larger than memory"));
    EXPECT_THAT(error_of([&] { io::load(huge, A); }), HasSubstr("90000000 x 90000000, not 5 x 5"));
    EXPECT_THAT(error_of([&] { io::load(runtime, path.native() + ":x"); }),
                HasSubstr("has parts to choose from"));
    EXPECT_THAT(error_of([&] { save(folder / "none" / "a.npy", A); }),
                HasSubstr("its folder does not exist"));
    save(path, A.block(0, 0, 2, 2));
    TiledMatrix<Complex> B{runtime, {2, 2}, {1, 1}, {1, 3}};
    EXPECT_THAT(error_of([&] { MatrixFile{runtime, path}.read_hermitian(B); }),
                HasSubstr("(1, 1) is 1+1j, which is not real"));

    linalg::scale(-1, A);
    linalg::cholesky(A);
    EXPECT_THROW(save(old, A), TaskError);
  });
  EXPECT_EQ(file_size(old), 3);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder}, {}), 3);
}

TEST_F(TiledFile, RanksWriteTheirOwnTilesOfABinaryFile) {
  testing::run_world({.ranks = 4}, [&](Runtime& runtime) {
    TiledMatrix<double> A{runtime, {40, 40}, {8, 8}, {2, 2}};
    linalg::fill(A, 1, 2);
    save(folder / "a.npy", A);
    io::load(folder / "a.npy", A);
    EXPECT_EQ(runtime.statistics().messages_sent, 0);
    EXPECT_EQ(linalg::trace(A), 80);
  });
}

}  // namespace
}  // namespace orrery::io
