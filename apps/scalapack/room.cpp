#include "room.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>

#include "address_space.hpp"
#include "agreement.hpp"
#include "control_group.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

double resident_bytes() {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> all_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// What the host could give without swapping, whoever else uses it.
double available_bytes() {
  std::ifstream figures{"/proc/meminfo"};
  for (std::string word; figures >> word;) {
    if (double kibibytes = 0; word == "MemAvailable:" && figures >> kibibytes) return 1024 * kibibytes;
  }
  return HUGE_VAL;
}

double share_of_job(MPI_Comm grid) {
  return std::min(1.0, static_cast<double>(size_of(grid)) / size_of(MPI_COMM_WORLD));
}

bool may_have_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return ORRERY_HAS_CUDA && Setting{"ORRERY_CUDA"}.value != 0 && (visible == nullptr || *visible != '\0') &&
         access("/dev/nvidiactl", R_OK | W_OK) == 0;
}

}  // namespace

bool may_have_opencl_devices() {
  if (Setting{"ORRERY_OPENCL"}.is_set() || Setting{"ORRERY_OPENCL_CPU"}.is_set() || least_dimension().value)
    return true;
  std::error_code no_folder;
  return std::ranges::any_of(
      std::filesystem::directory_iterator{"/dev/dri", no_folder},
      [](const auto& node) { return node.path().filename().string().starts_with("renderD"); });
}

std::optional<int> workers_in_partial_grid(MPI_Comm grid) {
  if (share_of_job(grid) == 1) return std::nullopt;
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"}) {
    if (const auto threads = Setting{name}.value; threads > 0)
      return static_cast<int>(std::min<std::int64_t>(*threads, 4096));
  }
  return 1;
}

Hosts survey_hosts(MPI_Comm grid) {
  Hosts hosts{.ranks = size_of(grid), .has_gpu = !all_find(grid, !may_have_gpu())};
  MPI_Comm_split_type(grid, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &hosts.neighbours);
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, hosts.neighbours);
  double cores = std::min<double>(CPU_COUNT(&allowed), core::read_group_limits().cores.value_or(HUGE_VAL));
  if (const auto workers = workers_in_partial_grid(grid))
    cores = std::min<double>(cores, *workers * size_of(hosts.neighbours));
  hosts.cores = rank_in(hosts.neighbours) == 0 ? std::max(static_cast<int>(cores), 1) : 0;
  MPI_Allreduce(MPI_IN_PLACE, &hosts.cores, 1, MPI_INT, MPI_SUM, grid);
  return hosts;
}

bool has_room(MPI_Comm grid, const Hosts& hosts, std::size_t bytes, std::size_t unused_bytes) {
  MPI_Comm host = hosts.neighbours;
  const double share = share_of_job(grid) / size_of(host);
  const auto needed = static_cast<double>(bytes);
  // A rank with a GPU gets nearly all the tiles, and so needs the others' shares of the host.
  std::array shortfalls{
      needed - share * available_bytes(),
      resident_bytes() + needed - share * core::read_group_limits().bytes.value_or(HUGE_VAL)};
  MPI_Allreduce(MPI_IN_PLACE, shortfalls.data(), shortfalls.size(), MPI_DOUBLE, MPI_SUM, host);
  if (std::ranges::max(shortfalls) > 0) return all_succeed(grid, "there is too little memory to serve it");
  return all_succeed(grid, core::has_address_space(bytes + unused_bytes)
                               ? ""
                               : "ulimit -v leaves too little address space to serve it");
}

}  // namespace orrery::scalapack
