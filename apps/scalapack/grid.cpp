#include "grid.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include <orrery/mpi.hpp>

#include "calls.hpp"

namespace orrery::scalapack {
namespace {

/// The rest of the job may be on this host, in grids that this runtime cannot see.
double share_of_job(const Seat& seat) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return std::min(1.0, static_cast<double>(seat.rows) * seat.cols / ranks);
}

/// The program has chosen its binding for ScaLAPACK, so it gets no advice.
Settings settings_for(const Seat& seat) {
  Settings settings{.quiet = 1};
  if (share_of_job(seat) < 1 && !setting("ORRERY_CPUS")) settings.cpus = 1;
  // It has a rank for each core, and so many would only take turns on a GPU.
  if (!setting("ORRERY_SHARE_GPUS") && setting("ORRERY_CPUS") != 0) settings.share_gpus = 0;
  return settings;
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
  for (std::size_t at = 0; at < count; ++at) values.push_back(~values[at]);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MAX,
                seat.communicator());
  const std::span all{values};
  return std::ranges::equal(all.first(count), all.last(count), {}, std::bit_not{});
}

Grid::Grid(const Seat& seat)
    : seat_{seat},
      communicator_{seat.communicator()},
      runtime_{mpi::communicator(communicator_), settings_for(seat)},
      ranks_(runtime_.ranks()) {
  ranks_[seat.row * seat.cols + seat.col] = runtime_.rank();
  runtime_.all_reduce(std::span{ranks_});
}

bool Grid::has_room_for(std::size_t bytes) {
  const Machine& machine = runtime_.machine();
  // Half as much again is for copies of other ranks' tiles.
  const std::size_t needed =
      std::min(bytes + bytes / 2, machine.memory_limit != 0 ? machine.memory_limit : SIZE_MAX);
  const double room = share_of_job(seat_) * static_cast<double>(machine.memory);
  // A rank with a GPU gets nearly all the tiles, and so needs the others' shares of the host.
  double shortfall = static_cast<double>(resident_bytes() + needed) - room;
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Allreduce(MPI_IN_PLACE, &shortfall, 1, MPI_DOUBLE, MPI_SUM, host);
  MPI_Comm_free(&host);
  int cramped = shortfall > 0 ? 1 : 0;
  runtime_.all_reduce(std::span{&cramped, 1});
  return cramped == 0;
}

bool Grid::has_accelerator_or(int cores) {
  std::int64_t worth = 0;
  for (const Worker& worker : runtime_.machine().workers) worth += worker.kind == DeviceKind::cpu ? 1 : cores;
  runtime_.all_reduce(std::span{&worth, 1});
  return worth >= cores;
}

}  // namespace orrery::scalapack
