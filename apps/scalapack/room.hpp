// What the hosts of a grid have to offer.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <optional>

namespace orrery::scalapack {

struct Hosts {
  /// The grid's ranks on this host. It lasts until `MPI_Finalize`.
  MPI_Comm neighbours;
  /// These are of all the hosts together.
  int ranks;
  int cores;
  bool has_gpu;
};

/// Collective. It starts no device.
Hosts survey_hosts(MPI_Comm grid);

/// Whether to look for OpenCL devices, which takes 0.1 s where a driver for CPUs is installed. It is true if
/// the host has a render node, as GPUs of AMD and Intel do, or if the user has made a choice.
bool may_have_opencl_devices();

/// A grid that has only some of the job's ranks may share its hosts with the others. Each rank then keeps to
/// as many workers as the program gives its BLAS threads. For a grid of all ranks, there is no such limit.
std::optional<int> workers_in_partial_grid(MPI_Comm grid);

/// Collective. Whether every rank can take so many more bytes of memory, within what its host has available
/// and its control group allows, and can map `unused_bytes` beside them.
bool has_room(MPI_Comm grid, const Hosts& hosts, std::size_t bytes, std::size_t unused_bytes);

}  // namespace orrery::scalapack
