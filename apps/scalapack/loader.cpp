#include "loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <thread>

#include "agreement.hpp"
#include "forecast.hpp"
#include "setting.hpp"

namespace orrery::scalapack {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
/// What the libraries, with those of CUDA, take of memory and of address space.
constexpr std::size_t loaded_bytes = 256 * mebibyte;
constexpr std::size_t mapped_bytes = 1280 * mebibyte;
/// A stack, an arena of the heap and a BLAS buffer.
constexpr std::size_t thread_bytes = 208 * mebibyte;

/// It lies beside this library. The path is found at load, since it may be relative to the working folder.
const std::filesystem::path& server_path = *new std::filesystem::path{[] {
  Dl_info self{};
  dladdr(&loaded_bytes, &self);
  std::error_code ignored;
  return std::filesystem::canonical(self.dli_fname, ignored).replace_filename(ORRERY_SERVER_FILE);
}()};

using Start = decltype(&orrery_scalapack_start);
Start opened_server = nullptr;

/// The workers, OpenBLAS's own threads if it comes with the server, and the runtime's helpers.
std::size_t most_threads() {
  cpu_set_t mask;
  const std::int64_t cores =
      sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : std::thread::hardware_concurrency();
  const bool has_openblas = opened_server != nullptr || dlsym(RTLD_DEFAULT, "openblas_get_config") != nullptr;
  constexpr std::int64_t most_workers = 4096;
  return std::min(Setting{"ORRERY_CPUS"}.value.value_or(cores), most_workers) + (has_openblas ? 0 : cores) +
         1;
}

bool has_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/// Returns what keeps this rank from starting a runtime, if anything.
std::string try_to_open() {
  // Nobody but the user knows how much of its address space the program will want later.
  if (!least_dimension().value && (has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA)))
    return "under ulimit -v or -d, calls are served only if ORRERY_SCALAPACK_MIN_N is set, since serving "
           "keeps address space that the program may need";
  try {
    std::thread{[] {}}.join();
  } catch (const std::system_error& error) {
    return fmt::format("no thread can start: {}", error.what());
  }
  if (opened_server != nullptr) return {};
  // Its libraries stay out of the program's scope, so they capture none of the program's calls.
  void* library = dlopen(server_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) opened_server = reinterpret_cast<Start>(dlsym(library, "orrery_scalapack_start"));
  return opened_server != nullptr ? "" : dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread.
}

}  // namespace

bool has_room_to_start(MPI_Comm grid, const Hosts& hosts, const Problem& problem) {
  // Libraries, arenas and buffers stay mapped, so they must not take the last of what ScaLAPACK would need.
  const bool is_open = opened_server != nullptr;
  // An even share of the tiles, with copies of others'.
  const auto tiles = static_cast<std::size_t>(std::min(1.5 * stored_bytes(problem) / hosts.ranks, 0x1p60));
  return has_room(grid, hosts, is_open ? 0 : loaded_bytes,
                  (is_open ? 0 : mapped_bytes) + most_threads() * thread_bytes + tiles);
}

std::unique_ptr<Server> start_server(MPI_Comm grid, const Hosts& hosts, Devices devices) {
  return std::unique_ptr<Server>{all_succeed(grid, try_to_open()) ? opened_server(grid, hosts, devices)
                                                                  : nullptr};
}

}  // namespace orrery::scalapack
