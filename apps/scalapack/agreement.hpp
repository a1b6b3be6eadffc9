// How the ranks of a grid come to one decision, once they have met.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::scalapack {

int rank_in(MPI_Comm communicator);
int size_of(MPI_Comm communicator);

/// Collective. Whether all ranks have given the same values.
bool agree(MPI_Comm grid, std::vector<std::int64_t> values);

/// Collective. Whether a condition holds on all ranks.
bool all_find(MPI_Comm grid, bool condition);

/// Collective. Whether every rank's `trouble` is empty. Otherwise the first that has one explains.
bool all_succeed(MPI_Comm grid, const std::string& trouble);

/// Says why a call goes on to ScaLAPACK, unless this process has given that reason last.
void explain_passing_on(const std::string& reason);

/// Prints the reason, and ends all ranks.
[[noreturn]] void end_job(std::string_view reason);

}  // namespace orrery::scalapack
