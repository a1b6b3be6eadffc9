#pragma once

#include <orrery/tiled_matrix.hpp>

#include "strips.hpp"

namespace orrery::scalapack {

/// How the ranks of a runtime stand in one call's grid. It is the same on all of them.
struct Ranks {
  /// For each rank.
  std::vector<Overlay::Process> processes;
  /// As `cut_into_strips` takes them.
  std::vector<int> hosts;
  /// The most bytes in a strip of several tiles.
  std::size_t strip_bytes;
};

/// The program's line is not known, and one of this library's would mean nothing in a message.
inline constexpr Runtime::Site no_site{};

enum class Direction : std::uint8_t { into_tiles, out_of_tiles };

/// Collective. Submits the copy of the stored entries of a submatrix, to or from a matrix of its size in
/// square tiles. The program's array is in use until the next `Runtime::wait`.
///
/// Only a process can touch its own array. So each packs its entries of a strip into a piece, which the
/// strip's copier spreads over the tiles, and the way out is the reverse. The ranks of a host read pieces and
/// tiles in place.
template <class T>
void redistribute(const Ranks& ranks, const Submatrix& submatrix, Direction direction,
                  const TiledMatrix<T>& tiles);

/// Collective. For tiles that will only be written: lets the ranks that copy for their owner touch their
/// memory. Otherwise the one thread that drives a GPU would take every page fault, before each download.
template <class T>
void provide_memory(const Ranks& ranks, const Submatrix& submatrix, const TiledMatrix<T>& tiles);

}  // namespace orrery::scalapack
