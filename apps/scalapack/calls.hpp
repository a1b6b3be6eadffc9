#pragma once

#include "arguments.hpp"

namespace orrery::scalapack {

/// Does a call in one of the two ways, and in the same way on all ranks of its grid. A small call is passed
/// on with no word between the ranks.
void serve_or_pass_on(const Routine& routine, const Arguments& arguments);

}  // namespace orrery::scalapack
