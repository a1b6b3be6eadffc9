#include "grid.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <list>

#include <orrery/mpi.hpp>

namespace orrery::scalapack {
namespace {

/// In the order of their making, which is the same on the processes that share two. A program that exits with
/// MPI open leaves them, since their ends would wait for the other ranks.
std::list<Grid>& grids() {
  static auto* const all = new std::list<Grid>;
  return *all;
}

/// MPI calls it when a grid's communicator is freed, and for MPI_COMM_SELF before it is finalised.
int end_grids(MPI_Comm freed, int /*key*/, void* /*value*/, void* /*state*/) {
  for (auto grid = grids().begin(); grid != grids().end();)
    grid = freed == MPI_COMM_SELF || grid->communicator() == freed ? grids().erase(grid) : std::next(grid);
  return MPI_SUCCESS;
}

void watch(MPI_Comm communicator) {
  static const int key = [] {
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_grids, &made, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, made, nullptr);
    return made;
  }();
  MPI_Comm_set_attr(communicator, key, nullptr);
}

std::size_t resident_bytes() {
  std::size_t all_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> all_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

bool agree(const Seat& seat, std::vector<std::int64_t> values) {
  const std::size_t count = values.size();
  for (std::size_t at = 0; at < count; ++at) values.push_back(-values[at]);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MAX,
                seat.communicator());
  const std::span all{values};
  return std::ranges::equal(all.first(count), all.last(count), {}, std::negate{});
}

Grid& Grid::of(const Seat& seat) {
  if (const auto made = std::ranges::find(grids(), seat.communicator(), &Grid::communicator);
      made != grids().end())
    return *made;
  Grid& grid = grids().emplace_back(seat);
  watch(grid.communicator());
  return grid;
}

// The program has chosen its binding for ScaLAPACK, so it gets no advice.
Grid::Grid(const Seat& seat)
    : communicator_{seat.communicator()},
      runtime_{mpi::communicator(communicator_), {.quiet = 1}},
      cols_{seat.cols},
      ranks_(runtime_.ranks()) {
  ranks_[seat.row * cols_ + seat.col] = runtime_.rank();
  runtime_.all_reduce(std::span{ranks_});
}

bool Grid::has_room_for(std::size_t bytes) {
  const Machine& machine = runtime_.machine();
  // Half as much again is for copies of other ranks' tiles. Earlier calls' memory is used again.
  const std::size_t needed = machine.memory_limit != 0 ? machine.memory_limit : bytes + bytes / 2;
  const std::size_t kept = std::min<std::size_t>(needed, runtime_.statistics().peak_host_bytes);
  int cramped = resident_bytes() + needed - kept > machine.memory ? 1 : 0;
  runtime_.all_reduce(std::span{&cramped, 1});
  return cramped == 0;
}

}  // namespace orrery::scalapack
