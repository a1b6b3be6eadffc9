#include "mpi/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpi/world.hpp"

namespace orrery::starpu {

Traffic::Traffic(const mpi::ProgressEngine& progress_engine, int peers)
    : progress_engine_{progress_engine},
      is_asked_for_{starpu_get_env_number("STARPU_MPI_STATS") > 0 ||
                    starpu_get_env_number("STARPU_COMM_STATS") > 0},
      is_counting_{is_asked_for_},
      counted_(peers),
      seen_(peers) {}

void Traffic::set_counting(bool is_counting) {
  bytes();
  is_counting_ = is_counting;
}

const std::vector<std::uint64_t>& Traffic::bytes() {
  const std::vector<std::uint64_t> before = std::exchange(seen_, progress_engine_.bytes_sent());
  for (std::size_t peer = 0; is_counting_ && peer < seen_.size(); ++peer)
    counted_[peer] += seen_[peer] - before[peer];
  return counted_;
}

void Traffic::print_if_asked(int me) {
  if (!is_asked_for_) return;
  for (int peer = 0; const std::uint64_t sent : bytes()) {
    if (sent != 0) fmt::print(stderr, "rank {} sent {} bytes to rank {}\n", me, sent, peer);
    ++peer;
  }
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_mpi_comm_stats_enable() { world().traffic.set_counting(true); }
void starpu_mpi_comm_stats_disable() { world().traffic.set_counting(false); }
void starpu_mpi_comm_stats_retrieve(size_t* bytes) { std::ranges::copy(world().traffic.bytes(), bytes); }
void starpu_mpi_comm_amounts_retrieve(size_t* bytes) { starpu_mpi_comm_stats_retrieve(bytes); }
