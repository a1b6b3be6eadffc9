#pragma once

// The start and the end of MPI in this process. A rank that ends must neither leave the others waiting for
// it, nor end them while they have work of their own to finish.

#include <mpi.h>

#include <string_view>

namespace orrery::mpi {

class MpiTransport;

bool is_finalised();
/// Throws UsageError if MPI can no longer be used: after it was finalised, or in a forked child.
bool is_initialised();
/// Initialises MPI, and arranges to finalise it at exit unless the program has done so. Throws Error.
void initialise(int* argc, char*** argv, int thread_level = MPI_THREAD_MULTIPLE);

/// Whether this process is a forked child of a rank. Any MPI call of a child would harm its parent.
bool is_child_of_rank();
/// Whether Orrery has begun to finalise MPI because the process exits.
bool is_finalising_at_exit();

/// Collective: returns once every rank has called it, and warns if that takes long. On `MPI_COMM_WORLD`, it
/// ends the job if a rank exits or finalises MPI instead.
void await_ranks(MPI_Comm ranks);

/// `MPI_Finalize` begins by closing the transports that are enrolled, the latest first.
void enrol(MpiTransport& transport);
void withdraw(MpiTransport& transport);

/// Prints the reason, and ends all ranks with status 1. In a forked child, it ends only the child.
[[noreturn]] void abort_job(std::string_view reason);

}  // namespace orrery::mpi
