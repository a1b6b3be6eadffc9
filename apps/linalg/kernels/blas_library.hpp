// Finds the routines of the BLAS and LAPACK that Orrery was linked with.
#pragma once

namespace orrery::linalg {

/// That library's definition of a routine. The dynamic linker has bound `linked` to the first in the process,
/// which may be another library's plain loops. It wins only if the user has preloaded it.
void* own_routine(const char* name, void* linked);

}  // namespace orrery::linalg
