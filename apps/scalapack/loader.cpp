#include "loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <system_error>
#include <thread>

#include "agreement.hpp"
#include "room.hpp"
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

std::atomic<Serve> opened_server{nullptr};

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

/// An even share of the call's tiles, with copies of others'.
std::size_t tile_bytes(MPI_Comm grid, const Call& call) {
  const double m = std::max(call.m, 0);
  const double n = std::max(call.n, 0);
  const double k = std::max(call.k, 0);
  const double entries = call.a.descriptor != nullptr ? m * k + k * n + m * n : n * n / 2;
  return static_cast<std::size_t>(std::min(1.5 * sizeof(double) * entries / size_of(grid), 0x1p60));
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
  int level = 0;
  int is_main_thread = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main_thread);
  if (level < MPI_THREAD_SERIALIZED && is_main_thread == 0)
    return "below MPI_THREAD_SERIALIZED, only the thread that initialised MPI is served";
  try {
    std::thread{[] {}}.join();
  } catch (const std::system_error& error) {
    return fmt::format("no thread can start: {}", error.what());
  }
  if (opened_server != nullptr) return {};
  // Its libraries stay out of the program's scope, so they capture none of the program's calls.
  void* library = dlopen(server_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) opened_server = reinterpret_cast<Serve>(dlsym(library, "orrery_scalapack_serve"));
  return opened_server != nullptr ? "" : dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread.
}

}  // namespace

Serve open_server(MPI_Comm grid, const Call& call) {
  // Libraries, arenas and buffers stay mapped, so they must not take the last of what ScaLAPACK would need.
  const bool is_open = opened_server != nullptr;
  const std::size_t address_space =
      (is_open ? 0 : mapped_bytes) + most_threads() * thread_bytes + tile_bytes(grid, call);
  return has_room(grid, is_open ? 0 : loaded_bytes, address_space) && all_succeed(grid, try_to_open())
             ? opened_server.load()
             : nullptr;
}

}  // namespace orrery::scalapack
