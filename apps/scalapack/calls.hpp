#pragma once

#include "server.hpp"

namespace orrery::scalapack {

/// Whether the call has been done. Otherwise it must go on to ScaLAPACK, as it does on all ranks of its grid.
/// A small call is declined with no word between the ranks.
bool try_to_serve(const Call& call);

/// The definition that comes after this library's.
void* original(Routine routine);

}  // namespace orrery::scalapack
