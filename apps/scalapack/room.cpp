#include "room.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <string>

#include "address_space.hpp"
#include "agreement.hpp"
#include "control_group.hpp"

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

}  // namespace

double share_of_job(MPI_Comm grid) {
  return std::min(1.0, static_cast<double>(size_of(grid)) / size_of(MPI_COMM_WORLD));
}

bool has_room(MPI_Comm grid, std::size_t bytes, std::size_t unused_bytes) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(grid, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const double share = share_of_job(grid) / size_of(host);
  const auto needed = static_cast<double>(bytes);
  // A rank with a GPU gets nearly all the tiles, and so needs the others' shares of the host.
  std::array shortfalls{
      needed - share * available_bytes(),
      resident_bytes() + needed - share * core::read_group_limits().bytes.value_or(HUGE_VAL)};
  MPI_Allreduce(MPI_IN_PLACE, shortfalls.data(), shortfalls.size(), MPI_DOUBLE, MPI_SUM, host);
  MPI_Comm_free(&host);
  if (std::ranges::max(shortfalls) > 0) return all_succeed(grid, "there is too little memory to serve it");
  return all_succeed(grid, core::has_address_space(bytes + unused_bytes)
                               ? ""
                               : "ulimit -v leaves too little address space to serve it");
}

}  // namespace orrery::scalapack
