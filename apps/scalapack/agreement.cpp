#include "agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <span>

namespace orrery::scalapack {

int rank_in(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

int size_of(MPI_Comm communicator) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size;
}

bool agree(MPI_Comm grid, std::vector<std::int64_t> values) {
  const std::size_t count = values.size();
  for (std::size_t at = 0; at < count; ++at) values.push_back(~values[at]);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MAX, grid);
  const std::span all{values};
  return std::ranges::equal(all.first(count), all.last(count), {}, std::bit_not{});
}

bool all_find(MPI_Comm grid, bool condition) {
  MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_CXX_BOOL, MPI_LAND, grid);
  return condition;
}

bool all_succeed(MPI_Comm grid, const std::string& trouble) {
  int first = trouble.empty() ? INT_MAX : rank_in(grid);
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, grid);
  if (first == rank_in(grid)) explain_passing_on(trouble);
  return first == INT_MAX;
}

void explain_passing_on(const std::string& reason) {
  static std::atomic<std::size_t> last_hash{0};
  // Unlike fmt::print, this does not throw if standard error is closed.
  if (const std::size_t hash = std::hash<std::string>{}(reason); last_hash.exchange(hash) != hash)
    std::fprintf(stderr, "orrery: a call goes on to ScaLAPACK: %s\n", reason.c_str());
}

void end_job(std::string_view reason) {
  fmt::print(stderr, "orrery: {}\n", reason);
  // Open MPI's mpirun ends the job when any rank fails, but may hang on MPI_Abort if another is finalising.
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace orrery::scalapack
