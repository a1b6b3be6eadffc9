#include "blas/openblas.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include <orrery/error.hpp>

#include "address_space.hpp"
#include "blas/buffers.hpp"
#include "blas/linker.hpp"
#include "support/messages.hpp"

// A program that has OpenBLAS linked in statically exports only the symbols that some library refers to.
extern "C" {
[[gnu::weak]] void* blas_memory_alloc(int);
[[gnu::weak]] void blas_memory_free(void*);
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] extern int blas_cpu_number, blas_num_threads, blas_server_avail;
}

namespace orrery::devices {
namespace {

[[gnu::used]] const std::array<void*, 6> wanted_symbols{reinterpret_cast<void*>(blas_memory_alloc),
                                                        reinterpret_cast<void*>(blas_memory_free),
                                                        reinterpret_cast<void*>(openblas_get_config),
                                                        &blas_cpu_number,
                                                        &blas_num_threads,
                                                        &blas_server_avail};

constexpr std::string_view no_buffer =
    "there is no address space for OpenBLAS's work buffer of 128 MiB: raise ulimit -v, or lower ORRERY_CPUS "
    "or OPENBLAS_NUM_THREADS";

/// What is known of the process's OpenBLAS. It is never destroyed, since calls may come until the very end.
struct OpenBlas {
  std::mutex mutex;
  std::uint64_t loads_seen = 0;
  BlasAllocator allocator;
  /// Only where the calls can be redirected.
  std::optional<BlasBuffers> buffers;
  /// Otherwise, how many buffers have been mapped ahead of the workers.
  std::size_t mapped = 0;
};

OpenBlas& openblas() {
  static OpenBlas& state = *new OpenBlas;
  return state;
}

void* take_blas_buffer(int position) {
  if (void* buffer = openblas().buffers->take(position)) return buffer;
  // A BLAS call has no way to fail.
  core::warn(no_buffer);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void give_back_blas_buffer(void* buffer) { openblas().buffers->give_back(buffer); }

/// Each of OpenBLAS's threads maps a buffer when the library is loaded, and keeps trying while there is no
/// room. At exit, and before a fork such as MPI's start makes, OpenBLAS would wait for that thread for ever,
/// unless it believes that it has none. Returns whether it has been told so.
bool hide_starved_threads() {
  return &blas_server_avail != nullptr && !core::has_address_space(blas_buffer_bytes) &&
         std::exchange(blas_server_avail, 0) != 0;
}

/// Handlers run in the reverse order of their registration, so these must be registered after OpenBLAS's.
/// That is usually so at load, and certainly once a runtime starts.
[[gnu::constructor]] void hide_starved_threads_at_forks() {
  static std::atomic<bool> are_hidden = false;
  pthread_atfork(
      [] {
        if (hide_starved_threads()) are_hidden = true;
      },
      [] {
        if (are_hidden.exchange(false)) blas_server_avail = 1;
      },
      [] { are_hidden = false; });
}

[[gnu::destructor]] void hide_starved_threads_at_exit() { hide_starved_threads(); }

/// How many buffers a threaded OpenBLAS has for its callers.
int places_in_table() {
  const auto config = reinterpret_cast<char* (*)()>(blas_symbol("openblas_get_config"));
  const auto* own_threads = static_cast<const int*>(blas_symbol("blas_num_threads"));
  constexpr const char* key = "MAX_THREADS=";
  const char* most = config != nullptr ? std::strstr(config(), key) : nullptr;
  const long threads = most != nullptr ? std::strtol(most + std::strlen(key), nullptr, 10) : 0;
  const int table = std::max(50, 2 * static_cast<int>(threads));
  return std::max<int>(table - (own_threads != nullptr ? *own_threads : 0), BlasBuffers::most_borrowed);
}

/// Has OpenBLAS map up to so many buffers now, while it is known that they fit.
std::size_t map_ahead(const BlasAllocator& allocator, std::size_t wanted) {
  std::vector<void*> held;
  while (held.size() < wanted && core::has_address_space((held.empty() ? 1 : 3) * blas_buffer_bytes))
    held.push_back(allocator.allocate(0));
  std::ranges::for_each(held, allocator.free);
  return held.size();
}

}  // namespace

void* blas_symbol(const char* name) {
  if (void* symbol = dlsym(RTLD_DEFAULT, name)) return symbol;
  void* library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

void guard_openblas() {
  OpenBlas& state = openblas();
  const std::scoped_lock lock{state.mutex};
  if (const std::uint64_t loads = library_loads(); std::exchange(state.loads_seen, loads) == loads) return;
  if (state.allocator.allocate == nullptr) {
    void* allocate = blas_symbol("blas_memory_alloc");
    void* free = blas_symbol("blas_memory_free");
    if (allocate == nullptr || free == nullptr) return;
    // The C++ API, the StarPU API and the ScaLAPACK library each have this code, and the first stands guard.
    const void* target = target_of_calls("blas_memory_free", free);
    if (target != nullptr && target != free) return;
    keep_loaded(allocate);
    state.allocator = {reinterpret_cast<void* (*)(int)>(allocate), reinterpret_cast<void (*)(void*)>(free)};
    if (target != nullptr) state.buffers.emplace(state.allocator);
    // Unlike a destructor, this runs before OpenBLAS's whatever the order of the libraries.
    std::atexit(hide_starved_threads_at_exit);
    hide_starved_threads_at_forks();
  }
  if (!state.buffers) return;
  // In this order, no buffer of ours can be given back to OpenBLAS.
  redirect_calls("blas_memory_free", reinterpret_cast<void*>(state.allocator.free),
                 reinterpret_cast<void*>(give_back_blas_buffer));
  redirect_calls("blas_memory_alloc", reinterpret_cast<void*>(state.allocator.allocate),
                 reinterpret_cast<void*>(take_blas_buffer));
}

std::optional<BlasLimit> prepare_openblas(int workers) {
  guard_openblas();
  OpenBlas& state = openblas();
  const std::scoped_lock lock{state.mutex};
  if (state.allocator.allocate == nullptr || workers == 0) return std::nullopt;
  if (state.buffers) {
    if (!state.buffers->reserve()) throw SettingError{std::string{no_buffer}};
    return std::nullopt;
  }

  BlasLimit limit = blas_symbol("blas_cpu_number") == nullptr
                        ? BlasLimit{1, "this serial OpenBLAS may not be called by two threads at once"}
                        : BlasLimit{places_in_table(), "this OpenBLAS has work buffers for no more"};
  const auto wanted = static_cast<std::size_t>(std::min(workers, limit.workers));
  if (state.mapped < wanted) state.mapped = std::max(state.mapped, map_ahead(state.allocator, wanted));
  if (state.mapped == 0) throw SettingError{std::string{no_buffer}};
  if (state.mapped < wanted)
    limit = {static_cast<int>(state.mapped), "ulimit -v leaves room for no more of OpenBLAS's work buffers"};
  return limit.workers < workers ? std::optional{limit} : std::nullopt;
}

}  // namespace orrery::devices
