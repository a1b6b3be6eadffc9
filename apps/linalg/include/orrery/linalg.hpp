#pragma once

#include <orrery/linalg/arrays.hpp>
#include <orrery/linalg/blas.hpp>
#include <orrery/linalg/cholesky.hpp>
#include <orrery/linalg/eigen.hpp>
#include <orrery/linalg/lu.hpp>
#include <orrery/linalg/measures.hpp>
#include <orrery/linalg/mixed.hpp>
#include <orrery/linalg/qr.hpp>
#include <orrery/linalg/tuning.hpp>

/// Dense linear algebra on tiled matrices of `float`, `double` and their complex forms.
///
/// Each routine takes a `TiledMatrix` or any `TiledView` of one. The matrices of a call must belong to one
/// runtime, but may differ in their distributions and tiles. A matrix that is written must not overlap
/// another argument. A call whose arguments do not fit throws `UsageError`, and submits nothing.
///
/// A routine that returns no number only submits tasks, so it overlaps with other routines and with the
/// program's own tasks. Its results and failures arrive with `Runtime::wait`.
///
/// Unless it says otherwise, a call is collective: every rank must make it in the same order, from one thread
/// at a time, and never from inside a task. A `site` parameter is the source location that messages name;
/// leave it at its default.
namespace orrery::linalg {}
