// Opens the library that serves calls.
#pragma once

#include <memory>

#include "room.hpp"
#include "server.hpp"

namespace orrery::scalapack {

/// Collective. Whether every rank has room to start a runtime for this call.
bool has_room_to_start(MPI_Comm grid, const Hosts& hosts, const Problem& problem);

/// Collective. If some rank cannot start a server, it explains why, and all ranks get null.
std::unique_ptr<Server> start_server(MPI_Comm grid, const Hosts& hosts, Devices devices);

}  // namespace orrery::scalapack
