#include <cmath>
#include <random>

#include "apps/io/file_fixture.hpp"
#include "io/npy.hpp"

namespace orrery::io {
namespace {

using MutatedFile = FileFixture;

std::string mutated(std::string text, std::minstd_rand& random) {
  constexpr std::string_view letters = "0123456789 \t\r\n,;.\"%#*-+eDji()'";
  for (auto changes = 1 + random() % 3; changes > 0 && !text.empty(); --changes) {
    const std::size_t place = random() % text.size();
    switch (random() % 5) {
      case 0: text[place] = static_cast<char>(random()); break;
      case 1: text[place] = letters[random() % letters.size()]; break;
      case 2: text.insert(place, 1, letters[random() % letters.size()]); break;
      case 3: text.erase(place, 1 + random() % 4); break;
      default: text.resize(place);
    }
  }
  return text;
}

TEST_F(MutatedFile, IsRefusedOrGivesFiniteEntriesWithinItsShape) {
  const std::vector<std::string> samples{
      symmetric + "3 3 3\n2 1 1.5\n1 3 -2e1\n3 3 4\n",
      array + "2 2\n1.0D0 2*3\n4\n",
      "%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n",
      "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n2 1\n",
      "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,4\n",
      "# title\n1,5;2;3\n4;5;6\n",
      "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 2 0\n2 1 1.5 -1\n",
      "%%MatrixMarket matrix array complex symmetric\n2 2\n1 2\n3 4\n5 6\n",
      " (1.5e+00-2e-01j) (3+-4j)\n2i 7\n",
      format_npy_header(1, 2, true, true) + std::string(16, '?'),
      format_npy_header(2, 1, false) + std::string(16, '?')};
  int accepted = 0;
  for (unsigned seed = 1; seed <= 5500; ++seed) {
    std::minstd_rand random{seed * 7919};
    try {
      const auto reader = open_matrix(file_with(mutated(samples[seed % samples.size()], random)));
      reader->read([&](std::span<const MatrixEntry> entries) {
        for (const auto [row, col, value, line, imaginary] : entries) {
          ASSERT_TRUE(row >= 0 && row < reader->header().rows && col >= 0 && col < reader->header().cols &&
                      std::isfinite(value) && std::isfinite(imaginary))
              << "seed " << seed;
        }
      });
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_EQ(std::string_view{error.what()}.find('\n'), std::string_view::npos) << "seed " << seed;
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace orrery::io
