#pragma once

#include <cstdint>

#include <orrery/tiled_matrix.hpp>

namespace orrery::cli {

/// Matrices of one shape that a run holds at once.
struct Stored {
  Size size;
  Tiles which = Tiles::all;
  double count = 1;
};

/// What one rank owns of them. Doubles, since a size that is about to be refused can overflow any integer.
struct Footprint {
  double tiles = 0;
  double entries = 0;
};

/// Quick for any size.
Footprint footprint(const Stored& stored, std::int64_t tile, const Distribution& distribution, int rank);

/// One rank's bytes.
struct Need {
  double tiles = 0;        ///< These may go to disk.
  double bookkeeping = 0;  ///< These may not.
  double reserve = 0;      ///< The part of a memory limit that tiles cannot have.
};

/// Collective. Throws InputError if the ranks of any host need more memory than they have between them. Tiles
/// that exceed a rank's memory limit must fit its spill folder instead.
void require_room(Runtime& runtime, Need need);

}  // namespace orrery::cli
