// Stands for a serial OpenBLAS, whose allocator takes no lock, and for the thread counts of MKL and BLIS 0.9.

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace {

struct Buffer {
  std::atomic<bool> is_used;
  std::atomic<int> users;
};

std::array<Buffer, 50> buffers;
thread_local int mkl_threads = 4;
std::atomic<std::int64_t> blis_threads{4};

void linger() { std::this_thread::sleep_for(std::chrono::milliseconds{2}); }

}  // namespace

extern "C" {

[[gnu::noinline]] void* blas_memory_alloc(int /*position*/) {
  Buffer* buffer = buffers.data();
  while (buffer->is_used) ++buffer;
  linger();
  buffer->is_used = true;
  return buffer;
}

[[gnu::noinline]] void blas_memory_free(void* buffer) { static_cast<Buffer*>(buffer)->is_used = false; }

/// Returns 1 if the call has had its buffer to itself.
int mock_routine() {
  auto* buffer = static_cast<Buffer*>(blas_memory_alloc(0));
  const int others = buffer->users++;
  linger();
  --buffer->users;
  blas_memory_free(buffer);
  return others == 0 ? 1 : 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
int MKL_Set_Num_Threads_Local(int threads) { return mkl_threads = threads; }
int mock_mkl_threads() { return mkl_threads; }

std::int64_t bli_thread_get_num_threads() { return blis_threads; }
void bli_thread_set_num_threads(std::int64_t threads) { blis_threads = threads; }
int mock_blis_threads() { return static_cast<int>(blis_threads); }
}
