#include "fingerprint.hpp"

#include <xxhash.h>

#include <array>
#include <atomic>

#include "runtime_calls.hpp"

namespace orrery::cli {

template <class T>
std::uint64_t fingerprint(const TiledMatrix<T>& A, Tiles which, std::uint64_t seed) {
  std::atomic<std::uint64_t> of_my_tiles = 0;
  together(A.runtime(), [&] {
    A.read_local(
        which,
        [&](MatrixView<const T> tile, std::int64_t row, std::int64_t col) {
          const std::array corner{row, col};
          std::uint64_t hash = XXH3_64bits_withSeed(corner.data(), sizeof(corner), seed);
          for (std::int64_t j = 0; j < tile.cols; ++j) {
            const std::int64_t top = which == Tiles::lower && row == col ? j : 0;
            hash = XXH3_64bits_withSeed(&tile(top, j), (tile.rows - top) * sizeof(T), hash);
          }
          of_my_tiles += hash;
        },
        no_site);
  });
  std::uint64_t sum = of_my_tiles;
  A.runtime().all_reduce(std::span{&sum, 1});
  return sum;
}

template std::uint64_t fingerprint(const TiledMatrix<float>&, Tiles, std::uint64_t);
template std::uint64_t fingerprint(const TiledMatrix<double>&, Tiles, std::uint64_t);
template std::uint64_t fingerprint(const TiledMatrix<std::complex<float>>&, Tiles, std::uint64_t);
template std::uint64_t fingerprint(const TiledMatrix<std::complex<double>>&, Tiles, std::uint64_t);

}  // namespace orrery::cli
