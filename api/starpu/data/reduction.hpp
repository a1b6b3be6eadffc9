#pragma once

#include "data/state.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {

/// If not, its methods are for accelerators alone, and the tasks of a reduction take turns on the data
/// itself.
bool reduces_on_host(const Handle& handle);
/// It runs the handle's reduction methods. Ends the job if the handle has none.
const detail::Reducer& reducer_for(const Handle& handle);

/// Has the handle's initialisation codelet run, unless the data has been written by then.
void submit_initialisation(Handle& handle, Site site);

}  // namespace orrery::starpu
