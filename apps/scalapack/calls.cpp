#include "calls.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <sstream>

namespace orrery::scalapack {
namespace {

constexpr std::array names{"pspotrf", "pdpotrf", "psgemm", "pdgemm"};
/// From here on, the faster algorithm more than pays for the copies, on CPUs too.
constexpr std::int64_t usual_least_dimension = 8192;
constexpr int usual_ranks = 4;

struct Counts {
  Counts() { MPI_Comm_rank(MPI_COMM_WORLD, &rank); }
  ~Counts() {
    for (std::size_t routine = 0; routine < names.size(); ++routine) {
      const std::uint64_t served = calls[routine][1];
      const std::uint64_t passed_on = calls[routine][0];
      if (served + passed_on != 0)
        fmt::print(stderr, "orrery: rank {}: {}: {} served, {} passed on\n", rank, names[routine], served,
                   passed_on);
    }
  }

  int rank = 0;
  std::array<std::array<std::atomic<std::uint64_t>, 2>, names.size()> calls{};
};

}  // namespace

std::optional<std::int64_t> setting(const char* name) {
  const char* text = std::getenv(name);
  std::istringstream words{text != nullptr ? text : ""};
  if ((words >> std::ws).eof()) return std::nullopt;
  std::int64_t value = 0;
  if (!(words >> value) || value < 0 || !(words >> std::ws).eof())
    end_job(
        fmt::format("{}={:?} is not allowed: use a whole number from 0 up", name, std::string_view{text}));
  return value;
}

std::optional<std::int64_t> least_dimension_set() {
  static const std::optional<std::int64_t> least = setting("ORRERY_SCALAPACK_MIN_N");
  return least;
}

bool is_worth_serving(std::int64_t dimension, int ranks) {
  // Larger grids need as much data on each rank, since neither the start nor the copies to a GPU get faster.
  const auto usual =
      std::llround(usual_least_dimension * std::sqrt(std::max(ranks, usual_ranks) / double{usual_ranks}));
  return dimension >= least_dimension_set().value_or(usual) && dimension >= 1;
}

void count_call(Routine routine, bool is_served) {
  static const bool is_wanted = setting("ORRERY_STATS") == 1;
  if (!is_wanted) return;
  static Counts counts;
  ++counts.calls[static_cast<std::size_t>(routine)][is_served ? 1 : 0];
}

void* original(Routine routine) {
  const char* name = names[static_cast<std::size_t>(routine)];
  void* found = dlsym(RTLD_NEXT, fmt::format("{}_", name).c_str());
  if (found == nullptr)
    end_job(fmt::format(
        "there is no {} to pass a call on to: link or preload ScaLAPACK as a shared library, after Orrery's",
        name));
  return found;
}

void end_job(std::string_view reason) {
  fmt::print(stderr, "orrery: {}\n", reason);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::abort();
}

}  // namespace orrery::scalapack
