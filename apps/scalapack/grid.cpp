#include "grid.hpp"

#include <algorithm>

#include <orrery/mpi.hpp>

#include "room.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

/// The program has chosen its binding for ScaLAPACK, so it gets no advice. It needs real results, so it is
/// never predicted.
Settings settings_for(MPI_Comm grid) {
  Settings settings{.quiet = 1, .predict = ""};
  const Setting cpus{"ORRERY_CPUS"};
  if (share_of_job(grid) < 1 && !cpus.is_set()) settings.cpus = 1;
  // It has a rank for each core, and so many would only take turns on a GPU.
  if (!Setting{"ORRERY_SHARE_GPUS"}.is_set() && cpus.value != 0) settings.share_gpus = 0;
  return settings;
}

}  // namespace

Grid::Grid(const Seat& seat)
    : seat_{seat},
      runtime_{mpi::communicator(seat.communicator), settings_for(seat.communicator)},
      ranks_(runtime_.ranks()) {
  ranks_[seat.row * seat.cols + seat.col] = runtime_.rank();
  runtime_.all_reduce(std::span{ranks_});
}

bool Grid::has_room_for(std::size_t bytes) {
  const std::size_t limit = runtime_.machine().memory_limit;
  constexpr std::size_t spare_address_space = 256 << 20;
  // Half as much again is for copies of other ranks' tiles.
  return has_room(communicator(), std::min(bytes + bytes / 2, limit != 0 ? limit : SIZE_MAX),
                  spare_address_space);
}

bool Grid::has_accelerator_or(int cores) {
  std::int64_t worth = 0;
  for (const Worker& worker : runtime_.machine().workers) worth += worker.kind == DeviceKind::cpu ? 1 : cores;
  runtime_.all_reduce(std::span{&worth, 1});
  return worth >= cores;
}

}  // namespace orrery::scalapack
