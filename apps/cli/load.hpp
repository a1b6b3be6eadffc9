#pragma once

#include "job.hpp"

namespace orrery::cli {

// Every rank reads the whole file and keeps its own tiles. Both are collective, and throw InputError, also
// if the ranks find different entries.

template <class T>
void load(const Job& job, const Source& source, TiledMatrix<T>& A);

/// Fills only the lower triangle. A file that has both triangles must be symmetric up to rounding.
template <class T>
void load_symmetric(const Job& job, const Source& source, TiledMatrix<T>& A);

}  // namespace orrery::cli
