// Dense data that is split across ranks is saved part by part, and can be restored into any other parts.
#pragma once

#include <span>

#include <orrery/data_set.hpp>

#include "file.hpp"
#include "format.hpp"

namespace orrery::checkpoint {

/// A handle that is saved as one record.
struct Piece {
  DataSet::Entry entry;
  /// What the set has under the name.
  AnyHandle whole;
  /// Empty unless the handle is a part, and the entry's name is that of its whole.
  std::optional<Place> place;
};

/// Collective. The set's entries in order, with each field replaced by the smallest of its latest parts.
std::vector<Piece> pieces_of(const DataSet& data);

/// The place of data that is not cut.
Place whole_place(const std::vector<std::int64_t>& extents);
/// Whether they have own entries in common.
bool overlap(const Place& a, const Place& b);
/// Copies those entries from a record, which starts at that offset, into the packed form of a piece.
void read_overlap(const File& file, std::uint64_t offset, const Place& saved, const Place& wanted,
                  std::span<std::byte> packed);
/// Of the packed form, with its halos.
std::int64_t count_entries(const Place& place);

}  // namespace orrery::checkpoint
