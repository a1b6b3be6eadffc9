#pragma once

#include <starpu.h>

#include "transfer/wire_form.hpp"

namespace orrery::starpu {

/// Null for data that travels as the engine keeps it. Any other goes by its interface's MPI datatype, or else
/// through its `pack_data`.
const mpi::WireForm* form_for(starpu_data_handle_t handle);

}  // namespace orrery::starpu
