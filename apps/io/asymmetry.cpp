#include "io/asymmetry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include <orrery/linalg/measures.hpp>

#include "kernels/instantiate.hpp"

namespace orrery::io {
namespace {

Asymmetry earlier(const Asymmetry& a, const Asymmetry& b) {
  return std::tie(a.col, a.row) <= std::tie(b.col, b.row) ? a : b;
}

}  // namespace

template <class T>
Asymmetries find_asymmetries(const TiledMatrix<T>& lower, const TiledMatrix<T>* mirrored, double slight,
                             double gross, Runtime::Site site) {
  const auto diagonal = linalg::diagonal(lower, site);
  std::vector<double> scale;
  scale.reserve(diagonal.size());
  for (const auto entry : diagonal) scale.push_back(std::sqrt(std::abs(entry)));
  Asymmetries first;
  const auto compare = [&](const Asymmetry& pair) {
    if (!pair.exists()) return;
    const double size =
        std::max({std::abs(pair.below), std::abs(pair.above), scale[pair.row] * scale[pair.col]});
    const double difference = std::abs(pair.below - std::conj(pair.above));
    if (difference > slight * size) first.slight = earlier(first.slight, pair);
    if (difference > gross * size) first.gross = earlier(first.gross, pair);
  };
  for (std::int64_t i = 0; i < std::ssize(diagonal); ++i) compare({i, i, diagonal[i], diagonal[i]});
  if (mirrored == nullptr) return first;

  Runtime& runtime = lower.runtime();
  runtime.together([&] {
    for (const auto [tile_row, tile_col] : lower.owned_tiles(Tiles::lower)) {
      const auto below = runtime.read(lower(tile_row, tile_col), site);
      const auto above = runtime.read((*mirrored)(tile_row, tile_col), site);
      for (std::int64_t j = 0; j < below->cols; ++j) {
        for (std::int64_t i = tile_row == tile_col ? j + 1 : 0; i < below->rows; ++i) {
          compare({tile_col * lower.tile_size().cols + j, tile_row * lower.tile_size().rows + i,
                   (*below)(i, j), std::conj(std::complex<double>{(*above)(i, j)})});
        }
      }
    }
  });
  runtime.all_reduce(std::span{&first, 1}, [](const Asymmetries& a, const Asymmetries& b) {
    return Asymmetries{earlier(a.slight, b.slight), earlier(a.gross, b.gross)};
  });
  return first;
}

template <class T>
std::string describe(const Asymmetry& pair) {
  const auto text = [](std::complex<double> value) {
    const auto real = static_cast<linalg::RealOf<T>>(value.real());
    return value.imag() == 0 ? fmt::format("{}", real)
                             : fmt::format("{}{:+}j", real, static_cast<linalg::RealOf<T>>(value.imag()));
  };
  if (pair.row == pair.col)
    return fmt::format("entry ({0}, {0}) is {1}, which is not real", pair.row + 1, text(pair.below));
  return fmt::format("entry ({0}, {1}) is {2}, but entry ({1}, {0}) is {3}", pair.row + 1, pair.col + 1,
                     text(pair.below), text(pair.above));
}

#define ORRERY_INSTANCES(T)                                                                           \
  template Asymmetries find_asymmetries(const TiledMatrix<T>&, const TiledMatrix<T>*, double, double, \
                                        Runtime::Site);                                               \
  template std::string describe<T>(const Asymmetry&);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::io
