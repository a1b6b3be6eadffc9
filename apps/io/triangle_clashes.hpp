#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "io/matrix_reader.hpp"

namespace orrery::io {

/// Gives all entries of a file to the sink as they are written, in the same order at each call.
using EntryPass = std::function<void(const EntrySink&)>;

/// Two bits a position make this 64 MiB, and one pass for up to 23170 rows.
inline constexpr std::int64_t default_positions_per_pass = std::int64_t{1} << 28;

/// Finds an entry of an n x n matrix whose mirror image across the diagonal came earlier.
/// Memory is bounded by looking at only so many positions in each pass over the entries.
std::optional<MatrixEntry> find_triangle_clash(std::int64_t n, const EntryPass& pass,
                                               std::int64_t positions_per_pass = default_positions_per_pass);

}  // namespace orrery::io
