// A library to preload. It leaves out the product of tiles that DROPPED_PRODUCT numbers, as a faulty device
// might.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string>

namespace {

/// Triangular solves use products too, but theirs are not as deep as a tile.
float unless_dropped(float alpha, int depth) {
  constexpr int tile = 64;
  static const int dropped = std::stoi(std::getenv("DROPPED_PRODUCT"));
  static std::atomic<int> count = 0;
  return depth == tile && ++count == dropped ? 0 : alpha;
}

}  // namespace

extern "C" void sgemm_(const char* op_a, const char* op_b, const int& m, const int& n, const int& k,
                       const float& alpha, const float* a, const int& lda, const float* b, const int& ldb,
                       const float& beta, float* c, const int& ldc, std::size_t length_a,
                       std::size_t length_b) {
  reinterpret_cast<decltype(&sgemm_)>(dlsym(RTLD_NEXT, "sgemm_"))(
      op_a, op_b, m, n, k, unless_dropped(alpha, k), a, lda, b, ldb, beta, c, ldc, length_a, length_b);
}
